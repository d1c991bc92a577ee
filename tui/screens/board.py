"""The main screen's parts, and how they are kept fresh."""

import asyncio
import importlib
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from textual import events, work
from textual.app import ComposeResult
from textual.binding import ActiveBinding
from textual.containers import Container
from textual.content import Content
from textual.message import Message
from textual.reactive import var
from textual.screen import Screen
from textual.widgets import TabbedContent, TabPane, Tabs

from dopt.core.base.errors import DoptError
from dopt.core.store.database import StoreError
from dopt.core.verbs.scope import Answer, Scope
from dopt.core.views.following import follow
from dopt.core.views.snapshot import Snapshot, snapshot
from dopt.tui.actions import ACTIONS, TABS
from dopt.tui.alerts import alert_text
from dopt.tui.base_app import BaseApp
from dopt.tui.feed import Target
from dopt.tui.panes.pane import Pane
from dopt.tui.text import line
from dopt.tui.widgets.agents import Agents
from dopt.tui.widgets.controls import Controls
from dopt.tui.widgets.footer import SteadyFooter, for_footer
from dopt.tui.widgets.status import LastAction, StatusPane
from dopt.tui.widgets.top_bar import Banner, TopBar
from dopt.tui.words import retell, say

MAX_PROBLEM_CHARS = 1000
FIRST_READ_S = 0.25


@dataclass
class Fetched(Message):
    pane: Pane[Any]
    target: Target
    scope: Scope | None = None
    snapshot: Snapshot | None = None
    data: Any = None
    error: str = ""
    gone: bool = False  # the target is no more


class Board(Screen[None]):
    """What is shown. `Dashboard` adds what can be done."""

    app: BaseApp
    AUTO_FOCUS = ""
    snapshot: var[Snapshot | None] = var(None, always_update=True)
    answer: var[Answer | None] = var(None, always_update=True)

    def __init__(self) -> None:
        super().__init__(id="dashboard")
        self.error, self.tab = "", TABS[0]
        self.writes = 0  # under way

    @property
    def problems(self) -> list[str]:
        """In the user's language. What is broken comes before the alerts."""
        reported = self.snapshot.summary.notices if self.snapshot else list(self.app.look.config.problems)
        broken = [retell(each[:MAX_PROBLEM_CHARS]) for each in (self.error, *self.app.look.problems, *reported) if each]
        return broken + [alert_text(each) for each in (self.snapshot.account.alerts if self.snapshot else [])]

    @property
    def active_bindings(self) -> dict[str, ActiveBinding]:
        return for_footer(self, super().active_bindings)

    def compose(self) -> ComposeResult:
        self.add_class(*self.app.size_classes(), update=False)
        self.banner, self.agents, self.controls, self.last = Banner(), Agents(), Controls(), LastAction()
        self.pane = _new_pane(self.tab)
        self._panes = {self.tab: self.pane}
        yield TopBar().data_bind(Board.snapshot)
        yield self.banner
        yield self.agents.data_bind(Board.snapshot)
        yield self.controls.data_bind(Board.snapshot)
        with TabbedContent(initial=self.tab) as self.tabs:
            for name in TABS:
                with TabPane(self._tab_label(name), id=name):
                    if name == self.tab:
                        yield self.pane
        with Container(id="reports"):
            yield StatusPane().data_bind(Board.snapshot)
            yield self.last.data_bind(Board.answer)
        yield SteadyFooter()

    async def on_mount(self) -> None:
        """An empty frame takes longer to draw than the figures take to read, so it waits for them a moment."""
        with suppress(TimeoutError):
            if fetched := await asyncio.wait_for(self._fetch(), FIRST_READ_S):
                self.on_fetched(fetched)
        self.call_after_refresh(self._keep_fresh)

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        event.refresh_styles = False  # a new look composes the screen anew, and nothing else changes its styles

    def on_resize(self) -> None:
        self.refresh_bindings()  # the footer has room for others now

    async def on_look_changed(self) -> None:
        await self.recompose()
        self._settle()
        self.app.feed.want()

    async def on_tabbed_content_tab_activated(self) -> None:
        if self.tabs.active and self.tabs.active != self.tab:
            await self.action_tab(self.tabs.active)

    async def action_tab(self, name: str) -> None:
        """A tab is built when it is first opened."""
        if name != self.tab and self.is_attached:  # a key may come as the app is closing
            self.tab, is_new = name, name not in self._panes
            pane = self._panes[name] = self._panes.get(name) or _new_pane(name)
            with self.app.batch_update():
                self.set_focus(None)  # else the focus would open its tab again
                self.tabs.active = name
                if is_new:
                    await self.tabs.get_pane(name).mount(pane)
            self.pane = pane
            self.app.feed.want()
        self.pane.enter()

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
        self.error, had_table = fetched.error, self.agents.display
        if fetched.snapshot:
            feed.shown, self.snapshot = fetched.scope, fetched.snapshot
        if fetched.data is not None and fetched.pane.is_attached:
            fetched.pane.data = fetched.data
        self.banner.tell(self.problems, self.snapshot)
        if had_table != self.agents.display:
            self.refresh_bindings()

    def _keep_fresh(self) -> None:
        async def refresh() -> None:
            if fetched := await self._fetch():
                self.post_message(fetched)

        self._settle()
        self.run_worker(self.app.feed.run(refresh), group="feed")
        if not self.app.demo:
            self.run_worker(self.app.feed.watch_logs(), group="logs")

    def _settle(self) -> None:
        self.tabs.query_one(Tabs).can_focus = False  # the arrows turn the tabs from anywhere
        if self.focused is None:
            self.pane.enter()

    def _tab_label(self, name: str) -> Content:
        """With its key underlined, or before it."""
        label, key = say(ACTIONS[name].label), self.app.key(name)
        if len(key) == 1 and (at := label.lower().find(key)) >= 0:
            return line(label[:at], (label[at], "underline"), label[at + 1 :])
        return line((key, "underline"), f" {label}")

    def _start_over(self, why: str) -> None:
        self.answer = Answer(why, is_error=True)
        self.app.feed.select(Target())

    async def _fetch(self) -> Fetched | None:
        feed = self.app.feed
        await self.app.check_look()
        fetched = Fetched(self.pane, feed.target)
        if fetched.target.kind == "log":
            if fetched.target.log not in feed.outside.replays:
                self.answer = Answer(say("Replaying its log…"))
            if feed.outside.due(fetched.target.log) and not any(each.group == "replay" for each in self.workers):
                self._replay(fetched.target)
            if fetched.target.log not in feed.outside.replays:
                return None
        await feed.read(lambda: self._read(fetched))
        return fetched

    @work(group="replay")
    async def _replay(self, target: Target) -> None:
        await self.app.feed.replay(target.log)

    def _read(self, fetched: Fetched) -> None:
        feed, pane, target = self.app.feed, fetched.pane, fetched.target
        try:
            scope = fetched.scope = feed.scope(target)
            fetched.snapshot = snapshot(feed.store, scope, feed.outside, target.log if target.kind == "log" else None)
            if target.kind == "log" and not pane.OF_SESSION:
                scope = follow(feed.store, feed.config, feed.folder)
            fetched.data = pane.read(scope, fetched.snapshot)
        except StoreError as error:
            fetched.error = str(error)
            feed.store.close()  # so that a repaired store is opened again
        except DoptError as error:
            fetched.error, fetched.gone = str(error), not fetched.snapshot and target != Target()
        except Exception as error:  # one damaged record must not close a dashboard that is left open all day
            fetched.error = f"dopt failed to read its data: {error!r}"


def _new_pane(name: str) -> Pane[Any]:
    kind = getattr(importlib.import_module(f"dopt.tui.panes.{name}"), name.title().replace("_", "") + "Pane")
    pane: Pane[Any] = kind()
    return pane
