"""A text of any length as wrapped rows. A place in it is an offset, so nothing is counted or copied in advance."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rich.cells import cell_len

from dopt.core.base.display import inert

LOOK_BACK_ROWS = 50  # in a longer line, scrolling up wraps from here and not from the line's start
TAB = "  "


@dataclass(frozen=True)
class WrappedRow:
    start: int
    end: int  # where the next begins
    text: str  # safe to show


def shown(text: str) -> str:
    return text if text.isprintable() else inert(text).replace("\t", TAB)


def rows(text: str, start: int, width: int) -> Iterator[WrappedRow]:
    while start < len(text):
        piece, newline, _ = text[start : start + width + 2].partition("\n")
        line = piece.removesuffix("\r") if newline else piece
        kept = min(len(line), width)
        while kept > 1 and (over := cell_len(shown(line[:kept])) - width) > 0:
            kept -= (over + 1) // 2
        end = start + (len(piece) + len(newline) if kept == len(line) else kept)
        yield WrappedRow(start, end, shown(line[:kept]))
        start = end


def row_of(text: str, offset: int, width: int) -> int:
    """The start of the row that holds an offset."""
    floor = max(offset - LOOK_BACK_ROWS * width + 1, 0)
    start = text.rfind("\n", floor, offset) + 1 or floor
    return next((row.start for row in rows(text, start, width) if row.end > offset), start)


def above(text: str, offset: int, width: int, count: int) -> int:
    for _ in range(count):
        offset = offset and row_of(text, offset - 1, width)
    return offset


def pattern_of(words: str) -> re.Pattern[str] | None:
    """Finds the words in either case, however they are spaced."""
    return re.compile(r"\s+".join(map(re.escape, words.split())), re.IGNORECASE) if words.strip() else None
