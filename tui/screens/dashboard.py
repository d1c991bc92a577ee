"""What the main screen does for each key: it hands the user's wish to a verb, or opens something."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from dopt.core.base.display import inert
from dopt.core.verbs import records, savings, tiers
from dopt.core.verbs.scope import Answer, Scope
from dopt.tui.actions import ACTIONS, EVERYWHERE, TABS, bindings
from dopt.tui.lines import wrap
from dopt.tui.panes.pane import Asked, ListPane
from dopt.tui.screens.board import Board
from dopt.tui.screens.help import PARTS, help_page, tier_page
from dopt.tui.widgets.controls import Threshold
from dopt.tui.widgets.dialogs import Confirming, Reading
from dopt.tui.words import retell, say

if TYPE_CHECKING:
    from dopt.core.views.results import ResultComparison
    from dopt.tui.screens.palette import PaletteCommand
    from dopt.tui.screens.switcher import SessionChoice

Verb = Callable[[Scope], Answer]


class Dashboard(Board):
    BINDINGS = [*bindings(*EVERYWHERE), ("escape", "back")]  # noqa: RUF012 - as Textual declares it

    async def perform(self, name: str) -> None:
        """For a click or the palette: an action of the list, or one of the open tab or of this screen."""
        if action := ACTIONS.get(name):
            if action.area in TABS and action.area != self.tab:
                await self.action_tab(action.area)
                if action.id in ("reset_shell", "hide_tool", "remove_tool", "forget", "switch"):
                    return  # these act on a row, which the user has yet to see
            name = action.call or action.id
        await self.app.run_action(name, self.pane if hasattr(self.pane, f"action_{name.partition('(')[0]}") else self)

    def act(self, verb: Verb, *, in_full: str = "") -> None:
        """`in_full`: the heading under which an answer of several lines is opened."""
        if self.app.feed.target.kind == "log":
            self.last.tell(Answer(say("Read-only: this agent runs without dopt."), is_error=True))
            return
        self.writes += 1
        self.run_worker(self._answered(self.app.feed.write(verb, self.scope), in_full), group="verbs")

    def on_asked(self, asked: Asked) -> None:
        if asked.question and self.app.feed.target.kind != "log":
            self.app.push_screen(Confirming(asked.question), lambda yes: self.act(asked.verb) if yes else None)
        else:
            self.act(asked.verb)

    def on_threshold_committed(self, committed: Threshold.Committed) -> None:
        self.act(lambda scope: tiers.rearm(scope, committed.messages))
        self.app.feed.want()

    def on_threshold_left(self) -> None:
        self.pane.enter()

    def action_tier(self, number: int) -> None:
        self.act(lambda scope: tiers.level(scope, number))

    def action_rearm(self) -> None:
        self.act(tiers.rearm)

    def action_age(self) -> None:
        self.act(savings.age)

    def action_threshold(self) -> None:
        self.remove_class("-zoomed")
        self.set_focus(self.controls.threshold)

    def action_tiers(self) -> None:
        if summary := self.summary:
            costs = " / ".join(str(row["tokens"]) for row in summary.levels)
            self.last.tell(Answer(say("tokens a step: {costs}", costs=costs)))
            self.app.push_screen(
                Reading("Tiers", lambda width, _: tier_page(summary.levels, summary.status["level"], width))
            )

    async def action_tools(self) -> None:
        """The verb's answer, and the tab that has the rest."""
        await self.action_tab("tools")
        if self.summary:
            names = ", ".join(self.summary.status["custom_tools"]) or say("none")
            self.last.tell(Answer(say("custom tools: {names}", names=names)))

    async def action_ledger(self) -> None:
        await self.action_tab("ledger")
        if self.app.feed.target.kind != "log":
            self.act(
                lambda scope: Answer(
                    records.ledger(scope).text.rpartition("\n")[2].removesuffix(" (! is load-bearing)")
                )
            )

    async def action_turn(self, way: int) -> None:
        await self.action_tab(TABS[(TABS.index(self.tab) + way) % len(TABS)])

    def action_choose(self) -> None:
        if isinstance(self.pane, ListPane):
            self.pane.table.action_choose()

    def action_zoom(self) -> None:
        self.toggle_class("-zoomed")
        self.pane.enter()

    def action_back(self) -> None:
        if isinstance(self.pane, ListPane) and self.pane.search.value:
            self.pane.search.value = ""
        elif self.pane.has_focus_within:
            self.remove_class("-zoomed")
        self.pane.enter()

    def action_open(self, number: int, *wanted: str, known: "ResultComparison | None" = None) -> None:
        from dopt.core.views.results import pair
        from dopt.tui.screens.viewer import Viewer

        if scope := self.scope:
            self.app.push_screen(Viewer(partial(pair, scope.store, number, known=known), wanted))

    def action_last_action(self, heading: str = "") -> None:
        from dopt.tui.screens.viewer import Paging

        if answer := self.last.answer:
            self.app.push_screen(
                Paging(heading or say("Last action"), answer.text if answer.exact else retell(answer.text))
            )

    def action_problems(self) -> None:
        text = "\n\n".join(map(retell, self.problems)) or say("Everything works.")
        self.app.push_screen(Reading("Problems", lambda width, _: wrap(text, width)))

    def action_help(self) -> None:
        part = PARTS.get((self.focused and self.focused.id) or "")
        title, text = part or (ACTIONS[self.tab].label, self.pane.HELP)
        keys = self.app.look.keys
        self.app.push_screen(Reading(title, lambda width, _: help_page(text, "" if part else self.tab, keys, width)))

    async def action_sessions(self) -> None:
        from dopt.tui.screens.switcher import Switcher

        await Switcher().open(self.app, self._switch)

    async def action_palette(self) -> None:
        from dopt.tui.screens.palette import CommandPalette

        await CommandPalette().open(self.app, self._command)

    def _switch(self, entry: "SessionChoice | None") -> None:
        if entry:
            self.run_worker(self.switch_to(entry.target), group="switch", exclusive=True)

    async def _command(self, command: "PaletteCommand | None") -> None:
        from dopt.core.verbs.line import run_line

        if command is None:
            return
        if command.kind == "action":
            await self.perform(command.value)
        elif command.kind == "line":
            self.act(lambda scope: run_line(scope, command.value), in_full=f"dopt {command.value}")
        else:
            self.app.pick(command.kind, command.value)

    async def _answered(self, coming: Awaitable[Answer], in_full: str) -> None:
        try:
            answer = await coming
        finally:
            self.writes -= 1
        self.app.feed.want()
        self.last.tell(answer)
        hidden = self.has_class("-zoomed") or self.last.length > self.last.size.height
        if in_full and hidden and ("\n" in answer.text or answer.exact):
            self.action_last_action(in_full)
        elif answer.is_error and hidden:
            self.notify(inert(retell(answer.text[:600])), severity="error", markup=False)
