"""Opens a command's output where a host or a tool has escaped it in a JSON string."""

import json
import re

from dopt.core.base.markers import marker

BELOW = marker("unescaped below")
NEXT = marker("next string")

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_FIELD = re.compile(rf'("(?:output|stdout|stderr)": ?)({_STRING})')
_LONG_FIELD = re.compile(rf'\A( ++"\w{{1,40}}": )({_STRING})(?=,?\Z)')  # on a line of its own, whatever its name
_LONG_FIELD_LINES = 40
_ALONE = re.compile(rf"\A()({_STRING})\Z")
_IN_JSON = re.compile(r'\[?\{"| +"(?:output|stdout|stderr)"')
_EXIT_CODE = re.compile(r'"exit_code": ?(-?\d{1,10})')
_HOST_TIMING = re.compile(r'"(?:wall_time|duration)_seconds":')


def opened(line: str, reading: bool, *, always: bool = False, nested: bool = False) -> list[str]:
    """The line with a marker for each escaped string, then those strings' lines; or the line alone, if shorter."""
    # A file that the agent reads may look like an envelope, but it will not hold the host's timing.
    if '"' not in line[:20] or (reading and not _HOST_TIMING.search(line)):
        return [line]
    texts: list[str] = []

    def lifted(found: re.Match[str]) -> str:
        try:
            text = json.loads(found[2])
            text.encode()  # half of a surrogate pair can only be sent escaped
        except ValueError:
            return found[0]
        if not always and len(found[2]) - len(text) <= len(BELOW) + 1 + (len(NEXT) + 1 if texts else 0):
            return found[0]
        texts.append(text)
        return found[1] + BELOW

    rest = (_FIELD if _IN_JSON.match(line) else _LONG_FIELD if _is_long_field(line, reading) else _ALONE).sub(
        lifted, line
    )
    if not texts:
        return [line]
    inner = f"\n{NEXT}\n".join(texts).split("\n")
    if not nested:  # what a command printed may itself be JSON with a log in it
        inner = [part for each in inner for part in _opened_if_long(each, reading)]
    return [rest, *inner]


def _opened_if_long(line: str, reading: bool) -> list[str]:
    return opened(line, reading, nested=True) if _is_long_field(line, reading) else [line]


def _is_long_field(line: str, reading: bool) -> bool:
    return line.startswith(" ") and not reading and line.count("\\n") >= _LONG_FIELD_LINES


def exit_code(body: str) -> int | None:
    """The first failure among the commands whose envelopes are in `body`, else 0 if any has ended."""
    if '"exit_code":' not in body or not _HOST_TIMING.search(body):
        return None
    codes = [int(code) for code in _EXIT_CODE.findall(body)]
    return next(filter(None, codes), 0) if codes else None
