"""The tier chips, the verb buttons and the rearm threshold."""

from typing import ClassVar

from rich.cells import cell_len
from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container, Horizontal
from textual.content import Content
from textual.message import Message
from textual.widgets import Input

from dopt.core.protocol.tiers import TIERS
from dopt.core.views.summary import SessionSummary
from dopt.tui.actions import ACTIONS
from dopt.tui.base_app import BaseApp
from dopt.tui.lines import Line, apart, fit
from dopt.tui.widgets.canvas import Canvas
from dopt.tui.words import say

VERB_HINTS = {
    "tiers": "tier table",
    "tools": "custom tools",
    "ledger": "audit claims",
    "rearm": "send it again",
}


class Chips(Canvas):
    """Five chips with their costs, and under them what the lit one adds, or the one under the mouse."""

    summary: SessionSummary | None = None
    _hovered: int | None = None

    def draw(self, width: int, height: int) -> list[Line]:
        summary = self.summary
        lit = summary.status["level"] if summary and not summary.outside else None
        waiting = bool(summary and "level" in summary.status["pending"])
        names = [f"{self.app.key(f'tier_{number}')} {say(tier.name)}" for number, tier in enumerate(TIERS)]
        spare, odd = divmod(width - len(TIERS) + 1 - sum(max(cell_len(name), 8) for name in names), len(TIERS))
        lines: list[Line] = [[], []]
        for number, name in enumerate(names):
            size = max(cell_len(name), 8) + spare + (number < odd)
            chip = f"@tier_{number} " + (
                ("warning" if waiting else "primary") + " reverse" if number == lit else "on-surface"
            )
            cost = say("{n} tok", n=summary.levels[number]["tokens"]) if summary else "…"
            key, _, word = name.partition(" ")
            top = [(key, f"accent bold {chip}"), (f" {word}", f"{chip} bold")]
            for line, spans in zip(lines, (top, [(cost, f"muted {chip}")]), strict=True):
                line += [*([(" ", "")] if number else []), *fit(spans, size, "^", chip)]
        return [*lines, self._hint(lit, waiting, width)]

    def on_mouse_move(self, event: events.MouseMove) -> None:
        at = event.get_content_offset(self)
        action = self.action_at(at.x, at.y) if at else ""
        self._hover(int(action[-1]) if action else None)

    def on_leave(self) -> None:
        self._hover(None)

    def _hover(self, number: int | None) -> None:
        if number != self._hovered:
            self._hovered = number
            self.redraw()

    def _hint(self, lit: int | None, waiting: bool, width: int) -> Line:
        if (number := lit if self._hovered is None else self._hovered) is None:
            return []
        adds = f"+ {say(TIERS[number].adds)}" if number else say("No protocol and no extra tools; savings still work")
        when = [(say("◌ pending"), "warning")] if waiting else []
        when = [(say("→ next session"), "warning")] if self.summary and self.summary.to_next else when
        return apart([(adds, "muted")], when, width)


class Verb(Canvas):
    def __init__(self, action: str) -> None:
        super().__init__(id=f"verb-{action}")
        self._action = action
        self.restyle()

    def restyle(self) -> None:
        self.tooltip = Content(say(ACTIONS[self._action].hint))
        super().restyle()

    def draw(self, width: int, height: int) -> list[Line]:
        style, name = f"on-surface @{self._action}", say(ACTIONS[self._action].label)
        button = [(self.app.key(self._action), f"accent bold {style}"), (f" {name}", f"bold {style}")]
        hint = [(say(VERB_HINTS[self._action]), f"muted {style}")]
        return [fit(line, width, "^", style) for line in (button, hint)]


class Threshold(Input):
    """Commits on Enter or blur. A refresh changes its text only while that is what the core last confirmed."""

    BINDINGS: ClassVar[list[BindingType]] = [("escape", "give_up")]

    class Left(Message):
        """By Enter or Escape."""

    class Committed(Message):
        def __init__(self, messages: int) -> None:
            super().__init__()
            self.messages = messages

    def __init__(self) -> None:
        super().__init__(restrict="[0-9]*", max_length=9, compact=True, id="threshold")
        self.cursor_blink = False
        self._untouched = ""
        self.restyle()

    def restyle(self) -> None:
        self.placeholder = say("off")
        self.tooltip = Content(say(ACTIONS["threshold"].hint))

    def confirm(self, messages: int) -> None:
        typing, self._untouched = self.value != self._untouched, str(messages or "")
        if not typing:
            self.value = self._untouched

    def action_give_up(self) -> None:
        self.value = self._untouched
        self.post_message(self.Left())

    def on_input_submitted(self) -> None:
        self._commit()
        self.post_message(self.Left())

    def on_input_blurred(self) -> None:
        self._commit()

    def _commit(self) -> None:
        typed = self.value = str(int(self.value or 0) or "")
        if typed != self._untouched:
            self._untouched = typed
            self.post_message(self.Committed(int(typed or 0)))


class Controls(Container):
    app: BaseApp

    def compose(self) -> ComposeResult:
        self.chips, self.threshold = (
            Chips(title="Reasoning tier · tokens a step", id="chips", classes="box"),
            Threshold(),
        )
        yield self.chips
        with Container(id="verbs", classes="box"):
            with Horizontal(id="buttons"):
                yield from map(Verb, VERB_HINTS)
            with Horizontal(id="drift"):
                yield Canvas(self._before, id="before")
                yield self.threshold
                yield Canvas(lambda *_: [[(say("every N messages"), "muted @threshold")]], id="after")

    def on_mount(self) -> None:
        self.restyle()

    def restyle(self) -> None:
        self.query_one("#verbs").border_title = say("Actions")

    def show(self, summary: SessionSummary) -> None:
        self.chips.summary = summary
        self.chips.redraw()
        self.threshold.confirm(summary.status["rearm"])

    def _before(self, width: int, _height: int) -> list[Line]:
        words = say("auto-rearm") if width > 10 else say("auto")
        return [[(f" {self.app.key('threshold')}", "accent bold @threshold"), (f" {words}", "muted @threshold")]]
