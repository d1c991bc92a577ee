"""The main screen's parts, and how they are kept fresh."""

import asyncio
import importlib
from dataclasses import dataclass
from typing import Any

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Input

from dopt.core.base.errors import DoptError
from dopt.core.store.database import StoreError
from dopt.core.verbs.scope import Answer, Scope
from dopt.core.views.following import follow
from dopt.core.views.summary import SessionSummary, summarise
from dopt.tui.actions import ACTIONS, TABS
from dopt.tui.base_app import BaseApp
from dopt.tui.feed import Target
from dopt.tui.lines import Line, apart, fit, restyled, wrap
from dopt.tui.panes.overview import OverviewPane
from dopt.tui.panes.pane import Pane
from dopt.tui.screens.shape import shape
from dopt.tui.widgets import bars
from dopt.tui.widgets.canvas import Canvas, Sheet
from dopt.tui.widgets.controls import Controls
from dopt.tui.widgets.status import LastAction, status_lines
from dopt.tui.words import retell, say

MAX_PROBLEM_CHARS = 1000


@dataclass
class Fetched(Message):
    pane: Pane[Any]
    target: Target
    scope: Scope | None = None
    summary: SessionSummary | None = None
    data: Any = None
    error: str = ""
    gone: bool = False  # the target is no more


class Board(Screen[None]):
    """What is shown. `Dashboard` adds what can be done."""

    app: BaseApp
    AUTO_FOCUS = None

    def __init__(self) -> None:
        super().__init__(id="dashboard")
        self.scope: Scope | None = None
        self.summary: SessionSummary | None = None
        self.error = ""
        self.writes = 0  # under way
        self.pane: Pane[Any] = OverviewPane(id="overview")
        self.controls, self.last = Controls(id="controls"), LastAction()
        self.header, self.banner = Canvas(self._header, classes="line"), Canvas(self._banner, id="banner")
        self.tabs = Canvas(
            lambda *size: bars.tabs(self.tab, {tab: self.app.key(tab) for tab in TABS}, *size), id="tabs"
        )
        self.status = Sheet(self._status, title="Status", id="status", classes="box")
        self.footer = Canvas(self._footer, classes="line")

    @property
    def tab(self) -> str:
        return self.pane.id or ""

    @property
    def problems(self) -> list[str]:
        reported = self.summary.status["problems"] if self.summary else list(self.app.look.config.problems)
        return [each[:MAX_PROBLEM_CHARS] for each in (self.error, *self.app.look.problems, *reported) if each]

    def compose(self) -> ComposeResult:
        yield self.header
        yield self.banner
        yield self.controls
        yield self.tabs
        yield Container(self.pane, id="panes")
        yield Container(self.status, self.last, id="reports")
        yield self.footer

    def on_resize(self, event: events.Resize) -> None:
        shape(self, event.size)

    def on_mount(self) -> None:
        shape(self, self.app.size)
        self.pane.enter()
        self.run_worker(self.app.feed.run(self._fetch), group="feed")

    async def action_tab(self, name: str) -> None:
        """A tab is built when it is first opened."""
        if name != self.tab and self.is_attached:  # a key may come as the app is closing
            last, built = self.pane, self.query(f"#panes > #{name}")
            module = importlib.import_module(f"dopt.tui.panes.{name}")
            pane = built.first(Pane) if built else getattr(module, name.title().replace("_", "") + "Pane")(id=name)
            with self.app.batch_update():
                if not built:
                    await self.query_one("#panes").mount(pane)
                self.pane, last.display, pane.display = pane, False, True
                self.tabs.redraw()
                self.footer.redraw()
            self.app.feed.want()
        self.pane.enter()

    async def switch_to(self, target: Target) -> None:
        feed = self.app.feed
        if target.kind == "log" and target.log not in feed.outside.replays:
            self.last.tell(Answer(say("Replaying its log…")))
            await self._replay(target)
        if target != feed.target:
            feed.target, self.scope = target, None
        feed.want()

    def on_fetched(self, fetched: Fetched) -> None:
        feed = self.app.feed
        if feed.was_deleted:
            feed.was_deleted = False
            self._start_over(say("The data folder was deleted, so dopt starts afresh."))
        if fetched.target != feed.target or self.writes:  # it may be from before what the user has just done
            return
        if fetched.gone:
            self._start_over(fetched.error)
            return
        self.error = fetched.error
        if fetched.summary:
            self.scope, self.summary = fetched.scope, fetched.summary
            self.controls.show(fetched.summary)
        if fetched.data is not None:
            fetched.pane.show(fetched.data)
        if self.banner.display != bool(self._banner(10, 1)):
            self.banner.display = not self.banner.display
        for part in (self.header, self.banner, self.status):
            part.redraw()

    def on_descendant_focus(self) -> None:
        self.footer.redraw()

    def _start_over(self, why: str) -> None:
        self.last.tell(Answer(why, is_error=True))
        self.app.feed.target, self.scope = Target(), None
        self.app.feed.want()

    async def _fetch(self) -> None:
        feed = self.app.feed
        await self.app.check_look()
        fetched = Fetched(self.pane, feed.target)
        replaying = any(worker.group == "replay" and not worker.is_finished for worker in self.workers)
        if fetched.target.kind == "log" and not replaying and feed.outside.due(fetched.target.log):
            self.run_worker(self._replay(fetched.target), group="replay")
        await feed.read(lambda: self._read(fetched))
        self.post_message(fetched)

    async def _replay(self, target: Target) -> None:
        await asyncio.to_thread(self.app.feed.outside.replay, target.log)
        self.app.feed.want(now=False)

    def _read(self, fetched: Fetched) -> None:
        feed, pane = self.app.feed, fetched.pane
        try:
            scope = fetched.scope = feed.scope(fetched.target)
            fetched.summary = summarise(scope, outside=scope.store is not feed.store)
            if fetched.summary.outside and not pane.OF_SESSION:
                scope = follow(feed.store, feed.config, feed.folder)
            fetched.data = pane.read(scope, fetched.summary)
        except StoreError as error:
            fetched.error = str(error)
            feed.store.close()  # so that a repaired store is opened again
        except DoptError as error:
            fetched.error, fetched.gone = str(error), not fetched.summary and fetched.target != Target()
        except Exception as error:  # one damaged record must not close a dashboard that is left open all day
            fetched.error = f"dopt failed to read its data: {error!r}"

    def _header(self, width: int, _height: int) -> list[Line]:
        return [bars.header(self.summary, width, demo=self.app.demo, pinned=self.app.feed.target.kind == "session")]

    def _banner(self, width: int, _height: int) -> list[Line]:
        if problems := self.problems:
            read = say("read all {n}", n=len(problems)) if problems[1:] else say("read")
            line = apart([(f" {retell(problems[0])}", "")], [(f"{self.app.key('problems')} {read} ", "bold")], width)
            style = "warning reverse @problems"
        elif self.summary and self.summary.outside:
            line, style = [(f" {say('Read-only: this agent runs without dopt.')}", "")], "warning on-surface @sessions"
        elif (
            self.summary
            and self.summary.shown
            and self.summary.state != "live"
            and self.app.feed.target.kind == "newest"
        ):
            line, style = (
                [(f" {say('No agent is running. Start one with: dopt run claude')}", "")],
                "warning on-surface",
            )
        else:
            return []
        return [restyled(fit(line, width), style)]

    def _status(self, width: int, _height: int) -> list[Line]:
        return (
            status_lines(self.summary, self.problems, width)
            if self.summary
            else wrap(retell(self.error) or say("Loading…"), width, "muted")
        )

    def _footer(self, width: int, _height: int) -> list[Line]:
        def hints(*names: str) -> list[bars.Hint]:
            return [(self.app.key(name), say(ACTIONS[name].label), name) for name in names]

        if isinstance(self.focused, Input):
            meaning = (
                [("", say("Rearm every N messages; empty: off"), "")] if self.focused is self.controls.threshold else []
            )
            return [bars.footer(meaning, [("↵", say("Done"), ""), ("esc", say("Cancel"), "")], width)]
        own = [("↵", say(self.pane.ENTER), "choose")] if self.pane.ENTER else []
        own += hints(*(action.id for action in ACTIONS.values() if action.area == self.tab))
        own = own[1:] + own[:1] if width < 80 and len(own) > 2 else own
        return [
            bars.footer([*own, *hints("sessions", "palette", "quit", "zoom", "age", "next_tab")], hints("help"), width)
        ]
