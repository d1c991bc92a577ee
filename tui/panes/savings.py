"""The savings' switches in three grades, one open at a time, and the depth."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from textual.widget import Widget

from dopt.core.base.display import amount
from dopt.core.config.modes import DEPTHS, GRADES, MODES
from dopt.core.verbs import savings
from dopt.core.verbs.scope import Answer, Scope
from dopt.core.views.summary import SessionSummary
from dopt.tui.actions import bindings
from dopt.tui.lines import Line, apart, facts, fit, meter, restyled, wrap
from dopt.tui.panes.pane import Asked, ListPane
from dopt.tui.widgets.canvas import Canvas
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
    depth: str
    removed: dict[str, int]  # tokens in this session, by mode

    def of(self, name: str) -> list[dict[str, Any]]:
        """A mode, or those of a grade."""
        return [mode for mode in self.modes.values() if name in (mode["name"], mode["grade"])]


class SavingsPane(ListPane[Switches, str]):
    HELP = (
        "Each switch acts from the next step, in every session, and is remembered. A grade's switch turns all its "
        "modes on or off. A deeper depth gives logs a smaller budget and ages history sooner: it saves more, and sends "
        "the agent back for missing text more often."
    )
    ENTER = "Open"
    BINDINGS = bindings("savings")
    COLUMNS = (Column("", 17), Column("", 6), Column("", needs=100, most=52), Column("", 10, ">"), Column(""))
    opened = GRADES[-1]

    def __init__(self, **widget: Any) -> None:
        super().__init__(**widget)
        self.depths = Canvas(self._depths, title="Depth", id="depths", classes="box")
        self.shares = Canvas(self._shares, title="Tokens removed in this session, est.", id="shares", classes="box")

    def under(self) -> list[Widget]:
        return [self.depths, self.shares]

    def show(self, data: Switches) -> None:
        super().show(data)
        self.depths.redraw()
        self.shares.redraw()

    def read(self, scope: Scope, summary: SessionSummary) -> Switches:
        return Switches(
            {mode["name"]: mode for mode in savings.modes(scope).data["modes"]},
            scope.choices().depth.name,
            {name: row["removed_tokens"] for name, row in summary.stats["session"]["modes"].items()},
        )

    def rows(self, data: Switches) -> tuple[list[str], str]:
        inner = [mode["name"] for mode in data.of(self.opened)]
        return [name for grade in GRADES for name in (grade, *(inner if grade == self.opened else []))], ""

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
            name, state, words = (
                (f"! {row}", "warning") if modes[0]["cannot"] else (f"  {row}", ""),
                say("on") if on else say("off"),
                (say(modes[0]["removes"]), "muted"),
            )
            words = (f"! {retell(modes[0]['cannot'])}", "warning") if modes[0]["cannot"] else words
        tokens = (say("{n} tok", n=amount(removed)), "") if removed else ("·", "muted")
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
                f"@set_depth('{name}') " + ("primary reverse" if name == data.depth else "on-surface"),
            )
            for name in DEPTHS
        ]
        count = [(f" {say('on {n}/{all}', n=on, all=len(MODES))}", "bold")]
        return apart(count, [(f"{say('depth')} ", "muted"), *depths, (" ", "")], width)

    def details(self, row: str, width: int) -> list[Line]:
        assert self.data
        roomy = self.detail.size.height > 4
        if row in GRADES and not roomy:
            return wrap(f"{say(row)}: {say(_GRADES[row])}", width, "muted")
        lines: list[Line] = []
        for mode in self.data.of(row):
            told = facts(
                [
                    (say("cannot act"), retell(mode["cannot"] or ""), "warning"),
                    (say("removes") if width > 70 or roomy else "−", say(mode["removes"]), ""),
                    (say("to undo") if width > 70 or roomy else "↺", say(mode["undo"]), ""),
                ],
                width,
            )
            lines += [[(mode["name"], "primary bold")], *told, []] if roomy else told
        return lines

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

    def _depths(self, width: int, _height: int) -> list[Line]:
        lines = []
        for depth in DEPTHS.values():
            chosen, budget = self.data and self.data.depth == depth.name, self.app.look.config.budget
            name = (f"{'●' if chosen else '○'} {say(depth.name)}", "primary bold" if chosen else "muted")
            words = say(
                "{chars} characters a log; newest steps kept: {steps}",
                chars=budget or depth.budget_chars,
                steps=depth.kept_steps,
            )
            lines.append(
                restyled([*fit([name], 12), (words, "" if chosen else "muted")], f"@set_depth('{depth.name}')")
            )
        return lines

    def _shares(self, width: int, _height: int) -> list[Line]:
        removed = self.data.removed if self.data else {}
        most = max(removed.values(), default=0) or 1
        return [
            [*fit([(name, "")], 16), *meter(tokens / most, width - 24, "success"), (f"{amount(tokens):>8}", "bold")]
            for name, tokens in removed.items()
        ] or [[(say("none"), "muted")]]
