"""What opens over the dashboard: something to read, and a question."""

from typing import ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, VerticalGroup
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Static

from dopt.tui.base_app import BaseApp
from dopt.tui.text import line, paragraph
from dopt.tui.widgets.buttons import FlatButton
from dopt.tui.widgets.status import Scroller
from dopt.tui.words import phrase, say

T = TypeVar("T")


class Dialog(ModalScreen[T]):
    """Escape, or a click outside it, backs out."""

    app: BaseApp
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "close", phrase("Close")),
        Binding("ctrl+c,ctrl+q", "app.quit", show=False),
    ]

    def action_close(self) -> None:
        if self.is_active:
            self.dismiss()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.action_close()


class Reading(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [("enter,q,question_mark,f1", "close")]

    def __init__(self, heading: str, *parts: Content | Widget) -> None:
        super().__init__()
        self._heading, self._parts = heading, parts

    def compose(self) -> ComposeResult:
        with Scroller(classes="dialog") as box:
            box.border_title, box.border_subtitle = line(self._heading), f"esc {say('Close')}"
            for part in self._parts:
                yield Static(part) if isinstance(part, Content) else part


class Confirming(Dialog[bool]):
    """Only `y` confirms, so that no key pressed twice can."""

    BINDINGS: ClassVar[list[BindingType]] = [("y", "yes"), ("n,q", "close")]

    def __init__(self, question: str) -> None:
        super().__init__()
        self._question = question

    def compose(self) -> ComposeResult:
        with VerticalGroup(classes="dialog question") as box:
            box.border_title = say("Are you sure?")
            yield Static(paragraph(self._question))
            with HorizontalGroup():
                yield FlatButton(line(f"y {say('Yes')}"), action="screen.yes", id="yes")
                yield FlatButton(line(f"esc {say('Cancel')}"), action="screen.close")

    def action_yes(self) -> None:
        if self.is_active:
            self.dismiss(True)
