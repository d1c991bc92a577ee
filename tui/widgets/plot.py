"""Context per step: a solid area for what was sent, and a faint one above it for what dopt kept out."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, groupby, product

from rich.cells import cell_len
from textual.content import Content

from dopt.core.base.display import amount
from dopt.core.views.overview import Point
from dopt.tui.text import fit, line

AXIS = 6  # columns
MAX_STEP_COLUMNS = 6
TICK_ROWS = 3  # between two ticks, if it can be had
TICK_COLUMNS = 12  # the least between two of the steps' numbers
WINDOW_REACH = 3  # a window further above the context than this would flatten the plot, so it is only named
_RISING = " ▁▂▃▄▅▆▇█"

Cells = list[tuple[str, str]]  # one a column, with its style; the second column of a wide character is empty


@dataclass(frozen=True)
class PlotMark:
    step: int
    label: str  # written above the step, where there is room


def plot(
    points: Sequence[Point],
    width: int,
    height: int,
    *,
    shaded: bool,
    step_label: str = "",
    window: tuple[float, str] | None = None,
    marks: Sequence[PlotMark] = (),
) -> list[Content]:
    """`shaded`: the theme has no faint colour, so a pattern tells the two areas apart. `window`: tokens, and a label.

    Of marks whose labels would overlap, the earlier in the list gets its own.
    """
    rows, room = height - 1, width - AXIS
    if rows < 1 or room < 1 or not points:
        return []
    columns = _columns(points, room)
    peak = max(max(each.tokens, each.without_tokens) for each in columns)
    if window and window[0] <= WINDOW_REACH * peak:
        peak = max(peak, window[0])
    tick, tick_rows = scale(peak, rows)
    per_row = tick / tick_rows
    eighths = [(round(8 * each.tokens / per_row), round(8 * each.without_tokens / per_row)) for each in columns]
    grid = [
        [_cell(sent - 8 * row, without - 8 * row, shaded=shaded) for sent, without in eighths]
        + [(" ", "")] * (room - len(columns))
        for row in range(rows)
    ]
    base: Cells = [("▲", "$accent") if each.aged else ("─", "$rule") for each in columns]
    base += [("─", "$rule")] * (room - len(columns))
    for mark in marks:
        at = _column_of(mark.step, columns)
        base[at] = ("✕", "$error bold")
        _label(grid, at, math.ceil(eighths[at][0] / 8), mark.label)
    if window:
        _window(grid, math.ceil(window[0] / per_row - 1e-9) - 1, window[1])
    _number_steps(base, columns)
    drawn = []
    for row in reversed(range(rows)):
        ticks, between = divmod(row + 1, tick_rows)
        label = "" if between else amount(ticks * tick).replace(".0", "")
        drawn.append(line((f"{label:>5}", "$muted"), ("│" if between else "┤", "$rule"), *_merged(grid[row])))
    return [*drawn, line((fit(line(step_label), AXIS - 1, ">").plain, "$muted"), ("└", "$rule"), *_merged(base))]


def scale(peak: float, rows: int) -> tuple[int, int]:
    """A round number of tokens, and the rows that it takes: they hold the peak, and waste little room above it."""
    peak, fitting = max(peak, 1000), []
    for tick in _round_numbers(100):
        ticks = math.ceil(peak / tick)
        for tick_rows in range(min(2, rows), rows + 1):
            if tick * rows >= peak * tick_rows and (ticks == 1 or tick_rows <= max(rows // 2, 2)):
                fitting.append((tick / tick_rows, tick, tick_rows))
        if ticks == 1:
            break
    least = min(per_row for per_row, _, _ in fitting)
    nearly = [each for each in fitting if each[0] <= least * 1.25]
    return min(nearly, key=lambda each: (abs(each[2] - TICK_ROWS), each[0]))[1:]


def _round_numbers(first: int) -> Iterator[int]:
    return (first * factor * 10**power for power in count() for factor in (1, 2, 5))


def _columns(points: Sequence[Point], room: int) -> list[Point]:
    """A step takes several columns, or shares one. An ageing is marked in the first."""
    used = min(room, len(points) * MAX_STEP_COLUMNS)
    columns, reached = [], 0
    for column in range(used):
        start = column * len(points) // used
        end = max((column + 1) * len(points) // used, start + 1)
        last, aged = points[end - 1], any(each.aged for each in points[max(start, reached) : end])
        columns.append(Point(last.step, last.tokens, last.without_tokens, aged))
        reached = end
    return columns


def _column_of(step: int, columns: list[Point]) -> int:
    return next((at for at, each in enumerate(columns) if each.step >= step), len(columns) - 1)


def _cell(sent: int, without: int, *, shaded: bool) -> tuple[str, str]:
    """Both are in eighths above this cell's floor."""
    if sent >= 8:
        return "█", "$primary"
    if sent > 0 and shaded and without >= 8:  # a cell cannot hold both a part of a block and the pattern
        return ("█", "$primary") if sent >= 4 else ("░", "$success")
    if sent > 0:
        return _RISING[sent], "$primary on $ghost" if without - sent > 8 - without and not shaded else "$primary"
    if shaded:
        return ("░", "$success") if without >= 4 else (" ", "")
    return (_RISING[min(without, 8)], "$ghost") if without > 0 else (" ", "")


def _write(cells: Cells, start: int, text: str, style: str) -> None:
    spelt = [(each, style) for char in text for each in (char, "")[: cell_len(char)]]
    cells[start : start + len(spelt)] = spelt


def _label(grid: list[Cells], column: int, row: int, text: str) -> None:
    """An arrow over the column, and the text beside it in the lowest row that is free, or else hides nothing sent."""
    size = cell_len(text) + 2
    for hidden, cells in product([("",), ("", "$ghost", "$success")], grid[min(row, len(grid) - 1) :]):
        for start, label in ((column - size + 1, f"{text} ▼"), (column, f"▼ {text}")):
            under = cells[start : start + size] if start >= 0 else []
            if len(under) == size and all(style in hidden for _, style in under):
                _write(cells, start, label, "$error")
                return


def _window(grid: list[Cells], row: int, text: str) -> None:
    cells, label = grid[min(row, len(grid) - 1)], f"{text} " if row < len(grid) else f"↑ {text} "
    if row < len(grid):
        behind = {(" ", ""): "$warning", ("█", "$ghost"): "$warning on $ghost", ("░", "$success"): "$warning"}
        cells[:] = [("╌", behind[cell]) if cell in behind else cell for cell in cells]
    under = cells[: cell_len(label)]
    if len(under) == cell_len(label) and not any(style == "$error" for _, style in under):
        _write(cells, 0, label, "$warning")


def _number_steps(base: Cells, columns: list[Point]) -> None:
    """Each round number begins at its step's column. One that would hide a mark is left out."""
    first, last = columns[0].step, columns[-1].step
    every = next(each for each in _round_numbers(1) if each * len(columns) >= TICK_COLUMNS * (last - first + 1))
    for step in range(math.ceil(first / every) * every, last + 1, every):
        at, label = _column_of(step, columns), str(step)
        if [char for char, _ in base[at : at + len(label)]] == ["─"] * len(label):
            _write(base, at, label, "$muted")


def _merged(cells: Cells) -> Cells:
    return [("".join(char for char, _ in run), style) for style, run in groupby(cells, key=lambda cell: cell[1])]
