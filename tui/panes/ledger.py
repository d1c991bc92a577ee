"""The agent's claims, and the way from each to its evidence."""

import re
from collections.abc import Callable
from typing import Any

from textual.content import Content
from textual.widget import Widget

from dopt.core.base.markers import result_id
from dopt.core.tools.ledger import Claim, claims
from dopt.core.verbs.scope import Scope
from dopt.core.views.snapshot import Snapshot
from dopt.tui.actions import bindings
from dopt.tui.panes.pane import ListPane, ResultChosen
from dopt.tui.text import facts, first_words, line, lines, paragraph
from dopt.tui.widgets.buttons import ChoiceRow
from dopt.tui.widgets.table import Cell, TableColumn
from dopt.tui.words import phrase, say

FILTERS: dict[str, Callable[[Claim], bool]] = {
    "all": lambda claim: True,
    "unverified": lambda claim: claim.unverified,
    "unsupported": lambda claim: claim.unsupported,
    "falsified": lambda claim: claim.state == "falsified",
    "holds": lambda claim: claim.state == "holds",
}
_STATES = {
    "falsified": ("✕", phrase("false"), "$error"),
    "holds": ("✓", phrase("true"), "$success"),
    "unsupported": ("!", phrase("no evidence"), "$error"),
    "unverified": ("?", phrase("unchecked"), "$warning"),
    "open": ("·", phrase("open"), "$muted"),
}
_CHANNELS = {name: name for name in (phrase("observed"), phrase("derived"), phrase("assumed"), phrase("guessed"))}
MAX_SHOWN_CHARS = 5000


class LedgerPane(ListPane[list[Claim], Claim]):
    HELP = phrase(
        "What the agent says its answer rests on. Such a claim is unchecked until the agent settles it as true or "
        "false, and has no evidence if its only backing is a quotation that no tool result holds. A false claim stays. "
        "Enter opens the result that holds a claim's evidence, at that place."
    )
    DETAIL = phrase("Claim")
    BINDINGS = bindings("ledger")

    def __init__(self, **widget: Any) -> None:
        super().__init__(**widget)
        self.filters = ChoiceRow({name: _filter_name(name) for name in FILTERS}, "all")

    def above(self) -> list[Widget]:
        return [self.filters]

    def read(self, scope: Scope, snapshot: Snapshot) -> list[Claim]:
        return claims(scope.store, snapshot.summary.shown.id)[::-1] if snapshot.summary.shown else []

    def show(self, data: list[Claim]) -> None:
        super().show(data)
        for name, test in FILTERS.items():
            self.filters.buttons[name].show(line(f"{_filter_name(name)} {sum(map(test, data))}"))

    def columns(self, width: int) -> list[TableColumn[Claim]]:
        return [
            TableColumn(say("id"), lambda row: (row.id, "$muted"), 4),
            TableColumn(say("state"), _state, 13),
            TableColumn(
                say("basis"), lambda row: (say(_CHANNELS.get(row.channel, row.channel)), "$muted"), 8, needs=80
            ),
            TableColumn(say("claim"), lambda row: first_words(row.text)),
            TableColumn(say("evidence"), _evidence, 8, ">"),
        ]

    def rows(self, data: list[Claim]) -> tuple[list[Claim], str]:
        empty = (
            say("No claim is in this state.") if data else say("No claims yet. From tier 1 the agent can record them.")
        )
        return list(filter(FILTERS[self.filters.chosen], data)), empty

    def key(self, row: Claim) -> str:
        return row.id

    def details(self, row: Claim, width: int) -> Content:
        found = "" if row.grounded is None else say("no tool result")
        found = found if row.source is None else result_id(row.source)
        weight = f" · {say('the answer rests on it')}" if row.load_bearing else ""
        told = (
            (say("evidence"), row.evidence, "$secondary"),
            (say("found in"), found, "$success" if row.grounded else "$error"),
            (say("check"), row.check, ""),
            (say("outcome"), row.result, _state(row)[1]),
            (say("basis"), say(row.channel) + weight, ""),
        )
        cut = ((name, text[:MAX_SHOWN_CHARS], style) for name, text, style in told)
        return lines([paragraph(row.text[:MAX_SHOWN_CHARS], "bold"), facts(cut)])

    def chosen(self, row: Claim) -> None:
        if row.source is None:
            super().chosen(row)
        else:
            # Evidence may be prose around a quotation, or have gaps.
            pieces = re.split(r"""[`"'“”‘’「」…\n]|\.\.\.""", row.evidence[:MAX_SHOWN_CHARS])
            quoted = sorted((piece for piece in pieces if len(piece.strip()) > 3), key=len, reverse=True)
            self.post_message(ResultChosen(row.source, [row.evidence[:200], *quoted[:8]]))

    def action_filter(self) -> None:
        names = list(FILTERS)
        self._filter_by(names[(names.index(self.filters.chosen) + 1) % len(names)])

    def on_choice_row_picked(self, picked: ChoiceRow.Picked) -> None:
        self._filter_by(picked.name)

    def _filter_by(self, name: str) -> None:
        self.filters.chosen = name
        self.watch_data(self.data)


def _filter_name(name: str) -> str:
    return say(_STATES[name][1]) if name in _STATES else say("all")


def _state(claim: Claim) -> tuple[str, str]:
    sign, words, style = next(each for name, each in _STATES.items() if name == "open" or FILTERS[name](claim))
    return f"{sign} {say(words)}", style


def _evidence(claim: Claim) -> Cell:
    if claim.source is not None:
        return f"→ {result_id(claim.source)}", "$primary"
    return ("·", "$muted") if claim.grounded is None else (say("missing"), "$error")
