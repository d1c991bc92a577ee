"""What this session costs, what dopt saved, what fills the context, and what to press."""

import time
from dataclasses import dataclass
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Horizontal, VerticalGroup

from dopt.core.base.display import amount
from dopt.core.verbs.scope import Scope
from dopt.core.views import overview
from dopt.core.views.advice import Advice, advice
from dopt.core.views.checks import SessionChecks, checks
from dopt.core.views.snapshot import Snapshot
from dopt.tui.figures import call_summary
from dopt.tui.panes.bill import bill
from dopt.tui.panes.cards import HEADLINES, Card
from dopt.tui.panes.checks import gauges, harm_line, miss_bars
from dopt.tui.panes.context import ContextPlot, fill_bars
from dopt.tui.panes.pane import Pane, ResultChosen
from dopt.tui.panes.welcome import welcome
from dopt.tui.text import line, lines
from dopt.tui.widgets.buttons import FlatButton
from dopt.tui.widgets.labels import LiveLabel
from dopt.tui.widgets.status import Scroller
from dopt.tui.widgets.table import KeyedTable, TableColumn
from dopt.tui.words import phrase, say

_TIPS = {
    "unverified": ("ledger", phrase("See the claims that the agent has not checked: {n}")),
    "modes_off": ("savings", phrase("See the savings that are switched off: {n}")),
    "defer": ("savings", phrase("Switch on defer: unused tools take {n} tokens in every step")),
    "cold": ("age", phrase("Shorten old results now: it is free, as the cache has expired")),
    "bulky": ("age", phrase("Shorten {n} tokens of old results now, for one cache rewrite")),
    "tier": ("tier_2", phrase("Have the agent check its work, at tier 2")),
}


@dataclass(frozen=True)
class Seen:
    snapshot: Snapshot
    context: overview.ContextUsage | None  # None: no step yet
    advice: list[Advice]
    checks: SessionChecks | None = None


class OverviewPane(Pane[Seen]):
    HELP = phrase(
        "A step is one request to the model. Costs come from the usage that the host reports, at list prices. The "
        "saving is an estimate: it compares the whole bill with what the host alone would have paid, after dopt's own "
        "text, recoveries and cache rewrites, so it can be negative. In the plot the solid area was sent, and the "
        "faint one was kept out. ▲ is an ageing, in which dopt shortened old results, and ✕ a cache miss. Once the "
        "provider's prompt cache has expired, the next step pays for the whole context again."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "agent(1)", phrase("Choose agent"), key_display="↑↓", priority=True),
        Binding("up", "agent(-1)", show=False, priority=True),
    ]

    def __init__(self, **widget: Any) -> None:
        super().__init__(**widget)
        self.page, self.welcome = Scroller(id="page"), LiveLabel(id="welcome")
        self.now, self.more = Container(id="now"), VerticalGroup(id="more")
        self.now.display = self.more.display = False
        self.cards = {name: Card(name) for name in HEADLINES}
        self.plot, self.tip = ContextPlot(), FlatButton(id="tip")
        self.fill = LiveLabel(title=say("Tokens in the context now"), id="fill", classes="box")
        self.limits = LiveLabel(title=say("Limits and budget"), id="limits", classes="box")
        self.losses = LiveLabel(title=say("Cache misses and harm"), id="losses", classes="box")
        self.bill = LiveLabel(title=say("Bill"), id="bill", classes="box")
        self.largest = KeyedTable(
            self._largest_columns,
            lambda row: str(row.number),
            follows=True,
            title=say("Largest results in the context"),
            id="largest",
            classes="box",
        )

    def compose(self) -> ComposeResult:
        with self.page:
            yield self.welcome
            with self.now:
                yield Horizontal(*self.cards.values(), id="cards")
                with Container(id="charts"):
                    yield self.plot
                    yield Container(self.fill, self.limits, self.losses, id="aside")
                yield self.tip
            with self.more:
                yield self.bill
                yield self.largest

    def on_mount(self) -> None:
        self._clock = self.set_interval(1, self._tick, pause=True)

    def enter(self) -> None:
        self.screen.set_focus(self.page)

    def check_action(self, action: str, _parameters: tuple[object, ...]) -> bool:
        """With one agent, or in the list of results, the arrows do as they do elsewhere."""
        return action != "agent" or (self.page.has_focus and self.screen.query_one("#agents").display)

    async def action_agent(self, way: int) -> None:
        await self.run_action(f"screen.agent({way})")

    def read(self, scope: Scope, snapshot: Snapshot) -> Seen:
        summary = snapshot.summary
        if summary.shown and (context := overview.context(scope.store, summary.shown.id)).points:
            tips = [] if summary.outside else list(advice(scope, context, summary.status["ledger"]["unverified"]))
            return Seen(snapshot, context, tips, checks(scope.store, summary.shown))
        return Seen(snapshot, None, [])

    def show(self, data: Seen) -> None:
        summary, context = data.snapshot.summary, data.context
        self.now.display = self.more.display = bool(context)
        self.welcome.display = not context
        if context is None:
            self.welcome.show(welcome(data.snapshot, self.app.key("sessions"), demo=self.app.demo))
            return
        for name, card in self.cards.items():
            card.headline = HEADLINES[name](summary, context)
        self.plot.context = context
        self.fill.show(lambda width: fill_bars(context, width))
        self.bill.show(lambda width: bill(summary, width))
        self.limits.show(lambda width: gauges(data.snapshot.account, width))
        if found := data.checks:
            self.losses.show(lambda width: lines([miss_bars(found.misses, width), line(), harm_line(found)]))
        self.largest.fill(context.largest)
        self.tip.display = bool(data.advice)
        if data.advice:
            action, words = _TIPS[data.advice[0].topic]
            self.tip.action = f"screen.perform('{action}')"
            key = (say("Press {key}:", key=self.app.key(action)), "$accent")
            self.tip.show(line(key, " ", say(words, n=amount(data.advice[0].amount))))
        if time.time() < context.cold_at:
            self._clock.resume()

    def on_data_table_row_selected(self) -> None:
        if row := self.largest.current:
            self.post_message(ResultChosen(row.number))

    def _largest_columns(self, _width: int) -> list[TableColumn[overview.LargeResult]]:
        def call(row: overview.LargeResult) -> Any:
            workspace = self.data.snapshot.summary.workspace if self.data else ""
            return lambda width: call_summary(row.tool, row.summary, workspace, width)

        return [TableColumn(say("call"), call), TableColumn(say("tokens"), lambda row: amount(row.tokens), 6, ">")]

    def _tick(self) -> None:
        if self.is_on_screen and self.data and (context := self.data.context):
            self.cards["cache"].headline = HEADLINES["cache"](self.data.snapshot.summary, context)
            if time.time() < context.cold_at:
                return
            self.app.feed.want()
        self._clock.pause()
