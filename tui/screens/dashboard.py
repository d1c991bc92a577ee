"""What the main screen does for each key: it hands the user's wish to a verb, or opens something."""

from collections.abc import Awaitable, Callable
from functools import partial

from textual import work

from dopt.core.base.display import inert
from dopt.core.verbs import savings, tiers
from dopt.core.verbs.scope import Answer, Scope
from dopt.core.views.results import pair
from dopt.tui.actions import ACTIONS, EVERYWHERE, TABS, bindings
from dopt.tui.feed import Target
from dopt.tui.panes.pane import ListPane, ResultChosen, VerbAsked
from dopt.tui.screens.board import Board
from dopt.tui.text import dotted, paragraph
from dopt.tui.widgets.controls import Threshold
from dopt.tui.widgets.dialogs import Confirming, Reading
from dopt.tui.widgets.status import claim_counts
from dopt.tui.words import retell, say

Verb = Callable[[Scope], Answer]
_ON_A_ROW = ("reset_shell", "hide_tool", "remove_tool", "forget", "switch")


class Dashboard(Board):
    BINDINGS = [*bindings(*EVERYWHERE), ("escape", "back")]  # noqa: RUF012 - as Textual declares it

    def act(self, verb: Verb, *, in_full: str = "") -> None:
        """`in_full`: the heading under which an answer of several lines is opened."""
        if self.app.feed.target.kind == "log":
            self.answer = Answer(say("Read-only: this agent runs without dopt."), is_error=True)
            return
        self.writes += 1
        self._await_answer(self.app.feed.write(verb), in_full)

    def on_verb_asked(self, asked: VerbAsked) -> None:
        if asked.question and self.app.feed.target.kind != "log":
            self.app.push_screen(Confirming(asked.question), lambda yes: self.act(asked.verb) if yes else None)
        else:
            self.act(asked.verb)

    def on_result_chosen(self, chosen: ResultChosen) -> None:
        from dopt.tui.screens.viewer import Viewer

        if (scope := self.app.feed.shown) and self.snapshot:
            load = partial(pair, scope.store, chosen.number, known=chosen.known)
            self.app.push_screen(Viewer(load, chosen.wanted, self.snapshot.summary))

    def on_threshold_committed(self, committed: Threshold.Committed) -> None:
        self.act(lambda scope: tiers.rearm(scope, committed.messages))
        self.app.feed.want()

    def on_threshold_left(self) -> None:
        self.pane.enter()

    async def action_perform(self, name: str) -> None:
        """Any action of the list, from any tab."""
        action = ACTIONS[name]
        if action.area in TABS and action.area != self.tab:
            await self.action_tab(action.area)
            if name in _ON_A_ROW:  # the user has yet to see the row
                return
        await self.app.run_action(action.call or name, self.pane if action.area in TABS else self)

    def action_command(self, line: str) -> None:
        """As typed after `dopt`."""
        from dopt.core.verbs.line import run_line

        self.act(lambda scope: run_line(scope, line), in_full=f"dopt {line}")

    def action_tier(self, number: int) -> None:
        self.act(lambda scope: tiers.level(scope, number))

    def action_rearm(self) -> None:
        self.act(tiers.rearm)

    def action_age(self) -> None:
        self.act(savings.age)

    def action_agent(self, way: int) -> None:
        self.agents.table.select_next(way)

    def action_threshold(self) -> None:
        self.remove_class("-zoomed")
        self.set_focus(self.controls.threshold)

    def action_tiers(self) -> None:
        from dopt.tui.screens.help import tier_page

        if self.snapshot:
            summary = self.snapshot.summary
            self.answer = Answer(
                say("tokens a step: {costs}", costs=" / ".join(str(row["tokens"]) for row in summary.levels))
            )
            self.app.push_screen(Reading(say("Reasoning tiers"), *tier_page(summary.levels, summary.status["level"])))

    async def action_tools(self) -> None:
        """The verb's answer, and the tab that has the rest."""
        await self.action_tab("tools")
        if self.snapshot:
            names = ", ".join(self.snapshot.summary.status["custom_tools"]) or say("none")
            self.answer = Answer(say("custom tools: {names}", names=names))

    async def action_ledger(self) -> None:
        await self.action_tab("ledger")
        if self.snapshot:
            self.answer = Answer(dotted(*claim_counts(self.snapshot.summary.status["ledger"])).plain)

    async def action_turn(self, way: int) -> None:
        await self.action_tab(TABS[(TABS.index(self.tab) + way) % len(TABS)])

    def action_zoom(self) -> None:
        self.toggle_class("-zoomed")
        self.pane.enter()

    def action_back(self) -> None:
        if isinstance(self.pane, ListPane) and self.pane.search.value:
            self.pane.search.value = ""
        elif self.pane.has_focus_within:
            self.remove_class("-zoomed")
        self.pane.enter()

    def action_last_action(self, heading: str = "") -> None:
        from dopt.tui.screens.viewer import Paging

        if answer := self.answer:
            self.app.push_screen(
                Paging(heading or say("Last action"), answer.text if answer.exact else retell(answer.text))
            )

    def action_problems(self) -> None:
        text = "\n\n".join(self.problems) or say("Everything works.")
        self.app.push_screen(Reading(say("Alerts"), paragraph(text)))

    def action_help(self) -> None:
        from dopt.tui.screens.help import PARTS, help_page

        part = PARTS.get((self.focused and self.focused.id) or "")
        title, text = part or (ACTIONS[self.tab].label, self.pane.HELP)
        texts = [text, PARTS["agent-table"][1]] if self.tab == TABS[0] and self.agents.display and not part else [text]
        self.app.push_screen(Reading(say(title), *help_page(texts, "" if part else self.tab, self.app.look.keys)))

    async def action_sessions(self) -> None:
        from dopt.tui.screens.switcher import Switcher

        def switch(target: Target | None) -> None:
            if target:
                self.app.feed.select(target)

        await self.app.push_screen(switcher := Switcher(), switch)
        switcher.set_focus(switcher.input)  # before the next key is routed, so that none typed ahead is lost

    async def action_palette(self) -> None:
        from dopt.tui.screens.palette import DoptPalette

        await self.app.push_screen(palette := DoptPalette())
        palette.set_focus(palette.query_one("Input"))

    @work(group="verbs")
    async def _await_answer(self, coming: Awaitable[Answer], in_full: str) -> None:
        try:
            answer = await coming
        finally:
            self.writes -= 1
        self.app.feed.want()
        self.answer = answer
        text, (width, height) = retell(answer.text), self.last.size
        is_cut = (
            self.has_class("-zoomed") or sum(len(each) // max(width - 8, 1) + 1 for each in text.split("\n")) > height
        )
        if in_full and is_cut and ("\n" in text or answer.exact):
            self.action_last_action(in_full)
        elif answer.is_error and is_cut:
            self.notify(inert(text[:600]), severity="error", markup=False)
