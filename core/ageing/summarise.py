"""Makes the digest of one result, by what its call was for and what its text turns out to be."""

import re
from itertools import islice
from pathlib import PureWindowsPath

from dopt.core.ageing.bodies import answer_body, file_body, is_json_like, log_body, room_for
from dopt.core.ageing.digest import Body, Digest, Outcome
from dopt.core.ageing.excerpts import clipped, opening
from dopt.core.ageing.findings import Findings, closing_counts, findings
from dopt.core.ageing.lexing import language_of
from dopt.core.ageing.log_lines import is_event_log
from dopt.core.ageing.outline import extent
from dopt.core.calls.ci_steps import is_ci_log
from dopt.core.calls.describe import Call
from dopt.core.calls.file_parts import file_parts, parts_read
from dopt.core.calls.outputs import UnwrappedOutput, readable, unwrap
from dopt.core.calls.patterns import patterns_of
from dopt.core.hosts.profile import Kind
from dopt.core.store.results import CallContent

_STUDIED_CHARS = 400_000  # of a longer text, only the two ends are looked at
_LOG_FILE = re.compile(r"(?i)\.(?:log|out|output|err)\Z|log[^/\\]*\.txt\Z|tool-(?:results|output)[/\\]")
_DIFF = re.compile(r"(?m)^diff --(?:git|cc) ")
_COMPLAINT = re.compile(r"(?m)^(?:fatal|error|cat|sed|nl|head|tail|rg|grep|ls|awk|jq|\S*sh)(?::\d+)?: (?!\S+:\d+:)\S.*")


def digest_of(host: str, call: Call, original: CallContent, is_error: bool, number: int) -> Digest:
    output, whole = unwrap(host, call, original.text, is_error), readable(host, call, original.text)
    count = whole.rstrip("\n").count("\n") + 1
    size, name = f"{count} lines" if count > 1 else f"{len(whole)} characters", ""
    text = _studied(whole)
    is_log = _is_log(host, call, text) or (
        output.failed and not (call.command and call.reading) and not is_json_like(text)
    )
    found = _findings(call, text, is_log=is_log, failed=output.failed)
    if is_log:
        body = log_body(text, found)
    elif call.reading and call.paths and call.kind in (Kind.READ, Kind.SHELL) and not _DIFF.search(text):
        if text is whole:
            parts = parts_read(host, call, original.arguments, output, text)
        else:
            parts = file_parts(call, original.arguments, text, cut=True, trimmed=True)
        body = file_body(call, parts, text)
        if len(parts) == 1 and parts[0].path and (parts[0].numbers[0] or call.kind is Kind.READ) and text is whole:
            name, size = re.sub(r"[\]\n]", "_", PureWindowsPath(parts[0].path).name[-80:]), extent(parts[0])
    else:
        body = answer_body(call, text)
    outcome = _outcome(host, call, output, found, is_log=is_log)
    if outcome.running_ids and call.kind is Kind.AGENT and not is_log:  # all that it says is that the work has begun
        body = Body()
    ends = _ends(output, of_body=call.kind is Kind.AGENT or not call.reading)
    handles = tuple(dict.fromkeys(each for sign in patterns_of(host).handles for each in sign.findall(ends)))
    body = Body((*body.lines, *handles), (*body.lasting, *handles), body.names)
    return Digest(number, outcome, body, name, size, output.reminders)


def _studied(text: str) -> str:
    """Of a huge text, its two ends and the first lines between them that speak of a failure."""
    if len(text) <= _STUDIED_CHARS:
        return text
    start, end = text.rfind("\n", 0, _STUDIED_CHARS // 2) + 1, text.find("\n", len(text) - _STUDIED_CHARS // 2) + 1
    middle = (line for line in text[start:end].split("\n") if "FAIL" in line or " fail" in line or "rror" in line)
    kept = (line[:1000] for line in islice(middle, 200))
    return "\n".join((text[: start or _STUDIED_CHARS // 2], *kept, text[end:] if end else ""))


def _is_log(host: str, call: Call, text: str) -> bool:
    if call.kind in (Kind.EDIT, Kind.WRITE):
        return True
    if call.kind is Kind.AGENT:  # the same tools fetch a background command's output
        return any(sign in text[:300] for sign in patterns_of(host).profile.command_outputs)
    if call.reading:
        files = call.paths or [word.strip("'\"") for word in call.command.split()[-1:]]
        return bool(files) and all(map(_LOG_FILE.search, files))
    return is_event_log(text) if is_json_like(text) else not call.answer or is_ci_log(text)


def _findings(call: Call, text: str, *, is_log: bool, failed: bool) -> Findings:
    """Code and documents speak of errors without having any, so they are not searched for them."""
    room = room_for(text, 0.03, 600)
    if failed and call.kind in (Kind.EDIT, Kind.WRITE) and not call.command:  # the rest quotes the file
        return Findings(tuple(opening(text.split("\n"), 0)))
    if is_log:
        return findings(text, room, failed=failed)
    is_source = any(map(language_of, call.paths)) or call.searches or bool(_DIFF.search(text))
    if (
        call.kind is Kind.AGENT
        or (failed and is_json_like(text))
        or (call.reading and is_source and (call.answer or not call.command))
    ):
        return Findings(tuple(map(clipped, _COMPLAINT.findall(text)[:1])) if failed else ())
    found = findings(text, room, failed=False, only_failures=not failed)
    return found if found.outcome or found.details or call.answer else Findings(closing_counts(text))


def _outcome(host: str, call: Call, output: UnwrappedOutput, found: Findings, *, is_log: bool) -> Outcome:
    known, ends = patterns_of(host), _ends(output, of_body=call.kind is not Kind.READ)
    if call.tool in known.profile.envelope_tools:
        ends += "".join(f"\n{line[:200]}" for line in output.body.split("\n") if line.startswith("{"))
    ids = (each for pattern in known.running for each in pattern.findall(ends))
    said = [clipped(line) for line in output.tail.split("\n") if any(sign in line for sign in known.failures)]
    is_answer = (call.reading or call.answer) and bool(output.exit_code)  # as `grep` and `diff` answer by exit code
    return Outcome(
        failed=output.failed and not is_answer,
        exit_code=None if call.answer and not output.exit_code else output.exit_code,
        reports_failures=found.reports_failures and is_log,
        running_ids=tuple(dict.fromkeys(each[:60] for each in ids))[:3],
        lines=(*said, *found.outcome),
    )


def _ends(output: UnwrappedOutput, *, of_body: bool) -> str:
    """Where a host says what became of a call."""
    if not of_body:
        return f"{output.head}\n{output.tail}"
    return f"{output.head}{output.body[:1000]}\n{output.body[-600:]}{output.tail}"
