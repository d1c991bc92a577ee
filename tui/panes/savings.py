"""The savings' switches in three grades, one open at a time, and the depth."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from dopt.core.display import amount
from dopt.core.modes import DEPTHS, GRADES, MODES
from dopt.core.verbs import savings
from dopt.core.verbs.scope import Answer, Scope
from dopt.core.views.glance import Glance
from dopt.tui.actions import bindings
from dopt.tui.lines import Line, apart, facts, meter
from dopt.tui.panes.pane import Asked, ListPane
from dopt.tui.widgets.table import Cell, Column
from dopt.tui.words import retell, say

_GRADES = {
    "lossless": "the same content in fewer tokens",
    "folding": "repeats become a note of what they were",
    "trade-off": "text leaves the context, and can be recovered",
}


@dataclass(frozen=True)
class Switches:
    modes: dict[str, dict[str, Any]]
    depth: dict[str, Any]
    removed: dict[str, int]  # tokens in this session, by mode

    def of(self, name: str) -> list[dict[str, Any]]:
        """A mode, or those of a grade."""
        return [mode for mode in self.modes.values() if name in (mode["name"], mode["grade"])]


class Savings(ListPane[Switches, str]):
    HELP = (
        "Each switch acts from the next step, in every session, and is remembered. On a grade, the switch turns all its "
        "modes on or off. A deeper depth gives logs a smaller budget and ages history sooner: it saves more, and sends "
        "the agent back for missing text more often."
    )
    ENTER = "Open"
    BINDINGS = bindings("savings")
    COLUMNS = (
        Column("mode", 18),
        Column("", 8),
        Column("removes"),
        Column("tokens", 6, ">"),
        Column("", 16, needs=100),
    )
    opened = GRADES[-1]

    def read(self, scope: Scope, glance: Glance) -> Switches:
        return Switches(
            {mode["name"]: mode for mode in savings.modes(scope).data["modes"]},
            savings.depth(scope).data,
            {name: row["removed_tokens"] for name, row in glance.stats["session"]["modes"].items()},
        )

    def rows(self, data: Switches) -> tuple[list[str], str]:
        inner = [mode["name"] for mode in data.of(self.opened)]
        return [name for grade in GRADES for name in (grade, *inner * (grade == self.opened))], ""

    def key(self, row: str) -> str:
        return row

    def cells(self, row: str) -> Sequence[Cell]:
        assert self.data
        modes, whole = self.data.of(row), sum(self.data.removed.values()) or 1
        on, removed = sum(mode["on"] for mode in modes), sum(self.data.removed.get(mode["name"], 0) for mode in modes)
        sign, style = ("●", "success") if on == len(modes) else ("◐", "warning") if on else ("○", "muted")
        if row in GRADES:
            name = (f"{'▾' if row == self.opened else '▸'} {say(row)}", "bold")
            state, words = f"{on}/{len(modes)}", (say(_GRADES[row]), "muted")
        else:
            name, state, words = (f"  {row}", ""), say("on") if on else say("off"), (say(modes[0]["removes"]), "muted")
            words = (f"! {retell(modes[0]['cannot'])}", "warning") if modes[0]["cannot"] else words
        tokens = (amount(removed), "") if removed else ("·", "muted")
        return (
            name,
            (f"{sign} {state}", f"{style} @switch"),
            words,
            tokens,
            lambda n: meter(removed / whole, n, "success"),
        )

    def summary(self, data: Switches, width: int) -> Line:
        on = sum(mode["on"] for mode in data.modes.values())
        depths = [
            (
                f" {say(name)} ",
                f"@set_depth('{name}') " + ("primary reverse" if name == data.depth["depth"] else "on-surface"),
            )
            for name in DEPTHS
        ]
        count = [(f" {say('on {n}/{all}', n=on, all=len(MODES))}", "bold")]
        return apart(count, [(f"{say('depth')} ", "muted"), *depths, (" ", "")], width)

    def details(self, row: str, width: int) -> list[Line]:
        assert self.data
        lines: list[Line] = []
        for mode in self.data.of(row):
            lines += [[(mode["name"], "bold")]] * (row in GRADES or self.detail.size.height > 4)
            cannot = (say("cannot act"), retell(mode["cannot"] or ""), "warning")
            lines += facts(
                [cannot, (say("removes"), say(mode["removes"]), ""), (say("to undo"), say(mode["undo"]), "")], width
            )
            lines += [[]] * (self.detail.size.height > 4)
        depth = self.data.depth
        words = say(
            "logs get {chars} characters, and the newest {steps} steps never age",
            chars=depth["budget_chars"],
            steps=depth["kept_steps"],
        )
        return lines + facts([(say("depth"), words, "")], width) * (self.detail.size.height > 4)

    def chosen(self, row: str) -> None:
        if row not in GRADES:
            self.action_switch()
        elif self.data:
            self.opened = "" if row == self.opened else row
            self.show(self.data)

    def action_switch(self) -> None:
        if name := self.table.current:

            def flip(scope: Scope) -> Answer:  # by the store and not the screen, which quick presses outrun
                on = scope.choices().modes
                return savings.modes(
                    scope, name, not all(on[m.name] for m in MODES.values() if name in (m.name, m.grade))
                )

            self.post_message(Asked(flip))

    def action_depth(self) -> None:
        following = dict(zip(DEPTHS, [*DEPTHS][1:] + [*DEPTHS][:1], strict=True))
        self.post_message(Asked(lambda scope: savings.depth(scope, following[scope.choices().depth.name])))

    def action_set_depth(self, name: str) -> None:
        self.post_message(Asked(lambda scope: savings.depth(scope, name)))
