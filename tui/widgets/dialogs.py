"""What opens over the dashboard: something to read, and a question."""

from typing import ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen

from dopt.tui.base_app import BaseApp
from dopt.tui.lines import Line, fit, wrap
from dopt.tui.widgets.canvas import Canvas, Painter, Sheet
from dopt.tui.words import say

T = TypeVar("T")


class Dialog(ModalScreen[T]):
    """Escape, or a click outside it, backs out."""

    app: BaseApp
    BINDINGS: ClassVar[list[BindingType]] = [("escape", "close"), ("ctrl+c,ctrl+q", "app.quit")]

    def action_close(self) -> None:
        if self.is_active:
            self.dismiss()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.action_close()


class Reading(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [("enter,q,question_mark,f1", "close")]

    def __init__(self, title: str, painter: Painter) -> None:
        """`title` is in English."""
        super().__init__()
        self._heading, self._painter = title, painter

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title, box.border_subtitle = say(self._heading), f"esc {say('Close')}"
            yield Sheet(self._painter)

    def on_resize(self, event: events.Resize) -> None:
        width = min(event.size.width, 100)
        self.query_one(".dialog").styles.height = len(self._painter(width - 4, 0)) + 2


class Confirming(Dialog[bool]):
    """Only `y` confirms, so that no key pressed twice can."""

    BINDINGS: ClassVar[list[BindingType]] = [("y", "yes"), ("n,q", "close")]
    WIDTH = 56

    def __init__(self, question: str) -> None:
        super().__init__()
        self._question = question

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog question") as box:
            box.border_title, box.styles.height = say("Are you sure?"), len(self._paint(self.WIDTH - 4, 0)) + 2
            yield Canvas(self._paint)

    def action_yes(self) -> None:
        if self.is_active:
            self.dismiss(True)

    def _paint(self, width: int, _height: int) -> list[Line]:
        yes, no = (f" y {say('Yes')} ", "error reverse bold @yes"), (f" esc {say('Cancel')} ", "on-surface @close")
        return [[], *wrap(self._question, width), [], fit([yes, ("  ", ""), no], width, ">")]
