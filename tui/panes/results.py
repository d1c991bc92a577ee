"""Each tool result, and what the model sees of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from textual.widget import Widget

from dopt.core.base.display import amount
from dopt.core.store.results import Age, Result
from dopt.core.verbs.scope import Scope
from dopt.core.views import results
from dopt.core.views.summary import SessionSummary
from dopt.tui.actions import bindings
from dopt.tui.lines import Line, fit
from dopt.tui.panes.pane import ListPane
from dopt.tui.widgets.pager import Comparison
from dopt.tui.widgets.table import Cell, Column
from dopt.tui.words import say

PAGE = 200


@dataclass(frozen=True)
class Listing:
    found: list[Result]
    searched: bool
    pair: results.ResultComparison | None  # of the cursor's row, where there is room to show it


def acted(result: Result) -> str:
    return ", ".join([*result.modes, *([say("summarised by the host")] if result.age is Age.GONE else [])])


class ResultsPane(ListPane[Listing, Result]):
    HELP = (
        "Every tool result of this agent, the newest first: its size in characters as it came and as the model sees "
        "it now, and the modes that acted. ✕ marks a call that failed. In the original, − marks a line that the model "
        "does not get as it is. Search looks in ids, tools, commands and the whole of each original."
    )
    ENTER = "Compare"
    SEARCH = "Search calls and output"
    FOLLOWS = True
    BINDINGS = bindings("results")
    COLUMNS = (
        Column("id", 7),
        Column("step", 4, ">", 90),
        Column("call"),
        Column("came", 5, ">"),
        Column("sees", 5, ">"),
        Column("cut", 4, ">"),
        Column("modes", needs=90),
    )

    def __init__(self, **widget: Any) -> None:
        super().__init__(**widget)
        self.comparison = Comparison(classes="detail")
        self._search, self._limit = results.ResultSearch(), PAGE
        self._query, self._wanted, self._roomy = "", 0, False  # for the reading thread

    def beside(self) -> Widget:
        return self.comparison

    def read(self, scope: Scope, summary: SessionSummary) -> Listing:
        if self._search.query != self._query:
            self._search = results.ResultSearch(self._query)
        found = self._search.results(scope.store, summary.shown.id, self._limit) if summary.shown else []
        pair = self.data.pair if self.data else None
        wanted = next((each for each in found if each.number == self._wanted), found[0] if found else None)
        if not (wanted and self._roomy):
            pair = None
        elif not pair or pair.result != wanted:
            pair = results.pair(scope.store, wanted.number, known=pair)
        return Listing(found, bool(self._search.query), pair)

    def show(self, data: Listing) -> None:
        last = self.data and self.data.pair
        super().show(data)
        if data.pair is not last or not last:
            self.comparison.load(data.pair)
        self._aim()

    def rows(self, data: Listing) -> tuple[list[Result], str]:
        return data.found, "No result matches." if data.searched else "No tool has run yet."

    def key(self, row: Result) -> int:
        return row.number

    def cells(self, row: Result) -> Sequence[Cell]:
        cut = 1 - row.shown_chars / row.chars if row.chars else 0
        return (
            (row.id, "muted"),
            (str(row.step), "muted"),
            [*([("✕ ", "error")] if row.is_error else []), (f"{row.tool} ", "secondary"), (row.summary, "")],
            (amount(row.chars), "muted"),
            amount(row.shown_chars),
            (f"{min(cut, 0.99):.0%}", "success") if cut > 0 else ("·", "muted"),
            (acted(row), "muted"),
        )

    def summary(self, data: Listing, width: int) -> Line:
        count = f"{len(data.found)}{'+' if len(data.found) >= self._limit else ''}"
        return fit([(say("{n} results", n=count) + " ", "muted")], width, ">")

    def chosen(self, row: Result) -> None:
        self.app.dashboard.action_open(row.number, self._query, known=self.data.pair if self.data else None)

    def on_input_changed(self) -> None:
        self._query, self._limit = self.search.value.strip(), PAGE

    def on_table_moved(self) -> None:
        self._aim()

    def on_resize(self) -> None:
        self._aim()

    def _aim(self) -> None:
        """Have the next read fetch the cursor's result, and enough rows that new ones cannot push it off the end."""
        if self.table.cursor + PAGE // 4 >= self._limit:
            self._limit *= 2
            self.app.feed.want()
        row = self.table.current
        aim = (row.number if row and self.table.cursor else 0, self.comparison.display)
        if aim != (self._wanted, self._roomy):
            self._wanted, self._roomy = aim
            if self._roomy:
                self.app.feed.want()
