"""Shrinks the padding of tables. A block with an empty cell keeps it: only the padding says which cell that is."""

import re
import unicodedata
from itertools import groupby

from dopt.core.savings.rows import Row

LEAST_ROWS = 3

_CELL = re.compile(r"[^ ]++(?: [^ ]++)*+")
_PADDING = re.compile(r"(?<=[^ ]) {3,}")
# Compilers quote source beside a gutter, and test runners point into it: both line up by their blanks.
_QUOTED_SOURCE = re.compile(r"[ >]*+\d*+ *+[|│](?![^|│]*+[|│])|E |.*?  [\^~]|.*?[;{(]$|.*? = ")


def shrink_columns(rows: list[Row]) -> list[Row]:
    shrunk: list[Row] = []
    for padded, group in groupby(rows, lambda row: "  " in row.text.strip() and not row.exact):
        block = list(group)
        if padded and len(block) >= LEAST_ROWS and _is_table([row.text for row in block]):
            block = [row.saying(_PADDING.sub("  ", row.text)) for row in block]
        shrunk += block
    return shrunk


def _is_table(lines: list[str]) -> bool:
    bars = {line.count("|") + line.count("│") for line in lines}
    if len(bars) == 1 and bars.pop() >= 2:
        return all(line.lstrip().startswith(("|", "│")) for line in lines) or _lines_up(lines)
    return _lines_up(lines)


def _lines_up(lines: list[str]) -> bool:
    heading = _cells(lines[0])
    for line in lines[1:]:
        cells = _cells(line)
        if len(cells) != len(heading) or any(
            a[0] != b[0] and a[1] != b[1] for a, b in zip(cells, heading, strict=True)
        ):
            return False
    return not any(map(_QUOTED_SOURCE.match, lines))


def _cells(line: str) -> list[tuple[int, int]]:
    if not line.isascii():
        line = "".join("xx" if unicodedata.east_asian_width(char) in "WF" else char for char in line)
    return [cell.span() for cell in _CELL.finditer(line)]
