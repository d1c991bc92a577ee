"""All spending by day, project and model."""

import time
from dataclasses import dataclass
from functools import partial
from typing import Any, get_args

from textual import work
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from dopt.core.base.errors import DoptError
from dopt.core.verbs import stats
from dopt.core.verbs.scope import Scope
from dopt.core.views.history import RECENT_DAYS, By, Group, SpendingHistory, history_from_another_process
from dopt.core.views.snapshot import Snapshot
from dopt.tui.actions import bindings
from dopt.tui.figures import dollars, saving_style
from dopt.tui.panes.pane import ListPane, VerbAsked
from dopt.tui.text import facts, folder_name, line, short_path
from dopt.tui.widgets.buttons import ChoiceRow
from dopt.tui.widgets.table import Cell, KeyedTable, TableColumn
from dopt.tui.words import phrase, say

BUSY_GAP_S, IDLE_GAP_S = 30, 600  # between two reports, while agents spend and while none does
_WAYS: dict[By, str] = {"day": phrase("by day"), "project": phrase("by project"), "model": phrase("by model")}
_NAMES: dict[By, str] = {"day": phrase("day"), "project": phrase("project"), "model": phrase("model")}


class HistoryPane(ListPane[float, Group]):
    """Its data is only the time of the last spending. The report itself comes from a worker, when that has moved."""

    HELP = phrase(
        "What all agents cost, with dopt or without, at list prices, as `dopt report` has it. Projects and models are "
        "summed over the last 30 days. The solid bar is the cost, and the dashed one what dopt saved, estimated. A "
        "reset clears the all-time figures of the other tabs; sessions and days keep theirs."
    )
    OF_SESSION = False
    BINDINGS = bindings("history")

    @dataclass
    class Reported(Message):
        history: SpendingHistory

    def __init__(self, **widget: Any) -> None:
        super().__init__(**widget)
        self.by: By = "day"
        self.history: SpendingHistory | None = None
        self.ways = ChoiceRow({by: say(words) for by, words in _WAYS.items()}, self.by)
        self.others = {
            by: KeyedTable(
                partial(self._columns, by),
                self.key,
                title=f"{say(_WAYS[by])} · {_recently()}",
                show_cursor=False,
                classes="box",
            )
            for by in get_args(By)[1:]
        }
        self._asked: tuple[float, float] | None = None  # the data at that time, and the time
        self._is_reporting = False

    def above(self) -> list[Widget]:
        return [self.ways, self.bar]

    def beside(self) -> Widget:
        return Vertical(*self.others.values(), classes="detail")

    def read(self, scope: Scope, snapshot: Snapshot) -> float:
        return max((row.active_at for row in snapshot.agents), default=0)

    def show(self, data: float) -> None:
        gap_s = IDLE_GAP_S if self._asked and self._asked[0] == data else BUSY_GAP_S
        if not self._is_reporting and (self._asked is None or time.monotonic() - self._asked[1] > gap_s):
            self._asked, self._is_reporting = (data, time.monotonic()), True
            self._report()
        super().show(data)

    def columns(self, width: int) -> list[TableColumn[Group]]:
        return self._columns(None, width)

    def rows(self, data: float) -> tuple[list[Group], str]:
        if self.history is None:
            return [], say("Reading the agents' logs…")
        return self.history.groups.get(self.by, []), say("Nothing has been spent yet.")

    def key(self, row: Group) -> str:
        return row.name

    def summary(self, data: float) -> Content:
        if self.history and self.history.problems:
            return line((f"! {self.history.problems[0]}", "$warning"))
        total = sum(row.usd or 0 for row in self.history.groups["model"]) if self.history else None
        return Content() if total is None else line((f"{_recently()} ", "$muted"), (dollars(total), "bold"))

    def details(self, row: Group, width: int) -> Content:
        return facts(
            [
                (say(_NAMES[self.by]), short_path(row.name) if self.by == "project" else row.name, "bold"),
                (say("steps"), f"{row.requests:,}", ""),
                (say("cost"), dollars(row.usd), ""),
                (say("steps with no known price"), str(row.unpriced_requests or ""), "$warning"),
                (
                    say("dopt saved, estimated"),
                    "" if row.saved_usd is None else dollars(row.saved_usd),
                    saving_style(row.saved_usd),
                ),
            ]
        )

    def on_history_pane_reported(self, reported: Reported) -> None:
        self.history, self._is_reporting = reported.history, False
        for by, table in self.others.items():
            table.fill(self.history.groups[by])
        self.watch_data(self.data)

    def on_choice_row_picked(self, picked: ChoiceRow.Picked) -> None:
        self._group_by(next(by for by in _WAYS if by == picked.name))

    def action_group(self) -> None:
        ways = list(_WAYS)
        self._group_by(ways[(ways.index(self.by) + 1) % len(ways)])

    def action_reset_stats(self) -> None:
        question = say("Clear the all-time figures? Each session keeps its own. This cannot be undone.")
        self.post_message(VerbAsked(lambda scope: stats.reset(scope, confirmed=True), question))

    @work(group="report")
    async def _report(self) -> None:
        try:
            found = await history_from_another_process(with_logs=not self.app.demo)
        except DoptError as error:
            found = SpendingHistory({by: [] for by in _WAYS}, [str(error)])
        self.post_message(self.Reported(found))

    def _group_by(self, by: By) -> None:
        self.ways.chosen = self.by = by
        self.table.move_cursor(row=0)
        self.watch_data(self.data)

    def _columns(self, fixed: By | None, width: int) -> list[TableColumn[Group]]:
        """`fixed`: the grouping of a table beside the main one."""

        def name(row: Group) -> Cell:
            return (folder_name(row.name) if (fixed or self.by) == "project" else row.name) or say("unknown")

        def bars(row: Group) -> Cell:
            rows = self.history.groups[fixed or self.by] if self.history else []
            most = max(((each.usd or 0) + max(each.saved_usd or 0, 0) for each in rows), default=0) or 1

            def drawn(room: int) -> Content:
                paid, saved = (round(room * max(usd or 0, 0) / most) for usd in (row.usd, row.saved_usd))
                return line(("━" * paid, "$primary"), ("╍" * min(saved, room - paid), "$success"))

            return drawn

        return [
            TableColumn("", name, most=24),
            TableColumn(say("steps"), lambda row: (f"{row.requests:,}", "$muted"), 7, ">", 76),
            TableColumn(say("cost"), _cost, 9, ">"),
            TableColumn(say("dopt saved"), _saved, 8, ">"),
            TableColumn("", bars, 0 if width >= 76 else 10),
        ]


def _recently() -> str:
    return say("last {n} days", n=RECENT_DAYS)


def _cost(row: Group) -> Cell:
    return dollars(row.usd) + ("+" if row.unpriced_requests and row.usd is not None else ""), "bold"


def _saved(row: Group) -> Cell:
    return ("-", "$muted") if row.saved_usd is None else (dollars(row.saved_usd), saving_style(row.saved_usd))
