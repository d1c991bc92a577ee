"""What every tab is: it reads in a worker thread, and shows on the event loop."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, ClassVar, Generic, TypeVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container, Horizontal, Vertical
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input

from dopt.core.verbs.scope import Answer, Scope
from dopt.core.views.summary import SessionSummary
from dopt.tui.base_app import BaseApp
from dopt.tui.lines import Line
from dopt.tui.widgets.canvas import Canvas, Sheet
from dopt.tui.widgets.dialogs import Reading
from dopt.tui.widgets.table import Cell, Column, Heading, Table
from dopt.tui.words import say

Data = TypeVar("Data")
Row = TypeVar("Row")


class Asked(Message):
    """The user wants a verb run. With a question, only once they have confirmed it."""

    def __init__(self, verb: Callable[[Scope], Answer], question: str = "") -> None:
        super().__init__()
        self.verb, self.question = verb, question


class Pane(Container, Generic[Data]):
    app: BaseApp
    HELP: ClassVar[str] = ""
    ENTER: ClassVar[str] = ""  # the footer's label for that key
    OF_SESSION: ClassVar[bool] = True  # False: it shows the user's own store, also beside an agent without dopt

    def read(self, scope: Scope, summary: SessionSummary) -> Data:
        raise NotImplementedError

    def show(self, data: Data) -> None:
        raise NotImplementedError

    def enter(self) -> None:
        """Take the focus."""
        raise NotImplementedError


class Search(Input):
    BINDINGS: ClassVar[list[BindingType]] = [("escape", "give_up"), ("down", "submit")]

    def __init__(self, prompt: str) -> None:
        super().__init__(compact=True, max_length=200, select_on_focus=False)
        self.cursor_blink, self._prompt = False, prompt
        self.restyle()

    def restyle(self) -> None:
        self.placeholder = say(self._prompt)

    async def action_give_up(self) -> None:
        self.value = ""
        await self.action_submit()


class ListPane(Pane[Data], Generic[Data, Row]):
    """A line of summary, a table, and the details of the cursor's row."""

    COLUMNS: ClassVar[Sequence[Column]] = ()
    SEARCH: ClassVar[str] = ""  # the prompt of its search box, if it has one
    DETAIL: ClassVar[str] = "Details"
    FOLLOWS: ClassVar[bool] = False

    def __init__(self, **widget: Any) -> None:
        super().__init__(**widget)
        self.data: Data | None = None
        self.table: Table[Row] = Table(self.COLUMNS, self.cells, self.key, follows=self.FOLLOWS)
        self.search = Search(self.SEARCH)
        self.bar = Canvas(lambda width, _: [] if self.data is None else [self.summary(self.data, width)], classes="bar")
        self.detail = Sheet(self._details, title=self.DETAIL, classes="box detail")

    def compose(self) -> ComposeResult:
        with Vertical(classes="main"):
            with Vertical(classes="list box"):
                with Horizontal(classes="top"):
                    if self.SEARCH:
                        yield Canvas(lambda *_: [[(" ⌕", "accent bold")]], classes="lens")
                        yield self.search
                    yield self.bar
                yield self.table
            yield from self.under()
        yield self.beside()

    def under(self) -> list[Widget]:
        return []

    def beside(self) -> Widget:
        return self.detail

    def rows(self, data: Data) -> tuple[Sequence[Row | Heading], str]:
        """And, in English, what to say if there are none."""
        raise NotImplementedError

    def key(self, row: Row) -> Hashable:
        raise NotImplementedError

    def cells(self, row: Row) -> Sequence[Cell]:
        raise NotImplementedError

    def summary(self, data: Data, width: int) -> Line:
        raise NotImplementedError

    def details(self, row: Row, width: int) -> list[Line]:
        return []

    def show(self, data: Data) -> None:
        self.data = data
        self.table.fill(*self.rows(data))
        self.bar.redraw()
        self.detail.redraw()

    def enter(self) -> None:
        self.screen.set_focus(self.table)

    def action_search(self) -> None:
        self.screen.set_focus(self.search)

    def on_input_changed(self) -> None:
        self.table.cursor = 0
        self.app.feed.want()

    def on_input_submitted(self) -> None:
        self.enter()

    def on_table_moved(self) -> None:
        self.detail.action_seek(0)

    def on_table_chosen(self) -> None:
        if (row := self.table.current) is not None:
            self.chosen(row)

    def chosen(self, row: Row) -> None:
        self.app.push_screen(Reading(self.DETAIL, lambda width, _: self.details(row, width)))

    def _details(self, width: int, _height: int) -> list[Line]:
        return [] if self.table.current is None else self.details(self.table.current, width)
