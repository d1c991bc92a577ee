"""Opens the line of JSON in which a host has escaped a command's output."""

import json
import re

from dopt.core.markers import marker

OPENED = marker("output, unescaped:")

_VALUE = r"""(?:"[^"\\\n]*+"|[-+.\w]++|\{[^{}\n]*+\})"""
_KEY = r""""(?:chunk_id|wall_time_seconds|exit_code|session_id|original_token_count|metadata)":"""
_ENVELOPE = re.compile(
    rf"""\{{(?P<before>(?:{_KEY}{_VALUE},)*+)"output":(?P<output>"(?:[^"\\\n]++|\\.)*+")(?P<after>(?:,{_KEY}{_VALUE})*+)\}}"""
)
_EXIT_CODE = re.compile(r'"exit_code":(-?\d{1,10})')


def opened(body: str, reading: bool) -> str:
    """Each envelope becomes a line with its other fields, and then the output as it was printed."""
    if '"output":"' not in body:
        return body
    return "\n".join(_opened_line(line, reading) for line in body.split("\n"))


def exit_code(body: str) -> int | None:
    """The first failure among the commands in an opened body, else 0 if any has ended."""
    lines = (line for line in body.split("\n") if line.endswith(OPENED)) if OPENED in body else ()
    codes = [int(code) for line in lines for code in _EXIT_CODE.findall(line)]
    return next(filter(None, codes), 0) if codes else None


def _opened_line(line: str, reading: bool) -> str:
    found = _ENVELOPE.fullmatch(line)
    fields = found and (found["before"] + found["after"][1:]).rstrip(",")
    # A file that the agent reads may look like an envelope, but it will not hold the host's timing.
    if not found or not fields or (reading and '_seconds":' not in fields):
        return line
    try:
        return f"{{{fields}}} {OPENED}\n{json.loads(found['output'])}"
    except ValueError:
        return line
