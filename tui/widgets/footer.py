"""Chooses what Textual's `Footer` shows: in the user's language, and no more than fits."""

from dataclasses import replace

from rich.cells import cell_len
from textual.binding import ActiveBinding, Binding
from textual.screen import Screen
from textual.widgets import Footer, Input

from dopt.tui.words import say

_LAST = ("sessions", "palette", "quit", "zoom", "age", "next_tab")  # by worth; a pane's own keys are worth more


class SteadyFooter(Footer):
    """Textual builds the keys anew at each change of focus, although they are mostly the same."""

    _shown: list[Binding] | None = None

    def bindings_changed(self, screen: Screen[object]) -> None:
        shown = [each.binding for each in screen.active_bindings.values() if each.binding.show]
        if shown != self._shown and screen is self.screen:
            self._shown = shown if self.app.app_focus else None  # without the focus it is not built
            super().bindings_changed(screen)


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
