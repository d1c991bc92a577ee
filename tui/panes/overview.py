"""What this session costs, what dopt saved, what fills the context, and what to press."""

import time
from dataclasses import dataclass
from functools import partial
from typing import Any

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical, VerticalScroll

from dopt.core.verbs.scope import Scope
from dopt.core.views import overview
from dopt.core.views.advice import Advice, advice
from dopt.core.views.summary import SessionSummary
from dopt.tui.lines import Line
from dopt.tui.panes import cards, figures
from dopt.tui.panes.pane import Pane
from dopt.tui.panes.welcome import welcome
from dopt.tui.widgets.canvas import Canvas, Sheet

LOGS_EVERY_S = 60


@dataclass(frozen=True)
class Seen:
    summary: SessionSummary
    context: overview.ContextUsage | None  # None: no step yet
    advice: list[Advice]
    logs: int = 0  # of agents without dopt


class OverviewPane(Pane[Seen]):
    HELP = (
        "The bill comes from the usage that the host reports. The net saving is an estimate: it compares the whole "
        "bill with what the host alone would have sent, after dopt's own text, recoveries and cache rewrites, so it "
        "can be negative. In the plot the solid area was sent, the faint one was kept out, and ▲ is an ageing. Head is "
        "the system prompt and tools; prose is messages and reasoning. Once the cache is cold, the next step pays for "
        "the whole context again."
    )

    def __init__(self, **widget: Any) -> None:
        super().__init__(**widget)
        self.data: Seen | None = None
        self._logs = (0, -LOGS_EVERY_S - 1.0)  # how many, and when they were counted

    def compose(self) -> ComposeResult:
        yield Sheet(id="welcome")
        with VerticalScroll(id="figures"):
            with Vertical(id="context-column"):
                with Horizontal(id="cards"):
                    for name, title in cards.TITLES.items():
                        yield Canvas(title=title, id=name, classes="card")
                yield Canvas(title="Context per step · tokens", id="plot", classes="box")
                with Horizontal(id="under"):
                    yield Canvas(title="What fills the context", id="fill", classes="box")
                    yield Canvas(title="What to press", id="advice", classes="box")
            with Vertical(id="side"):
                yield Canvas(title="Bill", id="bill", classes="box")
                yield Canvas(title="Largest in context · characters", id="largest", classes="box")

    def on_mount(self) -> None:
        self._canvases = {canvas.id or "": canvas for canvas in self.query(Canvas)}
        self._clock = self.set_interval(1, self._tick, pause=True)

    def enter(self) -> None:
        self.screen.set_focus(self.query_one("#figures" if self.has_class("-filled") else "#welcome"))

    def read(self, scope: Scope, summary: SessionSummary) -> Seen:
        if summary.shown and (context := overview.context(scope.store, summary.shown.id)).points:
            tips = [] if summary.outside else list(advice(scope, context, summary.status["ledger"]["unverified"]))
            return Seen(summary, context, tips)
        if not (summary.shown or self.app.demo) and time.monotonic() - self._logs[1] > LOGS_EVERY_S and self.data:
            self._logs = (len(self.app.feed.outside.logs(scope.store)), time.monotonic())
        return Seen(summary, None, [], self._logs[0])

    def show(self, data: Seen) -> None:
        first, self.data, summary, context = self.data is None, data, data.summary, data.context
        if self.has_class("-filled") != bool(context):
            self.set_class(bool(context), "-filled")
            if self.has_focus_within:
                self.enter()
        canvases, key = self._canvases, self.app.key
        if context is None:
            canvases["welcome"].show(lambda *size: welcome(summary, data.logs, key, *size, demo=self.app.demo))
            if first:  # the hosts' logs are looked for only after the first paint
                self.app.feed.want(now=False)
            return
        for name in cards.TITLES:
            canvases[name].show(partial(cards.card, name, summary, context))
        canvases["plot"].show(lambda *size: figures.growth(context, summary, *size, shaded=not self.app.ink.blends))
        canvases["fill"].show(lambda *size: figures.fill(context, *size, shaded=not self.app.ink.blends))
        canvases["advice"].show(self._advice)
        canvases["bill"].show(lambda width, _: figures.bill(summary, width))
        canvases["largest"].show(lambda width, _: figures.largest(context, width))
        if time.time() < context.cold_at:
            self._clock.resume()

    def _advice(self, width: int, height: int) -> list[Line]:
        return figures.tips(self.data.advice if self.data else [], self.app.key, width, height)

    def _tick(self) -> None:
        if self.display and self.data and self.data.context:
            self._canvases["cache"].redraw()
            if time.time() < self.data.context.cold_at:
                return
            self.app.feed.want()
        self._clock.pause()
