"""A list in columns. Only visible rows are drawn, and the cursor stays on its row while others come and go."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from rich.cells import cell_len
from textual.binding import BindingType
from textual.message import Message

from dopt.tui.lines import Line, Span, centred, fit, restyled, wrap
from dopt.tui.widgets.canvas import Scrolling
from dopt.tui.words import say

T = TypeVar("T")
Cell = str | Span | Line | Callable[[int], Line]  # the last is given its width


@dataclass(frozen=True)
class Column:
    title: str  # in English
    width: int = 0  # 0: a share of what is left
    align: str = "<"
    needs: int = 0  # a narrower table leaves this column out
    most: int = 1000  # of a share


@dataclass(frozen=True)
class Heading:
    """A row across all columns, which the cursor passes over."""

    line: Line


class Table(Scrolling, Generic[T]):
    BINDINGS: ClassVar[list[BindingType]] = [("enter", "choose")]

    class Moved(Message):
        """The user has moved the cursor."""

    class Chosen(Message):
        """By Enter, or a click on the cursor's row."""

    def __init__(
        self,
        columns: Sequence[Column],
        cells: Callable[[T], Sequence[Cell]],
        key: Callable[[T], Hashable],
        *,
        follows: bool = False,
        lit: bool = False,
        **canvas: Any,
    ) -> None:
        """`follows`: until it is moved, the cursor keeps to the first row. `lit`: it shows as focused always."""
        super().__init__(**canvas)
        self.columns, self._cells, self._key, self._follows, self._lit = columns, cells, key, follows, lit
        self.rows: Sequence[T | Heading] = []
        self.cursor = self.top = 0
        self._empty = "Loading…"

    @property
    def current(self) -> T | None:
        row = self.rows[self.cursor] if self.rows else None
        return None if isinstance(row, Heading) else row

    def fill(self, rows: Sequence[T | Heading], empty: str = "") -> None:
        """`empty`: in English, what to say in place of no rows."""
        held = None if self._follows and not self.cursor else self.current
        self.rows, self._empty, was = rows, empty, self.cursor
        self._settle(was if held is None else self._index(self._key(held), was), 1)
        self.top += self.cursor - was if self.top else 0
        self.redraw()

    def go_to(self, key: Hashable) -> None:
        self.action_move(self._index(key, self.cursor) - self.cursor)

    def action_move(self, lines: int) -> None:
        self._settle(self.cursor + lines, 1 if lines >= 0 else -1)
        self.redraw()
        self.post_message(self.Moved())

    def action_seek(self, share: float) -> None:
        self.action_move(round(share * len(self.rows)) - self.cursor)

    def action_choose(self) -> None:
        if self.current is not None:
            self.post_message(self.Chosen())

    async def clicked(self, x: int, y: int) -> None:
        index, action = self.top + y - self._headed, self.action_at(x, y)
        if y < self._headed or index >= len(self.rows) or x == self.size.width - 1:
            return
        again = index == self.cursor
        if not isinstance(self.rows[index], Heading):
            self.action_move(index - self.cursor)
        if action:
            await self.perform(action)
        elif again or (self._lit and index == self.cursor):
            self.action_choose()

    def draw(self, width: int, height: int) -> list[Line]:
        if not self.rows:
            return self.with_bar(centred(wrap(say(self._empty), min(width - 4, 64), "muted"), width, height), 0, 1)
        room, count = max(height - self._headed, 1), len(self.rows)
        above = self.cursor and isinstance(self.rows[self.cursor - 1], Heading) and room > 1
        self.top = max(min(self.top, self.cursor - above, count - room), self.cursor - room + 1, 0)
        width -= count > room
        widths = self._widths(width)
        lines = [self._row([(say(column.title), "muted") for column in self.columns], widths)] if self._headed else []
        for index, row in enumerate(self.rows[self.top : self.top + room], self.top):
            line = [(" ", ""), *row.line] if isinstance(row, Heading) else self._row(self._cells(row), widths)
            if index == self.cursor and not isinstance(row, Heading):
                active = self.has_focus or self._lit
                marked = [("▌", "primary" if active else "muted"), *line[1:]]
                line = restyled(fit(marked, width), "on-selection" if active else "on-surface")
            lines.append(line)
        return self.with_bar(lines, self.top / count, (self.top + room) / count)

    @property
    def _headed(self) -> bool:
        return any(column.title for column in self.columns)

    def _widths(self, width: int) -> dict[int, int]:
        """By the index of each column that there is room for."""
        widths = {
            index: column.width and max(column.width, cell_len(say(column.title)))
            for index, column in enumerate(self.columns)
            if width >= column.needs
        }
        flexible = [index for index, each in widths.items() if not each]
        spare = width - sum(widths.values()) - 2 * len(widths)
        for done, index in enumerate(flexible):
            widths[index] = max(min(spare // (len(flexible) - done), self.columns[index].most), 1)
            spare -= widths[index]
        return widths

    def _row(self, cells: Sequence[Cell], widths: dict[int, int]) -> Line:
        line: Line = []
        for index, width in widths.items():
            cell = cells[index]
            spans = cell(width) if callable(cell) else [(cell, "")] if isinstance(cell, str) else cell
            line += [("  " if line else " ", "")]
            line += fit([spans] if isinstance(spans, tuple) else spans, width, self.columns[index].align)
        return line

    def _index(self, key: Hashable, default: int) -> int:
        rows = enumerate(self.rows)
        return next((index for index, row in rows if not isinstance(row, Heading) and self._key(row) == key), default)

    def _settle(self, index: int, way: int) -> None:
        """On the nearest row that is no heading, looking first in the way of travel."""
        index = max(min(index, len(self.rows) - 1), 0)
        down, up = range(index, len(self.rows)), range(min(index, len(self.rows) - 1), -1, -1)
        near = (at for way_on in ((down, up) if way > 0 else (up, down)) for at in way_on)
        self.cursor = next((at for at in near if not isinstance(self.rows[at], Heading)), 0)
