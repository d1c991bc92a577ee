"""The bill by day and by project."""

from collections.abc import Sequence

from dopt.core.base.display import amount, percent
from dopt.core.verbs import stats
from dopt.core.verbs.scope import Scope
from dopt.core.views import history
from dopt.core.views.summary import SessionSummary
from dopt.tui.actions import bindings
from dopt.tui.lines import Line, apart, fit, folder_name, short_path, signed, wrap
from dopt.tui.panes.pane import Asked, ListPane
from dopt.tui.widgets.bars import dollars
from dopt.tui.widgets.table import Cell, Column
from dopt.tui.words import say

PAGE = 100  # pairs of day and project


class HistoryPane(ListPane[history.SpendingHistory, history.Group]):
    HELP = (
        "What all sessions cost, by day or by project. The bar's first part is the bill, and its second the estimated "
        "net saving. Older days load as you reach the end. A reset clears the all-time figures of the other tabs; "
        "sessions and days keep theirs."
    )
    OF_SESSION = False
    ENTER = "Details"
    BINDINGS = bindings("history")
    COLUMNS = (
        Column("", 14),
        Column("steps", 6, ">", 70),
        Column("bill", 8, ">"),
        Column("saved", 8, ">"),
        Column("net, est.", 7, ">"),
        Column("cache hits", 6, ">", 100),
        Column(""),
    )
    by: history.By = "day"
    _limit, _most = PAGE, 1.0

    def read(self, scope: Scope, summary: SessionSummary) -> history.SpendingHistory:
        return history.history(scope.store, self.by, self._limit)

    def rows(self, data: history.SpendingHistory) -> tuple[list[history.Group], str]:
        self._most = (
            max(((each.bill.usd or 0) + max(each.bill.net_usd or 0, 0) for each in data.groups), default=0) or 1
        )
        return data.groups, "Nothing yet. Each day's bill is kept here."

    def key(self, row: history.Group) -> str:
        return row.name

    def cells(self, row: history.Group) -> Sequence[Cell]:
        bill = row.bill

        def bars(width: int) -> Line:
            paid, saved = (round(width * max(usd or 0, 0) / self._most) for usd in (bill.usd, bill.net_usd))
            return [("━" * paid, "primary"), ("╍" * min(saved, width - paid), "success")]

        return (
            folder_name(row.name),
            amount(bill.steps),
            (dollars(bill.usd), "bold"),
            (dollars(bill.net_usd), signed(bill.net_usd)),
            (percent(bill.net_percent, signed=True), signed(bill.net_percent)),
            (percent(bill.hit_percent), "muted"),
            bars,
        )

    def summary(self, data: history.SpendingHistory, width: int) -> Line:
        ways = [
            (f" {words} ", "primary reverse" if by == self.by else "on-surface @group")
            for by, words in (("day", say("by day")), ("project", say("by project")))
        ]
        since = [(say("since {day}", day=data.since) + " ", "muted")] if data.since else []
        return apart([(" ", ""), *ways], since, width)

    def details(self, row: history.Group, width: int) -> list[Line]:
        lines = wrap(short_path(row.name), width, "bold") if self.detail.size.height != 2 else []
        for name, bill in row.parts.items():
            net = (percent(bill.net_percent, signed=True), signed(bill.net_percent))
            figures = [*fit([(dollars(bill.usd), "")], 9, ">"), *fit([net], 8, ">")]
            lines.append(apart([(folder_name(name), "")], figures, width))
        return lines

    def on_table_moved(self) -> None:
        if self.data and self.data.more and self.table.cursor == len(self.table.rows) - 1:
            self._limit *= 2
            self.app.feed.want()

    def action_group(self) -> None:
        self.by = "project" if self.by == "day" else "day"
        self.table.cursor = 0
        self.app.feed.want()

    def action_reset_stats(self) -> None:
        question = say("Clear the all-time figures? Each session keeps its own. This cannot be undone.")
        self.post_message(Asked(lambda scope: stats.reset(scope, confirmed=True), question))
