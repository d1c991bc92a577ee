"""The digest of a file: its signatures, headings or keys, each at the file's own line number."""

from collections.abc import Sequence
from dataclasses import dataclass

from dopt.core.ageing.definitions import Definition, Role, definitions
from dopt.core.ageing.documents import headings, keys, prose_rows
from dopt.core.ageing.excerpts import clipped, excerpt, fitting, listed, opening
from dopt.core.ageing.lexing import language_of
from dopt.core.ageing.names import telling_rows
from dopt.core.calls.file_parts import FilePart

_LEXED_LINES = 3000  # of one part: lexing takes about a millisecond for every 30
_SIGNATURE_CHARS, _VALUE_CHARS = 200, 90
_FEW_HEADINGS = 4  # they say little of a text, so its first paragraphs are quoted too
_DATA = ("yaml", "json", "toml")


@dataclass(frozen=True)
class _Entry:
    definition: Definition
    number: int | None

    @property
    def full(self) -> str:
        limit = _VALUE_CHARS if self.definition.role is Role.VALUE else _SIGNATURE_CHARS
        return self._placed(clipped(self.definition.signature, limit))

    @property
    def short(self) -> str:
        return self._placed(clipped(self.definition.name, _VALUE_CHARS))

    @property
    def named(self) -> str:
        name = clipped(self.definition.name, _VALUE_CHARS)
        return f"{name} {self.number}" if self.number else name

    def _placed(self, text: str) -> str:
        indent = "" if text.startswith("#") else " " * self.definition.depth
        return f"{self.number}: {indent}{text}" if self.number else indent + text


def defined_in(lines: list[str], language: str, *, from_start: bool) -> list[Definition]:
    if language == "markdown":
        return headings(lines, from_start=from_start)
    if language in _DATA:
        return keys(lines)
    return definitions(lines[:_LEXED_LINES], language, from_start=from_start) if language else []


def outline(parts: Sequence[FilePart], languages: Sequence[str], room_chars: int) -> tuple[list[str], list[str]]:
    """The lines of a first ageing, and those of a second. `languages`: those that a part with no path may be in."""
    lines: list[str] = []
    lasting: list[str] = []
    total = sum(len(part.lines) for part in parts)
    for part in parts:
        room = room_chars * len(part.lines) // total
        own = list(dict.fromkeys(filter(None, [language_of(part.path)] if part.path else languages)))
        entries = _entries(part, own)
        title = [f"{part.path}, {extent(part)}:".lstrip(", ")] if len(parts) > 1 else []
        lead = _lead(part, own, entries, room)
        lines += [*title, *lead, *_fitted(entries, room)]
        main = [entry for entry in entries if entry.definition.role is not Role.VALUE] or entries
        lasting += [*title, *(listed("has", list(dict.fromkeys(entry.named for entry in main)), room // 2) or lead[:2])]
    return lines, lasting


def extent(part: FilePart) -> str:
    first, last = part.numbers[0], part.numbers[-1]
    if first and last and last - first + 1 == len(part.lines):
        return f"lines {first}-{last}"
    return f"{len(part.lines)} lines"


def _entries(part: FilePart, languages: list[str]) -> list[_Entry]:
    """Where several files run together, code is read as code: its comments would pass for headings or keys."""
    code = [language for language in languages if language not in (*_DATA, "markdown")]
    by_row = {
        found.row: _Entry(found, part.numbers[found.row])
        for language in reversed(code[:2] or languages[:2])
        for found in defined_in(part.lines, language, from_start=part.numbers[0] == 1)
    }
    if languages == ["markdown"] and 0 < len(by_row) < _FEW_HEADINGS:
        for row in prose_rows(part.lines)[:_FEW_HEADINGS]:
            by_row[row] = _Entry(Definition(row, 0, "", part.lines[row], Role.VALUE), part.numbers[row])
    return [by_row[row] for row in sorted(by_row)]


def _lead(part: FilePart, languages: list[str], entries: list[_Entry], room: int) -> list[str]:
    """The text above the first entry, where that is most of a range, as in the middle of a long function."""
    above = entries[0].definition.row if entries else len(part.lines)
    if entries and (part.numbers[0] == 1 or above * 2 < len(part.lines)):
        return []
    if not (languages or part.numbers[0]):
        return excerpt(part.lines, min(room, 600))
    room = min(room // 2 if entries and languages != ["markdown"] else room, 600)
    rows = [] if languages in ([], ["markdown"]) else telling_rows(part.lines[:above], room)
    if len(rows) > 1 or (rows and entries):
        return [_quoted(part, row) for row in rows]
    return opening((_quoted(part, row) for row in range(above) if any(map(str.isalnum, part.lines[row]))), room)


def _quoted(part: FilePart, row: int) -> str:
    number, line = part.numbers[row], clipped(part.lines[row])
    return f"{number}: {line}" if number else line


def _fitted(entries: list[_Entry], room: int) -> list[str]:
    """Outer entries come first, and fields last. Each gets its name, then as many as there is room for get all."""
    by_rank = sorted(entries, key=lambda entry: (entry.definition.role is Role.VALUE, entry.definition.depth))
    main = [entry for entry in by_rank if entry.definition.role is not Role.VALUE]
    shown = dict(zip(main, fitting((entry.short for entry in main), room), strict=False))
    room -= sum(map(len, shown.values()))
    for entry in by_rank if len(shown) == len(main) else ():
        cost = len(entry.full) - len(shown.get(entry, ""))
        if cost > room and entry.definition.role is Role.VALUE:
            break
        if cost <= room:
            shown[entry], room = entry.full, room - cost
    rest = [f"and {len(main) - len(shown)} more"] if len(shown) < len(main) else []
    return [*(shown[entry] for entry in entries if entry in shown), *rest]
