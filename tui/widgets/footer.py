"""Chooses what Textual's `Footer` shows: in the user's language, and no more than fits."""

from dataclasses import replace

from rich.cells import cell_len
from textual.binding import ActiveBinding
from textual.screen import Screen
from textual.widgets import Input

from dopt.tui.words import say

_LAST = ("sessions", "palette", "quit", "zoom", "age", "next_tab")  # by worth; a pane's own keys are worth more


def for_footer(screen: Screen[None], active: dict[str, ActiveBinding]) -> dict[str, ActiveBinding]:
    """For a screen's `active_bindings`, which only shows keys: they act whether they are shown or not."""
    shown = {key: each for key, each in active.items() if each.binding.show}
    if isinstance(screen.focused, Input):
        shown = {key: each for key, each in shown.items() if each.node is screen.focused}
    first_keys = {each.binding.action: key for key, each in reversed(shown.items())}
    worth = {"help": -1, **{name: place for place, name in enumerate(_LAST, 1)}}
    room, kept = screen.app.size.width, {}
    for key, each in sorted(shown.items(), key=lambda item: worth.get(item[1].binding.id or "", 0)):
        binding = replace(each.binding, description=say(each.binding.description), tooltip=say(each.binding.tooltip))
        width = cell_len(f"{screen.app.get_key_display(binding)} {binding.description}  ")
        if first_keys[binding.action] == key and width <= room:
            room -= width
            kept[key] = each._replace(binding=binding, tooltip=binding.tooltip)
    hidden = {key: each._replace(binding=replace(each.binding, show=False)) for key, each in active.items()}
    in_order = dict(sorted(kept.items(), key=lambda item: item[1].binding.id == "help"))
    return in_order | {key: each for key, each in hidden.items() if key not in kept}
