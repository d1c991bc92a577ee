"""Each tool result, and what the model sees of it."""

from dataclasses import dataclass
from typing import Any

from textual.content import Content
from textual.widget import Widget

from dopt.core.base.display import amount
from dopt.core.store.results import Age, Result
from dopt.core.verbs.scope import Scope
from dopt.core.views import results
from dopt.core.views.snapshot import Snapshot
from dopt.core.views.summary import SessionSummary
from dopt.tui.actions import bindings
from dopt.tui.figures import call_summary
from dopt.tui.panes.pane import ListPane, ResultChosen
from dopt.tui.text import line
from dopt.tui.widgets.pager import Comparison
from dopt.tui.widgets.table import Cell, TableColumn
from dopt.tui.words import phrase, say

PAGE = 200


@dataclass(frozen=True)
class Listing:
    summary: SessionSummary
    found: list[Result]
    searched: bool
    pair: results.ResultComparison | None  # of the cursor's row, where there is room to show it


def acted(result: Result) -> str:
    return ", ".join([*result.modes, *([say("summarised by the host")] if result.age is Age.GONE else [])])


class ResultsPane(ListPane[Listing, Result]):
    HELP = phrase(
        "Every tool result of this agent, the newest first: its tokens at first and as the model has it now, both "
        "estimated from its length, and the savings that acted. ✕ marks a call that failed. In the original, − marks a "
        "line that the model does not get as it is. Search looks in ids, tools, commands and each whole original."
    )
    SEARCH = phrase("Search calls and output")
    FOLLOWS = True
    BINDINGS = bindings("results")

    def __init__(self, **widget: Any) -> None:
        super().__init__(**widget)
        self.comparison = Comparison(classes="detail")
        self._search, self._limit = results.ResultSearch(), PAGE
        self._query, self._wanted, self._roomy = "", 0, False  # for the reading thread
        self._compared: results.ResultComparison | None = None

    def beside(self) -> Widget:
        return self.comparison

    def read(self, scope: Scope, snapshot: Snapshot) -> Listing:
        shown, pair = snapshot.summary.shown, self._compared
        if self._search.query != self._query:
            self._search = results.ResultSearch(self._query)
        found = self._search.results(scope.store, shown.id, self._limit) if shown else []
        wanted = next((each for each in found if each.number == self._wanted), found[0] if found else None)
        if not (wanted and self._roomy):
            pair = None
        elif not pair or pair.result != wanted:
            pair = results.pair(scope.store, wanted.number, known=pair)
        return Listing(snapshot.summary, found, bool(self._search.query), pair)

    def show(self, data: Listing) -> None:
        super().show(data)
        if data.pair is not self._compared or not data.pair:
            self._compared = data.pair
            self.comparison.load(data.pair, data.summary.tokens_per_char)
        self._aim()

    def columns(self, width: int) -> list[TableColumn[Result]]:
        roomy = width >= 90
        return [
            TableColumn(say("id"), lambda row: (row.id, "$muted"), 7 if roomy else 5, needs=66),
            TableColumn(say("step"), lambda row: (str(row.step), "$muted"), 4, ">", 120),
            TableColumn(say("call"), self._call),
            TableColumn(
                say("tokens at first") if roomy else say("tokens"),
                lambda row: (self._tokens(row.chars), "$muted"),
                5,
                ">",
            ),
            TableColumn(say("now"), lambda row: self._tokens(row.shown_chars), 5, ">"),
            TableColumn(say("removed"), _removed, 4, ">", 76),
            TableColumn(say("by"), lambda row: (acted(row), "$muted"), 34 if width >= 140 else 16, needs=90),
        ]

    def rows(self, data: Listing) -> tuple[list[Result], str]:
        return data.found, say("No result matches.") if data.searched else say("No tool has run yet.")

    def key(self, row: Result) -> str:
        return row.id

    def summary(self, data: Listing) -> Content:
        count = f"{len(data.found)}{'+' if len(data.found) >= self._limit else ''}"
        return line((say("results: {n}", n=count), "$muted"))

    def chosen(self, row: Result) -> None:
        self.post_message(ResultChosen(row.number, [self._query], self._compared))

    def on_input_changed(self) -> None:
        self._query, self._limit = self.search.value.strip(), PAGE

    def on_keyed_table_moved(self) -> None:
        self._aim()

    def on_resize(self) -> None:
        self._aim()

    def _call(self, row: Result) -> Cell:
        failed, workspace = (
            line(("✕ " if row.is_error else "", "$error")),
            self.data.summary.workspace if self.data else "",
        )
        return lambda width: line(failed, call_summary(row.tool, row.summary, workspace, width - failed.cell_length))

    def _tokens(self, chars: int) -> str:
        return amount(chars * self.data.summary.tokens_per_char) if self.data else ""

    def _aim(self) -> None:
        """Have the next read fetch the cursor's result, and enough rows that new ones cannot push it off the end."""
        if self.table.cursor_row + PAGE // 4 >= self._limit:
            self._limit *= 2
            self.app.feed.want()
        row = self.table.current
        aim = (row.number if row and self.table.cursor_row else 0, self.comparison.display)
        if aim != (self._wanted, self._roomy):
            self._wanted, self._roomy = aim
            if self._roomy:
                self.app.feed.want()


def _removed(row: Result) -> Cell:
    share = 1 - row.shown_chars / row.chars if row.chars else 0
    return (f"{min(share, 0.99):.0%}", "$success") if share > 0 else ("·", "$muted")
