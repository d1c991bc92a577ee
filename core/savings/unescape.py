"""Sets out output that came escaped in JSON as the lines that it holds."""

from dopt.core.calls.envelopes import opened
from dopt.core.savings.rows import Row, numbered


def counted(lines: list[str], first: int, reading: bool) -> list[Row]:
    """Rows for lines that may hold escaped output. Each spans the lines that it holds, whether or not it is opened."""
    rows = []
    for line in lines:
        last = first + len(opened(line, reading)) - 1 if "\\" in line else first
        rows.append(Row(line, first, last))
        first = last + 1
    return rows


def unescape(rows: list[Row], reading: bool) -> list[Row]:
    if all(row.first == row.last for row in rows):
        return rows
    return [part for row in rows for part in numbered(opened(row.text, reading), row.first)]
