"""What every tab is: it reads in a worker thread, and shows on the event loop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, HorizontalGroup, Vertical
from textual.content import Content
from textual.message import Message
from textual.reactive import var
from textual.widget import Widget
from textual.widgets import Input

from dopt.core.verbs.scope import Answer, Scope
from dopt.core.views.results import ResultComparison
from dopt.core.views.snapshot import Snapshot
from dopt.tui.base_app import BaseApp
from dopt.tui.text import line
from dopt.tui.widgets.dialogs import Reading
from dopt.tui.widgets.labels import LiveLabel
from dopt.tui.widgets.status import Scroller
from dopt.tui.widgets.table import KeyedTable, TableColumn
from dopt.tui.words import phrase, say

Data = TypeVar("Data")
Row = TypeVar("Row")


@dataclass
class VerbAsked(Message):
    """The user wants a verb run. With a question, only once they have confirmed it."""

    verb: Callable[[Scope], Answer]
    question: str = ""


@dataclass
class ResultChosen(Message):
    number: int
    wanted: Sequence[str] = ()  # it opens at the first of these that the original holds
    known: ResultComparison | None = None


class Pane(Container, Generic[Data]):
    app: BaseApp
    HELP: ClassVar[str] = ""
    OF_SESSION: ClassVar[bool] = True  # False: it shows the user's own store, also beside an agent without dopt
    data: var[Data | None] = var(None, always_update=True, init=False)

    def read(self, scope: Scope, snapshot: Snapshot) -> Data:
        """In a worker thread, so it must not touch a widget."""
        raise NotImplementedError

    def show(self, data: Data) -> None:
        raise NotImplementedError

    def enter(self) -> None:
        """Take the focus."""
        raise NotImplementedError

    def watch_data(self, data: Data | None) -> None:
        if data is not None:
            self.show(data)


class Search(Input):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,down", "submit", phrase("Done"), key_display="↵"),
        Binding("escape", "give_up", phrase("Cancel")),
    ]

    def __init__(self, prompt: str) -> None:
        super().__init__(placeholder=prompt, compact=True, max_length=200, select_on_focus=False)
        self.cursor_blink = False

    async def action_give_up(self) -> None:
        self.value = ""
        await self.action_submit()


class ListPane(Pane[Data], Generic[Data, Row]):
    """A line of summary, a table, and the details of the cursor's row."""

    SEARCH: ClassVar[str] = ""  # the prompt of its search box, if it has one
    DETAIL: ClassVar[str] = phrase("Details")
    FOLLOWS: ClassVar[bool] = False

    def __init__(self, **widget: Any) -> None:
        super().__init__(**widget)
        self.table = KeyedTable(self.columns, self.key, follows=self.FOLLOWS)
        self.search = Search(f"⌕ {say(self.SEARCH)}")
        self.bar, self.detail = LiveLabel(classes="summary"), LiveLabel()
        self.empty = LiveLabel(classes="empty")
        self.empty.show(line(say("Loading…")))

    def compose(self) -> ComposeResult:
        with Vertical(classes="main"):
            with Vertical(classes="list"):
                with HorizontalGroup(classes="top"):
                    if self.SEARCH:
                        yield self.search
                    yield from self.above()
                yield self.table
                yield self.empty
            yield from self.under()
        yield self.beside()

    def above(self) -> list[Widget]:
        return [self.bar]

    def under(self) -> list[Widget]:
        return []

    def beside(self) -> Widget:
        box = Scroller(self.detail, classes="box detail")
        box.border_title = say(self.DETAIL)
        return box

    def columns(self, width: int) -> Sequence[TableColumn[Row]]:
        raise NotImplementedError

    def rows(self, data: Data) -> tuple[Sequence[Row], str]:
        """And what to say if there are none."""
        raise NotImplementedError

    def key(self, row: Row) -> str:
        raise NotImplementedError

    def summary(self, data: Data) -> Content:
        return Content()

    def details(self, row: Row, width: int) -> Content:
        return Content()

    def show(self, data: Data) -> None:
        rows, if_none = self.rows(data)
        self.table.fill(rows)
        self.set_class(bool(rows), "-filled")
        self.empty.show(line(if_none))
        self.bar.show(self.summary(data))
        self._show_details()

    def enter(self) -> None:
        self.screen.set_focus(self.table)

    def chosen(self, row: Row) -> None:
        self.app.push_screen(Reading(say(self.DETAIL), self.details(row, min(self.app.size.width, 100) - 5)))

    def action_search(self) -> None:
        self.screen.set_focus(self.search)

    def on_input_changed(self) -> None:
        self.table.move_cursor(row=0)
        self.app.feed.want()

    def on_input_submitted(self) -> None:
        self.enter()

    def on_keyed_table_moved(self) -> None:
        self._show_details()

    def on_data_table_row_selected(self) -> None:
        if (row := self.table.current) is not None:
            self.chosen(row)

    def _show_details(self) -> None:
        if self.detail.is_attached:
            row = self.table.current
            self.detail.show(lambda width: Content() if row is None else self.details(row, width))
