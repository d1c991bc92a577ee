"""Textual's command palette, with every action and verb. A typed line runs as it would after `dopt`."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import cast

from textual.command import CommandPalette, DiscoveryHit, Hit, Hits, Provider
from textual.content import Content
from textual.types import IgnoreReturnCallbackType
from textual.worker import WorkerCancelled

from dopt.core.verbs.grammar import VERBS
from dopt.themes import theme_files
from dopt.tui.actions import ACTIONS, EVERYWHERE
from dopt.tui.base_app import BaseApp
from dopt.tui.text import line
from dopt.tui.words import LANGUAGES, phrase, say

_AREAS = {"tier": phrase("reasoning tier"), "do": phrase("do"), "go": phrase("go to"), "view": phrase("dashboard")}


@dataclass(frozen=True)
class PaletteCommand:
    name: str
    run: IgnoreReturnCallbackType
    hint: str = ""
    key: str = ""
    alias: str = ""  # it is found by this too, in any language

    @property
    def prompt(self) -> Content:
        return line((f"{self.key:<2} ", "$accent"), self.name, (f"  {self.hint}", "$muted not bold"))


class DashboardCommands(Provider):
    @property
    def app(self) -> BaseApp:  # type: ignore[override]
        return cast(BaseApp, self.screen.app)

    async def discover(self) -> Hits:
        for command in self.commands():
            yield DiscoveryHit(command.prompt, command.run, command.name)

    async def search(self, query: str) -> Hits:
        """Every word must be there. A match by scattered letters would let Enter set a tier that nobody asked for."""
        typed = query.removeprefix("/").removeprefix("dopt ").strip()
        words, found = typed.lower().replace(":", " ").split(), []
        if words and words[0] in VERBS:
            found.append((1.0, self._verb(typed, words[0])))
        for command in self.commands():
            name = f"{command.name} {command.alias}".lower()
            if command.name != f"dopt {typed}" and all(word in f"{name} {command.hint.lower()}" for word in words):
                found.append((0.8 if all(word in name for word in words) else 0.4, command))
        for score, command in found or [(0, PaletteCommand(say("Nothing matches."), lambda: None))]:
            yield Hit(score, command.prompt, command.run, command.name)

    def commands(self) -> Iterator[PaletteCommand]:
        for action in ACTIONS.values():
            if action.area != "viewer" and action.id != "palette":
                area = (
                    say(_AREAS[action.area]) if action.area in EVERYWHERE else say(ACTIONS[action.area].label).lower()
                )
                name = f"{action.id[-1]} {say(action.label)}" if action.area == "tier" else say(action.label)
                run = partial(self.screen.run_action, f"perform({action.id!r})")
                yield PaletteCommand(f"{area}: {name}", run, say(action.hint), self.app.key(action.id), action.id)
        for name in theme_files():
            yield PaletteCommand(f"{say('theme')}: {name}", partial(self.app.pick, "theme", name), alias="theme")
        for code, name in LANGUAGES.items():
            yield PaletteCommand(
                f"{say('language')}: {name}", partial(self.app.pick, "language", code), alias=f"language {code}"
            )
        for name in VERBS:
            yield self._verb(name, name)

    def _verb(self, typed: str, name: str) -> PaletteCommand:
        run = partial(self.app.run_action, ("", "command", (typed,)), self.screen)
        return PaletteCommand(f"dopt {typed}", run, say(VERBS[name].get_short_help_str(200)))


class DoptPalette(CommandPalette):
    def __init__(self) -> None:
        super().__init__([DashboardCommands], placeholder=say("Find an action, or type a command: level 3"))

    async def on_input_submitted(self) -> None:
        """An Enter that comes in one burst with the text must wait for the search, or it would run an earlier hit."""
        for search in [each for each in self.workers if each.node is self]:
            with suppress(WorkerCancelled):
                await search.wait()
