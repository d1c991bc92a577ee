"""Every action and every verb, by name. A typed line runs as it would after `dopt`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from dopt.core.verbs.grammar import VERBS
from dopt.themes import theme_files
from dopt.tui.actions import ACTIONS, EVERYWHERE
from dopt.tui.screens.picker import Picker
from dopt.tui.widgets.table import Cell, Column
from dopt.tui.words import LANGUAGES, say

_AREAS = {"tier": "tier", "do": "do", "go": "go to", "view": "dashboard"}


@dataclass(frozen=True)
class PaletteCommand:
    kind: Literal["action", "line", "theme", "language"]
    value: str
    area: str
    name: str
    hint: str = ""
    key: str = ""


class CommandPalette(Picker[PaletteCommand]):
    HEADING = "Commands"
    PROMPT = "Find an action, or type a command: level 3"
    COLUMNS = (Column("", 26), Column(""), Column("", 5, ">"))

    def cells(self, row: PaletteCommand) -> Sequence[Cell]:
        return (
            [(f"{row.area} " if row.kind == "line" else f"{row.area}: ", "muted"), (row.name, "bold")],
            (row.hint, "muted"),
            (row.key, "accent bold"),
        )

    def key(self, row: PaletteCommand) -> PaletteCommand:
        return row

    async def narrow(self) -> None:
        typed = self.input.value.strip().removeprefix("/").removeprefix("dopt ").strip()
        words = typed.lower().replace(":", " ").split()
        ranked = []
        for command in self._commands():
            name = f"{command.area} {command.name} {command.value}".lower()
            if all(word in f"{name} {command.hint.lower()}" for word in words):
                ranked.append((not all(word in name for word in words), command))
        found = [command for _, command in sorted(ranked, key=lambda each: each[0])]
        if words and words[0] in VERBS:
            line = PaletteCommand("line", typed, "dopt", typed, say(VERBS[words[0]].get_short_help_str(200)))
            found = [line, *(command for command in found if command != line)]
        self.table.fill(found, "Nothing matches.")

    def _commands(self) -> Iterator[PaletteCommand]:
        for action in ACTIONS.values():
            if action.area != "viewer" and action.id != "palette":
                area = (
                    say(_AREAS[action.area]) if action.area in EVERYWHERE else say(ACTIONS[action.area].label).lower()
                )
                name = f"{action.id[-1]} {say(action.label)}" if action.area == "tier" else say(action.label)
                yield PaletteCommand("action", action.id, area, name, say(action.hint), self.app.key(action.id))
        yield from (PaletteCommand("theme", name, say("theme"), name) for name in theme_files())
        yield from (PaletteCommand("language", code, say("language"), name) for code, name in LANGUAGES.items())
        for name, verb in VERBS.items():
            yield PaletteCommand("line", name, "dopt", name, say(verb.get_short_help_str(200)))
