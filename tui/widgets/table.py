"""A `DataTable` of values with keys: it patches the cells that differ, and its cursor stays on its value."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions
from rich.measure import Measurement
from rich.segment import Segment
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.cache import LRUCache
from textual.content import Content
from textual.coordinate import Coordinate
from textual.message import Message
from textual.strip import Strip
from textual.widgets import DataTable

from dopt.tui.base_app import BaseApp
from dopt.tui.text import Part, fit, line
from dopt.tui.theme import selects_by_reversing
from dopt.tui.words import phrase

Row = TypeVar("Row")
Cell = Part | Callable[[int], Content]  # the last is given its column's width
MAX_REMOVED_ROWS = 20  # removing one takes as long as adding many, so beyond this the table is filled anew


@dataclass(frozen=True)
class TableColumn(Generic[Row]):
    title: str
    cell: Callable[[Row], Cell]
    width: int = 0  # 0: a share of what is left
    align: str = "<"
    needs: int = 0  # a narrower table leaves this column out
    most: int = 1000  # of a share


@dataclass(frozen=True, eq=False)
class TableCell:
    """`DataTable` takes Rich's renderables, which know nothing of a theme. This one is styled when it comes in view."""

    row: str
    content: Content
    width: int
    align: str

    def __rich_console__(self, _console: Console, _options: ConsoleOptions) -> Iterator[Segment]:
        yield Segment(" ")
        yield from fit(self.content, self.width, self.align).render_segments()

    def __rich_measure__(self, _console: Console, _options: ConsoleOptions) -> Measurement:
        return Measurement(self.width, self.width)


class KeyedTable(DataTable[TableCell], Generic[Row]):
    app: BaseApp
    # With priority, as the dashboard's keys have: of `↓ x` in one burst, the move must come first.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "select_cursor", phrase("Open"), key_display="↵", priority=True),
        Binding("up,k", "cursor_up", show=False, priority=True),
        Binding("down,j", "cursor_down", show=False, priority=True),
        Binding("pageup", "page_up", show=False, priority=True),
        Binding("pagedown", "page_down", show=False, priority=True),
        Binding("home", "scroll_top", show=False, priority=True),
        Binding("end", "scroll_bottom", show=False, priority=True),
    ]

    class Moved(Message):
        """The user has moved the cursor."""

    def __init__(
        self,
        columns: Callable[[int], Sequence[TableColumn[Row]]],
        key: Callable[[Row], str],
        *,
        follows: bool = False,
        tight_below: int = 0,
        title: str = "",
        **table: Any,
    ) -> None:
        """`columns`: for a width. `follows`: a cursor on the first row stays there as new rows come above.

        `tight_below`: the width under which columns stand one apart, and not two.
        """
        super().__init__(cursor_type="row", cell_padding=0, **table)
        self.border_title, self.can_focus = title or None, self.show_cursor
        self._columns_for, self._key, self._follows = columns, key, follows
        self._tight_below, self.layout_width, self._is_filling = tight_below, 0, False
        self._cursor_on: str | None = None  # as last asked for, which counts until the table has a size
        self._sized: list[tuple[TableColumn[Row], int]] = []
        self._drawn: dict[str, list[TableCell]] = {}
        self._strips: LRUCache[tuple[object, ...], Strip] = LRUCache(200)
        self.values: Sequence[Row] = []
        self.cursor_foreground_priority = "css" if selects_by_reversing(self.app.look.palette) else "renderable"

    @property
    def current(self) -> Row | None:
        return self.values[min(self.cursor_row, len(self.values) - 1)] if self.values else None

    def fill(self, values: Sequence[Row], cursor_on: str | None = None) -> None:
        """`cursor_on`: the key of a row. Without it, the cursor keeps to the row that it is on."""
        if cursor_on is None and (current := self.current) is not None and (self.cursor_row or not self._follows):
            cursor_on = self._key(current)
        keyed = {self._key(value): value for value in values}
        self.values, at = list(keyed.values()), self.cursor_row
        self._is_filling, self._cursor_on = True, cursor_on
        if self._sized:
            self._patch(keyed)
            row = self.get_row_index(cursor_on) if cursor_on in keyed and cursor_on is not None else at
            if row != self.cursor_row:
                self.move_cursor(row=row)
        self._is_filling = False

    def moved(self) -> None:
        self.post_message(self.Moved())

    def watch_cursor_coordinate(self, old_coordinate: Coordinate, new_coordinate: Coordinate) -> None:
        super().watch_cursor_coordinate(old_coordinate, new_coordinate)
        if old_coordinate.row != new_coordinate.row and not self._is_filling:
            self.moved()

    def render_line(self, y: int) -> Strip:
        """`DataTable` draws every row again when one cell changes, which would make a long table slow."""
        row = y + self.scroll_offset.y - (1 if self.show_header else 0)
        if (self.show_header and not y) or row >= len(self.values) or not self._drawn:
            return super().render_line(y)
        cursors = (self.show_cursor and row == self.cursor_row, self.mouse_hover and row == self.hover_row)
        looks = (*self._drawn[self._key(self.values[row])], row, *cursors, self.has_focus, self.size.width)
        if (strip := self._strips.get(looks)) is None:
            strip = self._strips[looks] = super().render_line(y)
        return strip

    def on_resize(self) -> None:
        self.fit_to(self.size.width)

    def fit_to(self, outer_width: int) -> None:
        width = outer_width - self.styles.scrollbar_size_vertical
        if width > 0 and width != self.layout_width:
            current = self.current
            cursor_on = self._key(current) if self._sized and current is not None else self._cursor_on
            self._lay_out(width)
            self.fill(self.values, cursor_on)

    def _lay_out(self, width: int) -> None:
        self.layout_width, gap = width, 1 if width < self._tight_below else 2
        columns = [each for each in self._columns_for(width) if each.needs <= width]
        widths = [each.width and max(each.width, cell_len(each.title)) for each in columns]
        spare = width - sum(widths) - gap * len(columns)
        sharing = sorted((at for at, each in enumerate(columns) if not each.width), key=lambda at: columns[at].most)
        for done, at in enumerate(sharing):
            widths[at] = max(min(spare // (len(sharing) - done), columns[at].most), 1)
            spare -= widths[at]
        self._sized, self._drawn, self._is_filling = list(zip(columns, widths, strict=True)), {}, True
        self.clear(columns=True)
        for number, (column, own) in enumerate(self._sized):
            title = fit(line(column.title), own, column.align).plain
            self.add_column(Text(f" {title}"), width=own + gap, key=str(number))

    def _patch(self, keyed: dict[str, Row]) -> None:
        gone = self._drawn.keys() - keyed.keys()
        if len(gone) > MAX_REMOVED_ROWS:
            self.clear()
            self._drawn, gone = {}, set()
        for key in gone:
            self.remove_row(key)
            del self._drawn[key]
        for key, value in keyed.items():
            cells = [self._cell(key, column.cell(value), width, column.align) for column, width in self._sized]
            if key not in self._drawn:
                self.add_row(*cells, key=key)
            drawn = self._drawn.setdefault(key, cells)
            for number, new in enumerate(cells):
                if not drawn[number].content.is_same(new.content):
                    drawn[number] = new
                    self.update_cell(key, str(number), new)
        places = {key: place for place, key in enumerate(keyed)}
        if any(self.get_row_index(key) != place for key, place in places.items()):
            self.sort("0", key=lambda cell: places[cell.row])

    @staticmethod
    def _cell(key: str, cell: Cell, width: int, align: str) -> TableCell:
        return TableCell(key, cell(width) if callable(cell) else line(cell), width, align)
