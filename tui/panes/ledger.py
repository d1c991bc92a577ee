"""The agent's claims, and the way from each to its evidence."""

import re
from collections.abc import Callable, Sequence

from dopt.core.base.markers import result_id
from dopt.core.tools.ledger import Claim, claims
from dopt.core.verbs.scope import Scope
from dopt.core.views.summary import SessionSummary
from dopt.tui.actions import bindings
from dopt.tui.lines import Line, columns, facts, first_words, wrap
from dopt.tui.panes.pane import ListPane
from dopt.tui.widgets.table import Cell, Column
from dopt.tui.words import say

FILTERS: dict[str, Callable[[Claim], bool]] = {
    "all": lambda claim: True,
    "unverified": lambda claim: claim.unverified,
    "unsupported": lambda claim: claim.unsupported,
    "falsified": lambda claim: claim.state == "falsified",
    "holds": lambda claim: claim.state == "holds",
}
_STATES = {
    "falsified": ("✕", "error"),
    "holds": ("✓", "success"),
    "unsupported": ("!", "error"),
    "unverified": ("?", "warning"),
    "open": ("·", "muted"),
}
MAX_SHOWN_CHARS = 5000


class LedgerPane(ListPane[list[Claim], Claim]):
    HELP = (
        "What the agent says its answer rests on. A load-bearing claim is unverified until the agent settles it, and "
        "unsupported if its only backing is a quotation that no tool result holds. A falsified claim stays. Enter "
        "opens the result that holds a claim's evidence, at that place."
    )
    ENTER = "Evidence"
    DETAIL = "Claim"
    BINDINGS = bindings("ledger")
    COLUMNS = (
        Column("id", 4),
        Column("state", 13),
        Column("channel", 8, needs=80),
        Column("claim"),
        Column("evidence", 8, ">"),
    )
    chosen_filter = "all"

    def read(self, scope: Scope, summary: SessionSummary) -> list[Claim]:
        return claims(scope.store, summary.shown.id)[::-1] if summary.shown else []

    def rows(self, data: list[Claim]) -> tuple[list[Claim], str]:
        empty = "No claim is in this state." if data else "No claims yet. From tier 1 the agent can record them."
        return list(filter(FILTERS[self.chosen_filter], data)), empty

    def key(self, row: Claim) -> str:
        return row.id

    def cells(self, row: Claim) -> Sequence[Cell]:
        evidence = ("·", "muted") if row.grounded is None else (say("missing"), "error")
        if row.source is not None:
            evidence = (f"→ {result_id(row.source)}", "primary @evidence")
        return (row.id, "muted"), _state(row), (say(row.channel), "muted"), first_words(row.text), evidence

    def summary(self, data: list[Claim], width: int) -> Line:
        line: Line = []
        for pad in (" ", ""):
            line = [(" ", "")]
            for name, test in FILTERS.items():
                style = f"@filter_by('{name}') " + ("primary reverse" if name == self.chosen_filter else "muted")
                line += [(f"{pad}{say(name)} {sum(map(test, data))}{pad}", style), (" ", "")]
            if columns(line) <= width:
                break
        return line[:-1]

    def details(self, row: Claim, width: int) -> list[Line]:
        found = "" if row.grounded is None else say("not found in any tool result")
        found = found if row.source is None else say("grounded in {id}", id=result_id(row.source))
        weight = f" · {say('load-bearing')}" if row.load_bearing else ""
        told = (
            (say("evidence"), row.evidence, "secondary"),
            ("", found, "success" if row.grounded else "error"),
            (say("check"), row.check, ""),
            (say("outcome"), row.result, _state(row)[1]),
            (say("channel"), say(row.channel) + weight, ""),
        )
        return [
            *wrap(row.text[:MAX_SHOWN_CHARS], width, "bold"),
            *([[]] if self.detail.size.height > 4 else []),
            *facts(((name, text[:MAX_SHOWN_CHARS], style) for name, text, style in told), width),
        ]

    def chosen(self, row: Claim) -> None:
        if row.source is None:
            super().chosen(row)
        else:
            # Evidence may be prose around a quotation, or have gaps.
            pieces = re.split(r"""[`"'“”‘’「」…\n]|\.\.\.""", row.evidence[:MAX_SHOWN_CHARS])
            quoted = [piece for piece in pieces if len(piece.strip()) > 3]
            self.app.dashboard.action_open(row.source, row.evidence[:200], *sorted(quoted, key=len, reverse=True)[:8])

    def action_evidence(self) -> None:
        self.table.action_choose()

    def action_filter(self) -> None:
        names = list(FILTERS)
        self.action_filter_by(names[(names.index(self.chosen_filter) + 1) % len(names)])

    def action_filter_by(self, name: str) -> None:
        self.chosen_filter = name
        if self.data is not None:
            self.show(self.data)


def _state(claim: Claim) -> tuple[str, str]:
    name = next(name for name in _STATES if name == "open" or FILTERS[name](claim))
    return f"{_STATES[name][0]} {say(name)}", _STATES[name][1]
