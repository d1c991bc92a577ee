"""What was removed, by tool and by saving: this session beside all time."""

from collections.abc import Callable
from dataclasses import dataclass

from textual.content import Content

from dopt.core.base.display import amount
from dopt.core.verbs.scope import Scope
from dopt.core.views.snapshot import Snapshot
from dopt.core.views.summary import SessionSummary
from dopt.tui.panes.bill import Figure, side_by_side
from dopt.tui.panes.pane import ListPane
from dopt.tui.text import line, meter
from dopt.tui.widgets.table import Cell, TableColumn
from dopt.tui.words import phrase, say

_TOTALS = (
    (phrase("results seen"), "results"),
    (phrase("shortened on arrival"), "rewritten"),
    (phrase("with lines left out"), "elided"),
    (phrase("shortened when old"), "aged"),
    (phrase("tokens removed, est."), "removed_tokens"),
    (phrase("times history was shortened"), "ageings"),
    (phrase("hidden tools, tokens a step"), "catalogue_tokens_per_request"),
    (phrase("notes recalled"), "recalls"),
    (phrase("tokens of those notes"), "recall_tokens"),
    (phrase("originals fetched back"), "recoveries"),
    (phrase("failures to store"), "store_failures"),
)
_TOPICS = {"tools": phrase("tool"), "modes": phrase("saving")}


@dataclass(frozen=True)
class Removal:
    topic: str
    name: str
    session: dict[str, int]
    all_time: dict[str, int]
    share: float  # of the session's largest


class PerToolPane(ListPane[SessionSummary, Removal]):
    HELP = phrase(
        "What dopt took out of tool results, by tool and then by saving. A token is counted once here, though the bill "
        "saves it again on every later step. The last column is of all time; the rest are of this session and its "
        "subagents."
    )
    DETAIL = phrase("Totals")

    def read(self, scope: Scope, snapshot: Snapshot) -> SessionSummary:
        return snapshot.summary

    def columns(self, width: int) -> list[TableColumn[Removal]]:
        def figure(value: int | None, style: str = "") -> Cell:
            return (amount(value), style) if value else ("·", "$muted")

        def of_session(measure: str, style: str = "") -> Callable[[Removal], Cell]:
            return lambda row: figure(row.session.get(measure), style)

        return [
            TableColumn(say("by"), lambda row: (say(_TOPICS[row.topic]), "$muted"), 6),
            TableColumn(say("name"), lambda row: (row.name, "" if row.topic == "tools" else "$secondary"), most=24),
            TableColumn(say("results"), of_session("results"), 7, ">"),
            TableColumn(say("shortened on arrival"), of_session("rewritten"), 7, ">", 130),
            TableColumn(say("when old"), of_session("aged"), 6, ">", 130),
            TableColumn(say("tokens removed"), of_session("removed_tokens", "bold"), 7, ">"),
            TableColumn("", lambda row: lambda room: meter(row.share, room, "$success"), needs=70),
            TableColumn(say("all time"), lambda row: figure(row.all_time.get("removed_tokens"), "$muted"), 7, ">"),
        ]

    def rows(self, data: SessionSummary) -> tuple[list[Removal], str]:
        rows = []
        for topic in _TOPICS:
            own, ever = data.stats["session"][topic], {} if data.outside else data.stats["all_time"][topic]
            most = max((each["removed_tokens"] for each in own.values()), default=0) or 1
            for name in own | ever:
                share = own.get(name, {}).get("removed_tokens", 0) / most
                rows.append(Removal(topic, name, own.get(name, {}), ever.get(name, {}), share))
        return rows, say("No tool has run yet.")

    def key(self, row: Removal) -> str:
        return f"{row.topic} {row.name}"

    def summary(self, data: SessionSummary) -> Content:
        own = data.stats["session"]
        words = say(
            "About {tokens} tokens removed from {n} results",
            tokens=amount(own["removed_tokens"]),
            n=amount(own["results"]),
        )
        return line((words, "$success"))

    def details(self, row: Removal, width: int) -> Content:
        def total(measure: str) -> Figure:
            return lambda half: amount(half[measure])

        rows = [(say(name), total(measure)) for name, measure in _TOTALS]
        return side_by_side(self.data, rows, width) if self.data else Content()
