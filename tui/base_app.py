"""The app without its screens: the data feed, theme, language and keys that every widget may use."""

import asyncio
import os
import signal
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar

from textual import events
from textual.app import App
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.widgets import Input

from dopt.core.verbs.scope import Scope
from dopt.themes import load_theme
from dopt.tui import words
from dopt.tui.actions import NO_KEY
from dopt.tui.feed import Feed, Target
from dopt.tui.look import Look, load_look, remember, stamp
from dopt.tui.theme import textual_theme


class LookChanged(Message):
    """The theme, the language or the keys are others now."""


class BaseApp(App[None], inherit_bindings=False):
    TITLE = "dopt"
    CSS_PATH = "dopt.tcss"
    ENABLE_COMMAND_PALETTE = False  # the dashboard opens it, by a key that can be remapped
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (90, "-medium"), (150, "-wide")]  # noqa: RUF012 - as Textual declares it
    VERTICAL_BREAKPOINTS = [(0, "-short"), (40, "-tall")]  # noqa: RUF012
    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+q,ctrl+c", "quit", show=False)]

    def __init__(
        self,
        folder: str,
        *,
        demo: bool = False,
        session: str | None = None,
        theme: str | None = None,
        language: str | None = None,
    ) -> None:
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self.demo, self.animation_level = demo, "none"
        self._given = {name: value for name, value in (("theme", theme), ("language", language)) if value}
        self._stamp, self._themes = stamp(), 0
        self.look = self._load_look(None)
        self.feed = Feed(folder, self.look.config)
        if session and (found := Scope(self.feed.store, self.look.config, folder, session).session):
            self.feed.select(Target("session", found.id))
        words.speak(self.look.language)
        self._apply_theme()

    def on_mount(self) -> None:
        self.set_keymap(self.look.keys)
        for name in () if self.is_headless else ("SIGTERM", "SIGHUP"):
            with suppress(AttributeError, NotImplementedError):  # Windows
                asyncio.get_running_loop().add_signal_handler(getattr(signal, name), self.exit)

    async def on_event(self, event: events.Event) -> None:
        """What is typed in a box is text. Textual's keymap would let `q` quit there, as its action has a second key."""
        if isinstance(event, events.Key) and event.is_printable and isinstance(self.focused, Input):
            if not event.is_forwarded:
                self.focused.post_message(event)
        else:
            await super().on_event(event)

    def on_unmount(self) -> None:
        self.feed.close()

    def size_classes(self) -> list[str]:
        """As the breakpoints will give them. A screen that has them from the start is styled only once."""
        sides = zip(self.size, (self.HORIZONTAL_BREAKPOINTS, self.VERTICAL_BREAKPOINTS), strict=True)
        return [max(each for each in breakpoints if each[0] <= size)[1] for size, breakpoints in sides]

    def key(self, action: str) -> str:
        """As the user is told of it."""
        key = self.look.keys[action].split(",")[0]
        return "" if key == NO_KEY else key.replace("ctrl+", "^")

    def pick(self, name: str, value: str) -> None:
        """Change the theme or the language."""
        self._given[name] = value
        remember(self.look.config, name, value)
        self._apply_look(self._load_look(self.look))

    async def check_look(self) -> None:
        """Take up a config or theme that has been saved."""
        if (now := await self.feed.read(stamp)) != self._stamp:
            self._stamp = now
            look = await self.feed.read(lambda: self._load_look(self.look))
            for name in ("theme", "language"):  # an edit of the config overrides an earlier choice
                if getattr(look.config, name) != getattr(self.look.config, name) and self._given.pop(name, None):
                    look = self._load_look(self.look)
            self._apply_look(look)

    def _load_look(self, last: Look | None) -> Look:
        look = load_look(self._given, last.palette if last else None)
        return replace(look, palette=load_theme("terminal")) if self.no_color else look

    def _apply_look(self, look: Look) -> None:
        last, self.look, self.feed.config = self.look, look, look.config
        words.speak(look.language)
        self.set_keymap(look.keys)
        if look.palette != last.palette:
            self._apply_theme()
        if (look.palette, look.language, look.keys) != (last.palette, last.language, last.keys):
            self.screen_stack[0].post_message(LookChanged())
        self.feed.want()

    def _apply_theme(self) -> None:
        self._themes += 1  # Textual repaints only when the name changes
        self.register_theme(textual_theme(f"dopt-{self._themes}", self.look.palette))
        self.theme = f"dopt-{self._themes}"
