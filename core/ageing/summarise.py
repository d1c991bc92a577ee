"""Makes the digest of one result, by what its call was for and what its text turns out to be."""

import re
from itertools import islice
from pathlib import PureWindowsPath

from dopt.core.ageing import listings
from dopt.core.ageing.definitions import Role
from dopt.core.ageing.digest import Body, Digest, Outcome
from dopt.core.ageing.excerpts import clipped, excerpt, fitting, listed, opening
from dopt.core.ageing.file_parts import FilePart, file_parts
from dopt.core.ageing.findings import Findings, findings
from dopt.core.ageing.lexing import language_of
from dopt.core.ageing.names import most_used, paths, telling_rows
from dopt.core.ageing.outline import defined_in, extent, outline
from dopt.core.ageing.reports import report
from dopt.core.calls.describe import Call
from dopt.core.calls.outputs import UnwrappedOutput, readable, unwrap
from dopt.core.calls.patterns import patterns_of
from dopt.core.hosts.profile import Kind
from dopt.core.store.results import CallContent

_STUDIED_CHARS = 400_000  # of a longer text, only the two ends are looked at
_LOG_FILE = re.compile(r"(?i)\.(?:log|out|output|err)\Z|log[^/\\]*\.txt\Z|tool-(?:results|output)[/\\]")
_CUT_BY_HOST = re.compile(r"(?i)truncated|<output_head>|\[Showing lines [2-9]|\[Showing lines 1\d")
_HANDLE = re.compile(r"(?m)^(?:agentId|task_id): \w+|(?:[Ss]aved to|stored at|written to|Full output|output_file): \S+")
_DIFF = re.compile(r"(?m)^diff --(?:git|cc) ")
_COMPLAINT = re.compile(r"(?m)^(?:fatal|error|cat|sed|nl|head|tail|rg|grep|ls|awk|jq|\S*sh)(?::\d+)?: \S.*")
_OF_A_COMMAND = re.compile(r"<task_type>\w*(?:bash|shell)")
_BRIEF_CHARS = 160
_CHARS_PER_NAME = 60  # a digest lists at most one name for so much of the original


def digest_of(host: str, call: Call, original: CallContent, is_error: bool, number: int) -> Digest:
    output, whole = unwrap(host, call, original.text, is_error), readable(host, call, original.text)
    count = whole.rstrip("\n").count("\n") + 1
    size, name = f"{count} lines" if count > 1 else f"{len(whole)} characters", ""
    text = _studied(whole)
    is_log = _is_log(call, text) or (output.failed and not (call.command and call.reading) and not _is_data(text))
    found = _findings(call, text, is_log=is_log, failed=output.failed)
    if is_log:
        body = _log(text, found)
    elif call.reading and call.paths and call.kind in (Kind.READ, Kind.SHELL) and not _DIFF.search(text):
        host_cut = call.kind is Kind.SHELL and (output.failed or bool(_CUT_BY_HOST.search(output.head + output.tail)))
        trimmed = call.kind is Kind.SHELL and patterns_of(host).profile.trims_output
        parts = file_parts(call, original.arguments, text, cut=host_cut or text is not whole, trimmed=trimmed)
        body = _files_read(call, parts, text)
        if len(parts) == 1 and parts[0].path and (parts[0].numbers[0] or call.kind is Kind.READ) and text is whole:
            name, size = re.sub(r"[\]\n]", "_", PureWindowsPath(parts[0].path).name[-80:]), extent(parts[0])
    else:
        body = _answer(call, text)
    outcome = _outcome(host, call, output, found, is_log=is_log)
    if outcome.running_ids and call.kind is Kind.AGENT and not is_log:  # all that it says is that the work has begun
        body = Body()
    handles = tuple(dict.fromkeys(_HANDLE.findall(_ends(output, call))))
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


def _room(text: str, share: float, most_chars: int) -> int:
    return min(200 + round(share * len(text)), most_chars)


def _names(text: str) -> tuple[str, ...]:
    return most_used(text)[: min(4 + len(text) // _CHARS_PER_NAME, 200)]


def _is_log(call: Call, text: str) -> bool:
    if call.kind in (Kind.EDIT, Kind.WRITE):
        return True
    if call.kind is Kind.AGENT:  # the same tools fetch a background command's output
        return bool(_OF_A_COMMAND.search(text[:300]))
    if call.reading:
        files = call.paths or [word.strip("'\"") for word in call.command.split()[-1:]]
        return bool(files) and all(map(_LOG_FILE.search, files))
    return not call.answer and not _is_data(text)


def _is_data(text: str) -> bool:
    lines = text.split("\n", 200)[:200]
    return 2 * sum(line.lstrip().startswith(('"', '{"', "[{", "}")) for line in lines) >= len(lines)


def _findings(call: Call, text: str, *, is_log: bool, failed: bool) -> Findings:
    """Code and documents speak of errors without having any, so they are not searched for them."""
    room = _room(text, 0.03, 600)
    if is_log:
        return findings(text, room, failed=failed)
    is_source = any(map(language_of, call.paths)) or call.searches or bool(_DIFF.search(text))
    if (
        call.kind is Kind.AGENT
        or (failed and _is_data(text))
        or (call.reading and is_source and (call.answer or not call.command))
    ):
        return Findings(tuple(map(clipped, _COMPLAINT.findall(text)[:1])) if failed else ())
    return findings(text, room, failed=False, only_failures=not failed)


def _outcome(host: str, call: Call, output: UnwrappedOutput, found: Findings, *, is_log: bool) -> Outcome:
    known, ends = patterns_of(host), _ends(output, call)
    ids = (each for pattern in known.running for each in pattern.findall(f"{ends}\n{_envelopes(output, call)}"))
    said = [clipped(line) for line in output.tail.split("\n") if any(sign in line for sign in known.failures)]
    is_answer = (call.reading or call.answer) and bool(output.exit_code)  # as `grep` and `diff` answer by exit code
    return Outcome(
        failed=output.failed and not is_answer,
        exit_code=None if call.answer and not output.exit_code else output.exit_code,
        reports_failures=found.reports_failures and is_log,
        running_ids=tuple(dict.fromkeys(each[:60] for each in ids))[:3],
        lines=(*said, *found.outcome),
    )


def _ends(output: UnwrappedOutput, call: Call) -> str:
    """Where a host says what became of a call. A file's own text is not among it."""
    if call.reading and call.kind is not Kind.AGENT:
        return f"{output.head}\n{output.tail}"
    return f"{output.head}{output.body[:1000]}\n{output.body[-600:]}{output.tail}"


def _envelopes(output: UnwrappedOutput, call: Call) -> str:
    return "\n".join(line[:200] for line in output.body.split("\n") if line.startswith("{")) if call.command else ""


def _log(text: str, found: Findings) -> Body:
    shown = "\n".join((*found.outcome, *found.details))
    changes = listings.changed_files(text.split("\n"), 400)
    files = [] if changes or found.outcome else [path for path in paths(text) if path not in shown]
    lasting = () if found.outcome else tuple(fitting(reversed(found.details), _BRIEF_CHARS))[::-1]
    return Body((*found.details, *changes, *listed("files", files, _room(text, 0.01, 400))), lasting)


def _files_read(call: Call, parts: list[FilePart], text: str) -> Body:
    lines, lasting = outline(parts, call.paths, _room(text, 0.06, 2000))
    hits = listings.search_hits(text.split("\n"), _room(text, 0.02, 300))[0] if call.searches else []
    return Body((*lines, *hits), (*lasting, *hits), _names(text))


def _answer(call: Call, text: str) -> Body:
    lines, room = text.split("\n"), _room(text, 0.06, 1200)
    if call.kind is Kind.AGENT:
        found = report(lines, _room(text, 0.15, 2400))
        return Body((*found, *_files(text, found, room)), tuple(report(lines, room // 2)), _names(text))
    if call.kind is Kind.RECOVER:  # the digest of the result that it came from has the rest
        return Body(tuple(clipped(lines[row]) for row in telling_rows(lines, room // 3)), names=_names(text))
    if changes := listings.changed_files(lines, room):
        above = lines[: next(row for row, line in enumerate(lines) if line.startswith("diff --"))]
        start = opening(above, room // 2)
        return Body(
            (*start, *changes, *_added(lines, room), *_files("\n".join(above), [*start, *changes], room)),
            tuple(changes),
            _names(text),
        )
    if fields := listings.json_fields(text, room):
        files = _files(text, fields, room)
        return Body((*fields, *files), (*listings.json_fields(text, _BRIEF_CHARS), *files))
    files, hits = listings.search_hits(lines, room) if call.searches else ([], [])
    if files or hits:
        return Body((*files, *hits), tuple(files or hits[:1]), _names(text))
    rows = [line.strip() for line in lines if line.strip()]
    is_list = sum(not re.search(r'[\s"]', row) for row in rows) > 0.8 * len(rows)
    if entries := [clipped(row, 300) for row in (rows if is_list else listings.long_listing(rows))]:
        return Body(tuple(listed("entries", entries, _room(text, 0.4, 2000))), tuple(listed("entries", entries, room)))
    if re.search(r"(?m)^#{2,3} \w", text) or (not call.command and call.kind is Kind.OTHER and text[:1].isalpha()):
        shown = report(lines, room)
    elif len(rows) == 1:
        shown = [clipped(rows[0], room)]
    else:
        shown = excerpt(lines, room)
    files = _files(text, shown, room)
    return Body(
        (*shown, *files), (*fitting(map(clipped, shown), _BRIEF_CHARS), *files), _names(text) if call.reading else ()
    )


def _files(text: str, shown: list[str], room_chars: int) -> list[str]:
    joined = "\n".join(shown)
    return listed("files", [path for path in paths(text) if path not in joined], room_chars)


def _added(lines: list[str], room_chars: int) -> list[str]:
    """The signatures and headings that a diff adds or changes."""
    signatures = (
        f"+ {clipped(found.signature)}"
        for path, added in listings.added_lines(lines).items()
        for found in defined_in(added, language_of(path), from_start=False)
        if found.role is not Role.VALUE
    )
    return fitting(signatures, room_chars)
