"""The whole screen for one text: a result beside what the model sees of it, or a long answer."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input

from dopt.core.base.errors import DoptError
from dopt.core.views.results import ResultComparison
from dopt.tui.actions import ACTIONS, bindings
from dopt.tui.lines import Line, apart, fit, restyled, wrap
from dopt.tui.panes.pane import Search
from dopt.tui.panes.results import acted
from dopt.tui.screens.help import help_page
from dopt.tui.screens.shape import shape
from dopt.tui.widgets.bars import Hint, footer
from dopt.tui.widgets.canvas import Canvas
from dopt.tui.widgets.dialogs import Dialog, Reading
from dopt.tui.widgets.pager import Comparison, Pager
from dopt.tui.words import say

HELP = (
    "What the model sees now, beside the original, in which − marks a line that the model does not get as it is. "
    "The agent can get any part of the original back with recover. Tab goes to the other text."
)


class Paging(Dialog[None]):
    """A text, and the means to find words in it."""

    BINDINGS: ClassVar[list[BindingType]] = [*bindings("viewer"), ("q", "close")]
    AUTO_FOCUS = "Pager"

    def __init__(self, heading: str, text: str = "") -> None:
        super().__init__()
        self._heading, self._text = heading, text
        self.words, self.notice = "", ""
        self.search, self.keys = Search("Find text"), Canvas(self._keys, classes="line")
        self.pager = Pager(classes="box")

    def compose(self) -> ComposeResult:
        yield Canvas(
            lambda width, _: [restyled(fit([(f" {self._heading}", "bold")], width), "on-surface")], classes="line"
        )
        yield self.pager
        yield self.search
        yield self.keys
        self.pager.load(self._text, numbered=False)

    def on_resize(self, event: events.Resize) -> None:
        shape(self, event.size)

    def hints(self) -> list[Hint]:
        return [(self.app.key(name), say(ACTIONS[name].label), name) for name in ("find", "find_next")]

    def action_find(self) -> None:
        self.search.value, self.search.display = "", True
        self.set_focus(self.search)

    def action_find_next(self) -> None:
        found = not self.words or self.pager.find(self.words)
        self.notice = "" if found else say("not found: {words}", words=self.words)
        self.keys.redraw()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.words = event.value.strip()
        self.pager.focus()
        self.search.display = False
        self.action_find_next()

    def _keys(self, width: int, _height: int) -> list[Line]:
        hints = [("!", self.notice[:40], "find")] if self.notice else self.hints()
        return [footer(hints, [("esc", say("Close"), "close")], width)]


class Viewer(Paging):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab,shift+tab", "other", priority=True),
        Binding(ACTIONS["help"].keys, "help", id="help"),
    ]
    AUTO_FOCUS = ""

    def __init__(self, load: Callable[..., ResultComparison], wanted: Sequence[str]) -> None:
        """`load` is `pair` for one result. It opens at the first of `wanted` that the original holds."""
        super().__init__("")
        self._load, self._wanted, self._arguments = load, [words for words in wanted if words], False
        self.pair: ResultComparison | None = None
        self.comparison, self.heading = Comparison(), Canvas(self._title, id="title")
        self.pager = self.comparison.shown

    def compose(self) -> ComposeResult:
        yield self.heading
        yield self.comparison
        yield self.search
        yield self.keys

    def on_mount(self) -> None:
        self._turn_to(self.comparison.original if self._wanted else self.comparison.shown)
        self.run_worker(self._fetch(), group="pair", exclusive=True)

    def on_unmount(self) -> None:
        """A closed screen lingers until the collector runs, and its texts may be large."""
        del self._load
        self.pair = None
        self.comparison.shown.content_text = self.comparison.original.content_text = ""

    def hints(self) -> list[Hint]:
        other = say("Original") if self.pager is self.comparison.shown else say("What the model sees")
        arguments = say("Result") if self._arguments else say("Arguments")
        find, find_next = super().hints()
        return [
            ("tab", other, "other"),
            find,
            *([find_next] if self.words else []),
            (self.app.key("arguments"), arguments, "arguments"),
        ]

    def action_other(self) -> None:
        self._turn_to(self.comparison.original if self.pager is self.comparison.shown else self.comparison.shown)

    def action_arguments(self) -> None:
        self._arguments = not self._arguments
        self.run_worker(self._fetch(), group="pair", exclusive=True)

    def action_help(self) -> None:
        self.app.push_screen(Reading("Results", lambda width, _: help_page(HELP, "viewer", self.app.look.keys, width)))

    def on_descendant_focus(self) -> None:
        if isinstance(self.focused, Pager) and self.focused is not self.pager:
            self._turn_to(self.focused)

    def _turn_to(self, pager: Pager) -> None:
        self.pager, self.notice = pager, ""
        for each in (self.comparison.shown, self.comparison.original):
            each.set_class(each is not pager, "-behind")
        pager.focus()
        self.keys.redraw()

    async def _fetch(self) -> None:
        try:
            self.pair = await self.app.feed.read(lambda: self._load(arguments=self._arguments))
        except DoptError as error:
            self._heading = str(error)
        self.call_after_refresh(self._show)

    def _show(self) -> None:
        self.comparison.load(self.pair)
        if self._wanted:
            self.words, self._wanted = next(filter(self.pager.find, self._wanted), ""), []
        self.heading.redraw()
        self.keys.redraw()

    def _title(self, width: int, _height: int) -> list[Line]:
        if not self.pair:
            return wrap(self._heading or say("Loading…"), width, "error" if self._heading else "muted")
        result = self.pair.result
        call = [(f" {result.id} ", "primary reverse bold"), (f" {result.tool} ", "secondary bold")]
        call += [*([("✕ ", "error")] if result.is_error else []), (result.summary, "")]
        modes = [
            (f" {say('modes')}  ", "muted"),
            (acted(result), "success") if acted(result) else (say("none; it was sent as it came"), "muted"),
        ]
        step = [(say("step {n}", n=result.step) + " ", "muted")] if width >= 80 else []
        return [[call[0], *restyled(fit(call[1:], width - len(call[0][0])), "on-surface")], apart(modes, step, width)]
