"""Widgets that draw lines of text. Only the lines that changed are sent to the terminal."""

from collections.abc import Callable
from typing import Any, ClassVar

from rich.cells import cell_len
from textual import events
from textual.binding import BindingType
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from dopt.tui.actions import ACTIONS
from dopt.tui.base_app import BaseApp
from dopt.tui.lines import Line, fit
from dopt.tui.words import say

Painter = Callable[[int, int], list[Line]]  # of width and height
WHEEL_LINES = 3


class Canvas(Widget):
    app: BaseApp

    def __init__(self, painter: Painter | None = None, *, title: str = "", **widget: Any) -> None:
        """`title` is in English."""
        super().__init__(**widget)
        self._painter, self._title = painter, title
        self.lines: list[Line] = []
        self.border_title = say(title) or None

    @property
    def text(self) -> str:
        return "\n".join("".join(text for text, _ in line).rstrip() for line in self.lines).rstrip()

    def show(self, painter: Painter) -> None:
        self._painter = painter
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        return self._painter(width, height) if self._painter else []

    def redraw(self) -> None:
        width, height = self.size
        if not (width and height):
            return
        drawn = self.draw(width, height)[:height]
        last, self.lines = self.lines, [fit(line, width) for line in [*drawn, *[[]] * (height - len(drawn))]]
        if changed := [Region(0, y, width, 1) for y, line in enumerate(self.lines) if last[y : y + 1] != [line]]:
            self.refresh(*changed)

    def restyle(self) -> None:
        """The theme, language or keys have changed."""
        self.border_title = say(self._title) or None
        self.redraw()
        self.refresh()

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        line = self.lines[y] if y < len(self.lines) else []
        # Between a resize and its event, the lines still have the old width.
        fits = sum(cell_len(text) for text, _ in line) == width
        return self.app.ink.strip(line if fits else fit(line, width), width)

    def on_resize(self) -> None:
        self.redraw()

    def on_show(self) -> None:
        self.redraw()

    async def on_click(self, event: events.Click) -> None:
        if at := event.get_content_offset(self):
            await self.clicked(at.x, at.y)

    async def clicked(self, x: int, y: int) -> None:
        if action := self.action_at(x, y):
            await self.perform(action)

    def action_at(self, x: int, y: int) -> str:
        for text, style in self.lines[y] if y < len(self.lines) else ():
            x -= cell_len(text)
            if x < 0:
                return "".join(style.partition("@")[2].split()[:1])
        return ""

    async def perform(self, action: str) -> None:
        """An action of the list, or one of this widget's screen."""
        if self.screen.id == "dashboard":
            await self.app.dashboard.perform(action)
        else:
            await self.app.run_action(ACTIONS[action].call or action if action in ACTIONS else action, self.screen)


class Scrolling(Canvas, can_focus=True):
    """Draws its own scroll bar, as a text may be too long to count its lines."""

    BINDINGS: ClassVar[list[BindingType]] = [
        ("up,k", "move(-1)"),
        ("down,j", "move(1)"),
        ("pageup", "page(-1)"),
        ("pagedown", "page(1)"),
        ("home", "seek(0)"),
        ("end", "seek(1)"),
    ]
    _barred = _dragging = False

    def action_move(self, lines: int) -> None:
        raise NotImplementedError

    def action_seek(self, share: float) -> None:
        raise NotImplementedError

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(self.size.height - 2, 1))

    def with_bar(self, lines: list[Line], start: float, end: float) -> list[Line]:
        """`start` and `end`: the shares of the whole between which `lines` lie."""
        width, height = self.size
        self._barred = start > 0 or end < 1
        if not self._barred:
            return lines
        length = min(max(round(height * (end - start)), 1), height)
        first = round((height - length) * start / (start + 1 - end))
        thumb = ("┃", "primary" if self.has_focus else "muted")
        return [
            [*fit(line, width - 1), thumb if first <= y < first + length else ("│", "border")]
            for y, line in enumerate([*lines, *[[]] * (height - len(lines))])
        ]

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self.redraw()

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._wheel(event, 1)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._wheel(event, -1)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if self._barred and (at := event.get_content_offset(self)) and at.x == self.size.width - 1:
            self._dragging = True
            self.capture_mouse()
            self.on_mouse_move(event)

    def on_mouse_move(self, event: events.MouseEvent) -> None:
        if self._dragging:
            self.action_seek(min(max(event.get_content_offset_capture(self).y / max(self.size.height - 1, 1), 0), 1))

    def on_mouse_up(self) -> None:
        self._dragging = False
        self.release_mouse()

    def _wheel(self, event: events.MouseEvent, way: int) -> None:
        if self._barred:
            event.stop()
            self.action_move(way * min(WHEEL_LINES, self.size.height))


class Sheet(Scrolling):
    """A painter's lines, however many."""

    top = 0
    length = 0

    def draw(self, width: int, height: int) -> list[Line]:
        lines = super().draw(width, height)
        if len(lines) > height:
            lines = super().draw(width - 2, height)
        self.length, whole = len(lines), max(len(lines), 1)
        self.top = max(min(self.top, len(lines) - height), 0)
        return self.with_bar(lines[self.top : self.top + height], self.top / whole, (self.top + height) / whole)

    def action_move(self, lines: int) -> None:
        self.top += lines
        self.redraw()

    def action_seek(self, share: float) -> None:
        self.top = round(share * (self.length - self.size.height))
        self.redraw()
