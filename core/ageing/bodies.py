"""What a digest has under its heading, for a log, for files that were read, and for any other answer."""

import re
from dataclasses import replace

from dopt.core.ageing import listings
from dopt.core.ageing.definitions import Role
from dopt.core.ageing.digest import Body
from dopt.core.ageing.excerpts import clipped, excerpt, fitting, indented, listed, opening
from dopt.core.ageing.findings import Findings
from dopt.core.ageing.lexing import guessed_language, language_of
from dopt.core.ageing.names import most_used, paths
from dopt.core.ageing.outline import defined_in, outline
from dopt.core.ageing.reports import report
from dopt.core.calls.describe import Call
from dopt.core.calls.file_parts import FilePart, file_parts
from dopt.core.hosts.profile import Kind

_NUMBERED_HIT = re.compile(r"(?:[^\s:]+:)?\d+:")
_BRIEF_CHARS = 160
_CHARS_PER_NAME = 60  # a digest lists at most one name for so much of the original


def log_body(text: str, found: Findings) -> Body:
    if not (found.outcome or found.details):  # rows of data, with no words to go by
        found = Findings(details=tuple(excerpt(text.split("\n"), room_for(text, 0.02, 400))))
    shown = "\n".join((*found.outcome, *found.details))
    changes = listings.changed_files(text.split("\n"), 400)
    files = [] if changes or found.outcome else [path for path in paths(text) if path not in shown]
    lasting = () if found.outcome else tuple(fitting(reversed(found.details), _BRIEF_CHARS))[::-1]
    return Body((*found.details, *changes, *listed("files", files, room_for(text, 0.01, 400))), lasting)


def file_body(call: Call, parts: list[FilePart], text: str) -> Body:
    languages = [language_of(path) for path in call.paths] or [guessed_language(parts[0].lines)]
    if call.searches and len(parts) == 1 and not parts[0].numbers[0]:  # hits are no lines of the file
        parts = [replace(parts[0], lines=["" if _NUMBERED_HIT.match(line) else line for line in parts[0].lines])]
    lines, lasting = outline(parts, languages, room_for(text, 0.06, 2000))
    hits = listings.search_hits(text.split("\n"), room_for(text, 0.02, 300))[0] if call.searches else []
    return Body((*lines, *hits), (*lasting, *hits), _names(text))


def answer_body(call: Call, text: str) -> Body:
    """For what is neither a log nor a known file: the first shape that fits the text decides."""
    lines, room = text.split("\n"), room_for(text, 0.06, 1200)
    if call.kind is Kind.AGENT:
        found = report(lines, room_for(text, 0.15, 2400))
        return Body((*found, *_files(text, found, room)), tuple(report(lines, room // 2)), _names(text))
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
    longest = max(range(len(lines)), key=lambda row: len(lines[row]))
    if 2 * len(lines[longest]) > len(text) and (
        fields := listings.json_fields(lines[longest], room)
    ):  # amid other output
        return Body(
            (*opening(lines[:longest], room // 2), *fields), tuple(listings.json_fields(lines[longest], _BRIEF_CHARS))
        )
    files, hits = listings.search_hits(lines, room) if call.searches or call.kind is Kind.RECOVER else ([], [])
    if files or hits:
        return Body(
            (*files, *hits), (*files, *hits[:1]) if len("".join(files)) < _BRIEF_CHARS else tuple(files), _names(text)
        )
    if call.kind is Kind.RECOVER or (
        call.reading and guessed_language(lines) == "typescript" and not is_json_like(text)
    ):
        parts = file_parts(call, {}, text, cut=True, trimmed=True)
        if guessed_language(parts[0].lines):
            return file_body(call, parts, text)
    if not call.reading and (sections := listings.under_headings(lines, room)):
        return Body(tuple(sections), tuple(listings.under_headings(lines, room // 2) or sections))
    rows = [line.strip() for line in lines if line.strip()]
    is_list = sum(not re.search(r'[\s"]', row) for row in rows) > 0.8 * len(rows)
    if entries := [clipped(row, 300) for row in (rows if is_list else listings.long_listing(rows))]:
        return Body(
            tuple(listed("entries", entries, room_for(text, 0.4, 2000))), tuple(listed("entries", entries, room))
        )
    if guessed_language(lines) == "markdown" or (call.kind is Kind.OTHER and call.reading and not is_json_like(text)):
        shown = report(lines, room)
    elif len(rows) == 1:
        shown = [clipped(rows[0], room)]
    else:
        shown = excerpt(lines, room)
    files = _files(text, shown, room)
    return Body(
        (*shown, *files), (*fitting(map(indented, shown), _BRIEF_CHARS), *files), _names(text) if call.reading else ()
    )


def room_for(text: str, share: float, most_chars: int) -> int:
    """The characters that a part of a digest may take: a few lines, and a share of the original."""
    return min(200 + round(share * len(text)), most_chars)


def is_json_like(text: str) -> bool:
    lines = text.split("\n", 200)[:200]
    return 2 * sum(line.lstrip().startswith(('"', '{"', "[{", "}")) for line in lines) >= len(lines)


def _names(text: str) -> tuple[str, ...]:
    return most_used(text)[: min(4 + len(text) // _CHARS_PER_NAME, 200)]


def _files(text: str, shown: list[str], room_chars: int) -> list[str]:
    joined = "\n".join(shown)
    return listed("files", [path for path in paths(text) if path not in joined], room_chars)


def _added(lines: list[str], room_chars: int) -> list[str]:
    """The signatures and headings that a diff adds or changes; failing those, its first changed lines."""
    signatures = (
        f"+ {clipped(found.signature)}"
        for path, added in listings.added_lines(lines).items()
        for found in defined_in(added, language_of(path), from_start=False)
        if found.role is not Role.VALUE
    )
    changed = (line for line in lines if line.startswith(("+", "-")) and not line.startswith(("+++ ", "--- ")))
    return fitting(signatures, room_chars) or opening(changed, room_chars // 2)
