"""Resolves colours and redraws, and drops trailing blanks."""

import re

from dopt.core.calls.screen import has_controls, settled
from dopt.core.savings.rows import Row

_MOVE = re.compile(r"\x1b\[(\d{0,4})([ABEF])")
# In a comparison, a blank at the end of a line may be the very difference.
_COMPARED = re.compile(r"(?:E\s)?\s*+(?:[-+?<>]|(?:expected|actual|received|got|want|left|right)\b)", re.IGNORECASE)


def redraw(rows: list[Row]) -> list[Row]:
    text = "".join([row.text for row in rows])
    if not has_controls(text):
        return rows
    if not _MOVE.search(text):
        return [row.saying(settled(row.text)) for row in rows]
    screen: list[Row] = []
    cursor = 0
    for row in rows:
        parts = _MOVE.split(row.text)
        _draw(screen, cursor, parts[0], row)
        for count, direction, drawing in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            cursor += int(count or 1) * (-1 if direction in "AF" else 1)
            cursor = max(0, min(cursor, len(screen) - 1))
            _draw(screen, cursor, drawing, row)
        cursor += 1
    return screen


def _draw(screen: list[Row], cursor: int, drawing: str, row: Row) -> None:
    """A row keeps the place in the original where it was first drawn, so that places stay in order."""
    text = settled(drawing)
    if cursor == len(screen):
        screen.append(row.saying(text))
    elif text or "\x1b[2K" in drawing:
        screen[cursor] = screen[cursor].saying(text)


def trim(rows: list[Row]) -> list[Row]:
    trimmed = [
        row.saying(row.text.rstrip(" \t"))
        if row.text.endswith((" ", "\t")) and not row.exact and not _COMPARED.match(row.text)
        else row
        for row in rows
    ]
    while len(trimmed) > 1 and not trimmed[-1].text and not trimmed[-2].text:
        trimmed.pop()
    return trimmed
