"""The form in which a result goes through the stages: rows that remember where in the original they were."""

from collections.abc import Iterable
from dataclasses import dataclass

from dopt.core.base.markers import marker, result_id

MAX_ROWS = 100_000
LONG_RECORD_CHARS = 500


@dataclass(slots=True)
class Row:
    """Stages make new rows and never change one, so that a stage that fails leaves no trace."""

    text: str
    first: int  # the lines of the original that it stands for, as `recover` counts them
    last: int
    glued: bool = False  # it carries on the line before: a field of a long line of JSON
    exact: bool = False  # its blanks mean something, as in a diff
    source: int | None = None  # the result that it points to
    start: str = ""  # what a heading above it says that it starts with

    def saying(self, text: str) -> "Row":
        return self if text == self.text else Row(text, self.first, self.last, self.glued, self.exact)


def numbered(lines: Iterable[str], first: int = 1) -> list[Row]:
    return [Row(line, n, n) for n, line in enumerate(lines, first)]


def joined(rows: list[Row]) -> str:
    return "".join([row.text if row.glued else "\n" + row.text for row in rows])[1:]


def size(rows: list[Row]) -> int:
    """In characters, with a line break for each line."""
    return sum([len(row.text) + (not row.glued) for row in rows])


def fields(line: str) -> list[str]:
    """A long line of JSON cut before each field and after each escaped line break,
    so that parts of it can be matched or left out. It may be torn."""
    if len(line) < LONG_RECORD_CHARS or not line.lstrip(" ").startswith(('{"', '["', "[{", '"')):
        return [line]
    return line.replace(',"', ',\n"').replace(',{"', ',\n{"').replace("\\n", "\\n\n").split("\n")


def in_fields(rows: list[Row]) -> list[Row]:
    if all(len(row.text) < LONG_RECORD_CHARS for row in rows):
        return rows
    return [
        Row(part, row.first, row.last, row.glued or n > 0, row.exact)
        for row in rows
        for n, part in enumerate([row.text] if row.exact else fields(row.text))
    ]


def recoverable(said: str, number: int, first: int, last: int) -> str:
    return marker(f"{said}; recover {result_id(number)} lines {first}-{last}")


def stand_in(gone: list[Row], said: str, number: int, source: int | None = None) -> Row:
    first, last = min(row.first for row in gone), max(row.last for row in gone)
    return Row(recoverable(said, number, first, last), first, last, gone[0].glued, source=source)


def amount(gone: list[Row]) -> str:
    if any(row.glued for row in gone) or (len(gone) == 1 and gone[0].first == gone[0].last):
        return f"{size(gone)} characters"
    return f"{max(len(gone), gone[-1].last - gone[0].first + 1)} lines"


def quotable(text: str, most_chars: int) -> str:
    """`text` as it can stand inside a marker."""
    line = " ".join(text[: 2 * most_chars].split()).replace("[", "(").replace("]", ")")
    return line if len(line) <= most_chars else line[: most_chars - 1] + "…"
