"""Context per step: a solid area for what was sent, and a faint one above it for what dopt kept out."""

import math
from itertools import groupby

from dopt.core.base.display import amount
from dopt.core.views.overview import Point
from dopt.tui.lines import Line

AXIS = 6  # columns
MAX_STEP_COLUMNS = 6
_RISING = " ▁▂▃▄▅▆▇█"


def plot(points: list[Point], width: int, height: int, *, shaded: bool) -> list[Line]:
    """`shaded`: the theme has no faint colour, so a pattern tells the two areas apart."""
    rows, room = height - 1, width - AXIS
    if rows < 1 or room < 1 or not points:
        return []
    columns = _columns(points, room)
    top = _rounded_up(max(max(each.tokens, each.without_tokens) for each in columns))
    eighths = [(round(8 * rows * each.tokens / top), round(8 * rows * each.without_tokens / top)) for each in columns]
    marks = {rows - 1: top} | ({rows // 2 - 1: top * (rows // 2) / rows} if rows >= 6 else {})
    lines = []
    for row in reversed(range(rows)):
        cells = (_cell(sent - 8 * row, without - 8 * row, shaded) for sent, without in eighths)
        axis = [(f"{amount(marks[row]) if row in marks else '':>5}", "muted"), ("┤" if row in marks else "│", "border")]
        lines.append([*axis, *_merged(list(cells))])
    return [*lines, [("    0", "muted"), ("└", "border"), *_merged(_base(columns, room))]]


def _columns(points: list[Point], room: int) -> list[Point]:
    """A step takes several columns, or shares one. An ageing is marked in the first."""
    count = min(room, len(points) * MAX_STEP_COLUMNS)
    columns, reached = [], 0
    for column in range(count):
        start = column * len(points) // count
        end = max((column + 1) * len(points) // count, start + 1)
        last, aged = points[end - 1], any(each.aged for each in points[max(start, reached) : end])
        columns.append(Point(last.step, last.tokens, last.without_tokens, aged))
        reached = end
    return columns


def _cell(sent: int, without: int, shaded: bool) -> tuple[str, str]:
    """Both are in eighths above this cell's floor."""
    if sent >= 8:
        return "█", "primary"
    if sent > 0 and shaded and without >= 8:  # a cell cannot hold both a part of a block and the pattern
        return ("█", "primary") if sent >= 4 else ("░", "success")
    if sent > 0:
        return _RISING[sent], "primary on-ghost" if without - sent > 8 - without and not shaded else "primary"
    if shaded:
        return "░" if without >= 4 else " ", "success"
    return _RISING[min(max(without, 0), 8)], "ghost"


def _base(columns: list[Point], room: int) -> list[tuple[str, str]]:
    cells = [("▲", "accent") if each.aged else ("─", "border") for each in columns]
    cells += [("─", "border")] * (room - len(cells))
    for end in range(len(columns), 12, -20):
        label = f" {columns[end - 1].step}"
        if not any(each.aged for each in columns[end - len(label) : end]):
            cells[end - len(label) : end] = [(char, "muted") for char in label]
    return cells


def _merged(cells: list[tuple[str, str]]) -> Line:
    return [("".join(char for char, _ in run), style) for style, run in groupby(cells, key=lambda cell: cell[1])]


def _rounded_up(tokens: float) -> float:
    """So that the scale holds still while a session grows."""
    unit = 10.0 ** math.floor(math.log10(max(tokens, 1000)))
    return next(unit * each for each in (1, 1.2, 1.6, 2, 2.4, 3, 4, 5, 6, 8, 10) if unit * each >= tokens)
