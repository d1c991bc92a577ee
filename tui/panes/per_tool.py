"""What was removed, by tool and by mode: this session beside all time."""

from collections.abc import Sequence
from dataclasses import dataclass

from dopt.core.base.display import amount
from dopt.core.verbs.scope import Scope
from dopt.core.views.summary import SessionSummary
from dopt.tui.lines import Line, apart, fit, meter
from dopt.tui.panes.pane import ListPane
from dopt.tui.widgets.table import Cell, Column, Heading
from dopt.tui.words import say

_TOTALS = (
    ("results seen", "results"),
    ("rewritten", "rewritten"),
    ("elided", "elided"),
    ("aged", "aged"),
    ("characters removed", "removed_chars"),
    ("tokens removed, est.", "removed_tokens"),
    ("ageings", "ageings"),
    ("catalogue, tokens a request", "catalogue_tokens_per_request"),
    ("recalls", "recalls"),
    ("recalled tokens", "recall_tokens"),
    ("recoveries", "recoveries"),
    ("failures to store", "store_failures"),
)


@dataclass(frozen=True)
class Removal:
    topic: str
    name: str
    session: dict[str, int]
    all_time: dict[str, int]
    share: float  # of the session's largest


class PerToolPane(ListPane[SessionSummary, Removal]):
    HELP = (
        "What dopt took out of tool results, by tool and then by mode. A token is counted once here, though the bill "
        "saves it again on every later step. The last columns are of all time; the rest are of this session and its "
        "subagents."
    )
    DETAIL = "Totals"
    ENTER = "Totals"
    COLUMNS = (
        Column("name", most=28),
        Column("results", 7, ">"),
        Column("rewritten", 7, ">", 100),
        Column("elided", 6, ">", 100),
        Column("aged", 6, ">", 100),
        Column("characters", 7, ">", 76),
        Column("tokens", 7, ">"),
        Column(""),
        Column("all: results", 7, ">", 76),
        Column("all: tokens", 7, ">"),
    )

    def read(self, scope: Scope, summary: SessionSummary) -> SessionSummary:
        return summary

    def rows(self, data: SessionSummary) -> tuple[list[Removal | Heading], str]:
        rows: list[Removal | Heading] = []
        for topic, heading in (("tools", say("Removed by tool")), ("modes", say("Removed by mode"))):
            own, ever = data.stats["session"][topic], {} if data.outside else data.stats["all_time"][topic]
            most = max((each["removed_tokens"] for each in own.values()), default=0) or 1
            if own or ever:
                rows += [*([Heading([])] if rows else []), Heading([(heading, "primary bold")])]
            for name in own | ever:
                share = own.get(name, {}).get("removed_tokens", 0) / most
                rows.append(Removal(topic, name, own.get(name, {}), ever.get(name, {}), share))
        return rows, "No tool has run yet."

    def key(self, row: Removal) -> tuple[str, str]:
        return row.topic, row.name

    def cells(self, row: Removal) -> Sequence[Cell]:
        def figure(of: dict[str, int], measure: str, style: str = "") -> Cell:
            return (amount(of[measure]), style) if of.get(measure) else ("·", "muted")

        return (
            row.name,
            *(figure(row.session, each) for each in ("results", "rewritten", "elided", "aged", "removed_chars")),
            figure(row.session, "removed_tokens", "bold"),
            lambda width: meter(row.share, width, "success"),
            *(figure(row.all_time, each, "muted") for each in ("results", "removed_tokens")),
        )

    def summary(self, data: SessionSummary, width: int) -> Line:
        own = data.stats["session"]
        words = say(" tokens removed from {n} results, est.", n=amount(own["results"]))
        return [(f" {amount(own['removed_tokens'])}", "success bold"), (words, "muted")]

    def details(self, row: Removal, width: int) -> list[Line]:
        halves = {} if self.data is None else {say("session"): self.data.stats["session"]}
        if self.data and not self.data.outside:
            halves[say("all time")] = self.data.stats["all_time"]

        def line(name: str, cells: list[str], style: str) -> Line:
            return apart([(name, "muted")], [span for cell in cells for span in fit([(cell, style)], 10, ">")], width)

        totals = (line(say(name), [amount(half[key]) for half in halves.values()], "") for name, key in _TOTALS)
        return [line("", list(halves), "muted"), *totals]
