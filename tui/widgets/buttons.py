"""Buttons without a frame, alone or as a row of which one is chosen."""

from typing import Any

from textual.app import ComposeResult
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.reactive import var
from textual.widgets import Button

from dopt.tui.text import line


class FlatButton(Button, can_focus=False):
    """Each has a key, so Tab passes over it, and a click leaves the focus where it was."""

    def __init__(self, label: Content | None = None, *, hint: str = "", **button: Any) -> None:
        super().__init__(label or Content(" "), compact=True, tooltip=Content(hint) if hint else None, **button)
        self.active_effect_duration = self.styles.line_pad = 0

    def get_content_width(self, _container: Size, _viewport: Size) -> int:
        """Its padding is the stylesheet's to give, since a narrow screen has room for none."""
        return max(each.cell_length for each in Content.from_text(self.label).split(allow_blank=True))

    def show(self, label: Content) -> None:
        """A reactive takes two labels for the same if only their styles differ."""
        if not label.is_same(Content.from_text(self.label)):
            self.set_reactive(Button.label, label)
            self.refresh(layout=True)


class ChoiceRow(HorizontalGroup):
    chosen: var[str] = var("")

    class Picked(Message):
        def __init__(self, name: str) -> None:
            super().__init__()
            self.name = name

    def __init__(self, labels: dict[str, str], chosen: str = "") -> None:
        """`labels`: by the names of the choices."""
        super().__init__()
        self.buttons = {name: FlatButton(line(label), name=name) for name, label in labels.items()}
        self.chosen = chosen

    def compose(self) -> ComposeResult:
        yield from self.buttons.values()

    def watch_chosen(self, chosen: str) -> None:
        for name, button in self.buttons.items():
            button.set_class(name == chosen, "-lit")

    def on_button_pressed(self, event: Button.Pressed) -> None:
        event.stop()
        self.post_message(self.Picked(event.button.name or ""))
