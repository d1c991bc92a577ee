"""Shows a text of any length, and a result beside what the model sees of it."""

import re
from itertools import islice, pairwise
from typing import Any

from textual.app import ComposeResult
from textual.containers import Horizontal

from dopt.core.base.display import amount
from dopt.core.base.markers import MARKER
from dopt.core.views.results import ResultComparison
from dopt.tui import document
from dopt.tui.lines import Line
from dopt.tui.widgets.canvas import Scrolling
from dopt.tui.words import say

MAX_COMPARED_CHARS = 500_000
_KNOWN_BY_CHARS = 200  # of its start, when a line is looked for in the other text


class Pager(Scrolling):
    def __init__(self, **canvas: Any) -> None:
        super().__init__(**canvas)
        self.content_text, self.top = "", 0
        self._kept: set[str] | None = None
        self._pattern: re.Pattern[str] | None = None
        self._match = (0, 0)
        self._digits, self._counted = 0, (0, 1)

    def load(self, text: str, *, against: str | None = None, numbered: bool = True) -> None:
        """Lines that `against` lacks are marked. The same text again keeps its place."""
        if text != self.content_text:
            self.top, self._match, self._counted = 0, (0, 0), (0, 1)
            self._digits = len(str(text.count("\n") + 1)) if numbered else 0
        self.content_text, self._kept = text, None
        if against is not None and len(against) <= MAX_COMPARED_CHARS:
            self._kept = {line[:_KNOWN_BY_CHARS].strip() for line in against.split("\n")}
        self.redraw()

    def find(self, words: str) -> bool:
        """The next match, and after the last one the first."""
        text, self._pattern = self.content_text, document.pattern_of(words)
        found = self._pattern and (self._pattern.search(text, self._match[1]) or self._pattern.search(text))
        self._match = found.span() if found else (0, 0)
        if found:
            row = document.row_of(text, found.start(), self._width)
            self.top = document.above(text, row, self._width, min(3, self.size.height // 2))
        self.redraw()
        return bool(found)

    def action_move(self, lines: int) -> None:
        if lines < 0:
            self.top = document.above(self.content_text, self.top, self._width, -lines)
        for row in islice(document.rows(self.content_text, self.top, self._width), max(lines, 0)):
            self.top = row.end
        self.redraw()

    def action_seek(self, share: float) -> None:
        self.top = document.row_of(self.content_text, round(share * max(len(self.content_text) - 1, 0)), self._width)
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        text = self.content_text
        rows = list(islice(document.rows(text, self.top, self._width), height))
        if len(rows) < height and self.top:
            self.top = document.above(text, len(text), self._width, height)
            rows = list(islice(document.rows(text, self.top, self._width), height))
        number, lines, gone = self._number(), list[Line](), False
        notes = [note.span() for note in MARKER.finditer(text, max(self.top - 500, 0), self.top + 500 + width * height)]
        for row in rows:
            first = not row.start or text[row.start - 1] == "\n"
            if self._kept is not None and (first or not lines):
                begin = row.start if first else text.rfind("\n", 0, row.start) + 1
                gone = text[begin : begin + _KNOWN_BY_CHARS].partition("\n")[0].strip() not in self._kept
            gutter = [
                (f"{number if first else '':>{self._digits}}", "muted"),
                ("−" if gone else " ", "error"),
                (" ", ""),
            ]
            lines.append([*(gutter if self._digits else []), *self._marked(row, notes, "muted" if gone else "")])
            number += text[row.end - 1] == "\n"
        return self.with_bar(lines, self.top / max(len(text), 1), rows[-1].end / len(text) if rows else 1)

    @property
    def _width(self) -> int:
        return max((self.size.width or 80) - 1 - (self._digits and self._digits + 2), 2)

    def _number(self) -> int:
        """Of the top line, counted from where it was last known."""
        at, number = self._counted
        number += self.content_text.count("\n", at, self.top) - self.content_text.count("\n", self.top, at)
        self._counted = (self.top, number)
        return number

    def _marked(self, row: document.WrappedRow, notes: list[tuple[int, int]], plain: str) -> Line:
        marks = [(*self._match, "warning reverse"), *((*note, "accent") for note in notes)]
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


class Comparison(Horizontal):
    def __init__(self, **widget: Any) -> None:
        super().__init__(**widget)
        self.shown, self.original = Pager(classes="box", id="shown"), Pager(classes="box", id="original")

    def compose(self) -> ComposeResult:
        yield self.shown
        yield self.original

    def load(self, pair: ResultComparison | None) -> None:
        shown, original = (pair.shown, pair.original) if pair else ("", "")
        self.shown.load(shown)
        self.original.load(original, against=None if shown == original else shown)
        for pager, title in (
            (self.shown, say("The model sees · {size} characters", size=amount(len(shown)))),
            (self.original, say("Original · {size} characters", size=amount(len(original)))),
        ):
            pager.border_title = title
