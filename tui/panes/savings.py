"""The savings' switches in three grades, one open at a time, and the depth."""

from dataclasses import dataclass
from typing import Any

from textual import events
from textual.content import Content
from textual.widget import Widget

from dopt.core.base.display import amount
from dopt.core.config.modes import DEPTHS, GRADES, MODES
from dopt.core.verbs import savings
from dopt.core.verbs.scope import Answer, Scope
from dopt.core.views.snapshot import Snapshot
from dopt.tui.actions import bindings
from dopt.tui.panes.pane import ListPane, VerbAsked
from dopt.tui.text import apart, facts, fit, line, lines, meter
from dopt.tui.widgets.buttons import ChoiceRow
from dopt.tui.widgets.labels import LiveLabel
from dopt.tui.widgets.table import Cell, TableColumn
from dopt.tui.words import phrase, retell, say

_GRADES = {
    "lossless": phrase("the same content in fewer tokens"),
    "folding": phrase("repeats become a marker of what they were"),
    "trade-off": phrase("text leaves the context, and can be recovered"),
}
_SWITCH_COLUMN = 1


@dataclass(frozen=True)
class Switches:
    modes: dict[str, dict[str, Any]]
    depth: str
    removed: dict[str, int]  # tokens in this session, by mode
    tokens_per_char: float

    def of(self, name: str) -> list[dict[str, Any]]:
        """A mode, or those of a grade."""
        return [mode for mode in self.modes.values() if name in (mode["name"], mode["grade"])]


@dataclass(frozen=True)
class Switch:
    """A mode, or a whole grade."""

    name: str
    modes: list[dict[str, Any]]
    removed_tokens: int
    share: float  # of all that was removed


class SavingsPane(ListPane[Switches, Switch]):
    HELP = phrase(
        "Each switch acts from the next step, in every session, and is remembered. A grade's switch turns all its "
        "savings on or off. The savings depth has nothing to do with the reasoning tier: a deeper one shortens smaller "
        "logs, and old results sooner. It saves more, and sends the agent back for missing text more often."
    )
    BINDINGS = bindings("savings")

    def __init__(self, **widget: Any) -> None:
        super().__init__(**widget)
        self.opened = GRADES[-1]
        self.depth = ChoiceRow({name: say(name) for name in DEPTHS})
        self.depths = LiveLabel(
            title=say("Savings depth: how hard dopt shortens, for all agents"), id="depths", classes="box"
        )

    def above(self) -> list[Widget]:
        return [self.bar, self.depth]

    def under(self) -> list[Widget]:
        return [self.depths]

    def read(self, scope: Scope, snapshot: Snapshot) -> Switches:
        return Switches(
            {mode["name"]: mode for mode in savings.modes(scope).data["modes"]},
            scope.choices().depth.name,
            {name: row["removed_tokens"] for name, row in snapshot.summary.stats["session"]["modes"].items()},
            snapshot.summary.tokens_per_char,
        )

    def show(self, data: Switches) -> None:
        super().show(data)
        self.depth.chosen = data.depth
        count = line((say("on {n}/{all}", n=sum(mode["on"] for mode in data.modes.values()), all=len(MODES)), "bold"))
        self.bar.show(lambda width: apart(count, line((say("savings depth"), "$muted")), width))
        self.depths.show(lines(self._depth_line(name, data) for name in DEPTHS))

    def columns(self, width: int) -> list[TableColumn[Switch]]:
        return [
            TableColumn(say("saving"), self._name_of, 17),
            TableColumn("", _state, 6),
            TableColumn(say("what it removes"), _effect, needs=90, most=64),
            TableColumn(
                say("tokens removed"),
                lambda row: amount(row.removed_tokens) if row.removed_tokens else ("·", "$muted"),
                8,
                ">",
            ),
            TableColumn("", lambda row: lambda room: meter(row.share, room, "$success"), 0 if width < 90 else 12),
        ]

    def rows(self, data: Switches) -> tuple[list[Switch], str]:
        rows, whole = [], sum(data.removed.values()) or 1
        for grade in GRADES:
            inner = [mode["name"] for mode in data.of(grade)] if grade == self.opened else []
            for name in (grade, *inner):
                removed = sum(data.removed.get(mode["name"], 0) for mode in data.of(name))
                rows.append(Switch(name, data.of(name), removed, removed / whole))
        return rows, ""

    def key(self, row: Switch) -> str:
        return row.name

    def details(self, row: Switch, width: int) -> Content:
        is_roomy = self.screen.has_class("-wide")
        if row.name in GRADES and not is_roomy:
            return line((f"{say(row.name)}: {say(_GRADES[row.name])}", "$muted"))
        told = []
        for mode in row.modes:
            cannot = (say("cannot act"), retell(mode["cannot"] or ""), "$warning")
            about = facts([cannot, (say("removes"), say(mode["removes"]), ""), (say("to undo"), say(mode["undo"]), "")])
            told += [line((mode["name"], "$primary bold")), about, line()] if is_roomy else [about]
        return lines(told)

    def chosen(self, row: Switch) -> None:
        if row.name not in GRADES:
            self.action_switch()
        elif self.data:
            self.opened = "" if row.name == self.opened else row.name
            self.show(self.data)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        """A switch takes one click. The table itself takes a second click on a mode's row for Enter."""
        at = event.style.meta
        if at.get("column") == _SWITCH_COLUMN and at["row"] >= 0 and not at.get("out_of_bounds"):
            self.table.suppress_click()
            self.table.move_cursor(row=at["row"])
            self.action_switch()

    def on_choice_row_picked(self, picked: ChoiceRow.Picked) -> None:
        self.post_message(VerbAsked(lambda scope: savings.depth(scope, picked.name)))

    def action_switch(self) -> None:
        if row := self.table.current:

            def flip(scope: Scope) -> Answer:  # by the store and not the screen, which quick presses outrun
                on = scope.choices().modes
                return savings.modes(scope, row.name, not all(on[mode["name"]] for mode in row.modes))

            self.post_message(VerbAsked(flip))

    def action_depth(self) -> None:
        following = dict(zip(DEPTHS, [*DEPTHS][1:] + [*DEPTHS][:1], strict=True))
        self.post_message(VerbAsked(lambda scope: savings.depth(scope, following[scope.choices().depth.name])))

    def _name_of(self, row: Switch) -> Cell:
        if row.name in GRADES:
            return f"{'▾' if row.name == self.opened else '▸'} {say(row.name)}", "bold"
        return (f"! {row.name}", "$warning") if row.modes[0]["cannot"] else f"  {row.name}"

    def _depth_line(self, name: str, data: Switches) -> Content:
        depth, is_chosen = DEPTHS[name], name == data.depth
        tokens = round((self.app.look.config.budget or depth.budget_chars) * data.tokens_per_char, -2)
        words = say(
            "cuts logs of over about {n} tokens; newest steps kept whole: {steps}",
            n=amount(tokens),
            steps=depth.kept_steps,
        )
        title = line((f"{'●' if is_chosen else '○'} {say(name)}", "$primary bold" if is_chosen else "$muted"))
        return line(fit(title, 12), (words, "" if is_chosen else "$muted"))


def _state(row: Switch) -> Cell:
    on = sum(mode["on"] for mode in row.modes)
    sign, style = ("●", "$success") if on == len(row.modes) else ("◐", "$warning") if on else ("○", "$muted")
    words = f"{on}/{len(row.modes)}" if row.name in GRADES else say("on") if on else say("off")
    return f"{sign} {words}", style


def _effect(row: Switch) -> Cell:
    if row.name in GRADES:
        return say(_GRADES[row.name]), "$muted"
    cannot = row.modes[0]["cannot"]
    return (f"! {retell(cannot)}", "$warning") if cannot else (say(row.modes[0]["removes"]), "$muted")
