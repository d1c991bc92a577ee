"""Shows a text of any length, and a result beside what the model sees of it."""

import re
from itertools import islice, pairwise
from typing import Any, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widget import Widget

from dopt.core.base.display import amount
from dopt.core.base.markers import MARKER
from dopt.core.views.results import ResultComparison
from dopt.tui import document
from dopt.tui.text import fit, line, lines
from dopt.tui.words import say

MAX_COMPARED_CHARS = 500_000
WHEEL_LINES = 3
_KNOWN_BY_CHARS = 200  # of its start, when a line is looked for in the other text


class Pager(Widget, can_focus=True):
    """It draws its own scroll bar, as a text may be too long to count its lines."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)", show=False),
        Binding("down,j", "move(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("home", "seek(0)", show=False),
        Binding("end", "seek(1)", show=False),
    ]

    def __init__(self, **widget: Any) -> None:
        super().__init__(**widget)
        self.content_text, self.top = "", 0
        self._kept: set[str] | None = None
        self._pattern: re.Pattern[str] | None = None
        self._match = (0, 0)
        self._digits, self._counted = 0, (0, 1)
        self._is_dragged = False

    def load(self, text: str, *, against: str | None = None, numbered: bool = True) -> None:
        """Lines that `against` lacks are marked. The same text again keeps its place."""
        if text != self.content_text:
            self.top, self._match, self._counted = 0, (0, 0), (0, 1)
            self._digits = len(str(text.count("\n") + 1)) if numbered else 0
        self.content_text, self._kept = text, None
        if against is not None and len(against) <= MAX_COMPARED_CHARS:
            self._kept = {each[:_KNOWN_BY_CHARS].strip() for each in against.split("\n")}
        self.refresh()

    def find(self, words: str) -> bool:
        """The next match, and after the last one the first."""
        text, self._pattern = self.content_text, document.pattern_of(words)
        found = self._pattern and (self._pattern.search(text, self._match[1]) or self._pattern.search(text))
        self._match = found.span() if found else (0, 0)
        if found:
            row = document.row_of(text, found.start(), self._width)
            self.top = document.above(text, row, self._width, min(3, self.size.height // 2))
        self.refresh()
        return bool(found)

    def action_move(self, rows: int) -> None:
        if rows < 0:
            self.top = document.above(self.content_text, self.top, self._width, -rows)
        for row in islice(document.rows(self.content_text, self.top, self._width), max(rows, 0)):
            self.top = row.end
        self.refresh()

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(self.size.height - 2, 1))

    def action_seek(self, share: float) -> None:
        self.top = document.row_of(self.content_text, round(share * max(len(self.content_text) - 1, 0)), self._width)
        self.refresh()

    def on_mouse_scroll_down(self) -> None:
        self.action_move(WHEEL_LINES)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-WHEEL_LINES)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if (at := event.get_content_offset(self)) and at.x == self.size.width - 1:
            self._is_dragged = True
            self.capture_mouse()
            self.on_mouse_move(event)

    def on_mouse_move(self, event: events.MouseEvent) -> None:
        if self._is_dragged:
            self.action_seek(min(max(event.get_content_offset_capture(self).y / max(self.size.height - 1, 1), 0), 1))

    def on_mouse_up(self) -> None:
        self._is_dragged = False
        self.release_mouse()

    def render(self) -> Content:
        text, (width, height) = self.content_text, self.size
        rows = list(islice(document.rows(text, self.top, self._width), height))
        if len(rows) < height and self.top:
            self.top = document.above(text, len(text), self._width, height)
            rows = list(islice(document.rows(text, self.top, self._width), height))
        number, drawn, gone = self._number(), list[Content](), False
        markers = [
            each.span() for each in MARKER.finditer(text, max(self.top - 500, 0), self.top + 500 + width * height)
        ]
        for row in rows:
            first = not row.start or text[row.start - 1] == "\n"
            if self._kept is not None and (first or not drawn):
                begin = row.start if first else text.rfind("\n", 0, row.start) + 1
                gone = text[begin : begin + _KNOWN_BY_CHARS].partition("\n")[0].strip() not in self._kept
            gutter = [(f"{number if first else '':>{self._digits}}", "$muted"), ("− " if gone else "  ", "$error")]
            drawn.append(line(*(gutter if self._digits else []), *self._marked(row, markers, "$muted" if gone else "")))
            number += text[row.end - 1] == "\n"
        return lines(self._with_bar(drawn, self.top / max(len(text), 1), rows[-1].end / len(text) if rows else 1))

    @property
    def _width(self) -> int:
        return max((self.size.width or 80) - 1 - (self._digits and self._digits + 2), 2)

    def _number(self) -> int:
        """Of the top line, counted from where it was last known."""
        at, number = self._counted
        number += self.content_text.count("\n", at, self.top) - self.content_text.count("\n", self.top, at)
        self._counted = (self.top, number)
        return number

    def _marked(self, row: document.WrappedRow, markers: list[tuple[int, int]], plain: str) -> list[tuple[str, str]]:
        marks = [(*self._match, "$warning reverse"), *((*marker, "$accent") for marker in markers)]
        marks = [mark for mark in marks if mark[0] < row.end and mark[1] > row.start]
        if not marks:
            return [(row.text, plain)]
        end = row.start + len(self.content_text[row.start : row.end].rstrip("\r\n"))
        cuts = sorted({row.start, end, *(min(max(at, row.start), end) for mark in marks for at in mark[:2])})
        return [
            (
                document.shown(self.content_text[start:stop]),
                next((style for first, last, style in marks if first <= start < last), plain),
            )
            for start, stop in pairwise(cuts)
        ]

    def _with_bar(self, drawn: list[Content], start: float, end: float) -> list[Content]:
        """`start` and `end`: the shares of the whole between which these lines lie."""
        width, height = self.size
        if start <= 0 and end >= 1:
            return drawn
        length = min(max(round(height * (end - start)), 1), height)
        first = round((height - length) * start / (start + 1 - end))
        return [
            line(fit(each, width - 1), ("┃", "$muted") if first <= y < first + length else ("│", "$rule"))
            for y, each in enumerate(drawn + [Content()] * (height - len(drawn)))
        ]


class Comparison(Horizontal):
    def __init__(self, **widget: Any) -> None:
        super().__init__(**widget)
        self.shown, self.original = Pager(classes="box", id="shown"), Pager(classes="box", id="original")

    def compose(self) -> ComposeResult:
        yield self.shown
        yield self.original

    def load(self, pair: ResultComparison | None, tokens_per_char: float) -> None:
        shown, original = (pair.shown, pair.original) if pair else ("", "")
        self.shown.load(shown)
        self.original.load(original, against=None if shown == original else shown)
        self.shown.border_title = say("The model sees · about {n} tokens", n=amount(len(shown) * tokens_per_char))
        self.original.border_title = say("Original · about {n} tokens", n=amount(len(original) * tokens_per_char))
