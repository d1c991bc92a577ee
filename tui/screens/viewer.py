"""The whole screen for one text: a result beside what the model sees of it, or a long answer."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import ActiveBinding, Binding, BindingType
from textual.content import Content
from textual.widgets import Input

from dopt.core.base.errors import DoptError
from dopt.core.views.results import ResultComparison
from dopt.core.views.summary import SessionSummary
from dopt.tui.actions import ACTIONS, bindings
from dopt.tui.figures import call_summary
from dopt.tui.panes.pane import Search
from dopt.tui.panes.results import acted
from dopt.tui.screens.help import help_page
from dopt.tui.text import apart, line, lines
from dopt.tui.widgets.dialogs import Dialog, Reading
from dopt.tui.widgets.footer import SteadyFooter, for_footer
from dopt.tui.widgets.labels import LiveLabel
from dopt.tui.widgets.pager import Comparison, Pager
from dopt.tui.words import phrase, say

HELP = phrase(
    "What the model sees now, beside the original, in which − marks a line that the model does not get as it is. "
    "The agent can get any part of the original back with recover. Tab goes to the other text."
)


class Paging(Dialog[None]):
    """A text, and the means to find words in it."""

    BINDINGS: ClassVar[list[BindingType]] = [*bindings("viewer"), ("q", "close")]
    AUTO_FOCUS = "Pager"

    def __init__(self, heading: str, text: str = "") -> None:
        super().__init__()
        self.words = ""
        self.heading, self.search, self.body = LiveLabel(id="heading"), Search(say("Find text")), Pager(classes="box")
        self.pager: Pager = self.body
        self.heading.show(line((heading, "bold")))
        self.pager.load(text, numbered=False)

    @property
    def active_bindings(self) -> dict[str, ActiveBinding]:
        return for_footer(self, super().active_bindings)

    def compose(self) -> ComposeResult:
        yield self.heading
        yield self.body
        yield self.search
        yield SteadyFooter()

    def check_action(self, action: str, _parameters: tuple[object, ...]) -> bool:
        return action != "arguments" or isinstance(self, Viewer)

    def action_find(self) -> None:
        self.search.value, self.search.display = "", True
        self.set_focus(self.search)

    def action_find_next(self) -> None:
        if self.words and not self.pager.find(self.words):
            self.notify(say("not found: {words}", words=self.words), severity="warning", timeout=2, markup=False)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.words = event.value.strip()
        self.set_focus(self.pager)
        self.search.display = False
        self.action_find_next()


class Viewer(Paging):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab,shift+tab", "other", phrase("Other text"), priority=True),
        Binding(ACTIONS["help"].keys, "help", ACTIONS["help"].label, id="help"),
    ]
    AUTO_FOCUS = ""

    def __init__(self, load: Callable[..., ResultComparison], wanted: Sequence[str], summary: SessionSummary) -> None:
        """`load` is `pair` for one result. It opens at the first of `wanted` that the original holds."""
        super().__init__(say("Loading…"))
        self._load, self._wanted, self._arguments = load, [words for words in wanted if words], False
        self._summary = summary
        self.pair: ResultComparison | None = None
        self.comparison = Comparison()
        self.pager = self.comparison.shown

    def compose(self) -> ComposeResult:
        yield self.heading
        yield self.comparison
        yield self.search
        yield SteadyFooter()

    def on_mount(self) -> None:
        self._turn_to(self.comparison.original if self._wanted else self.comparison.shown)
        self._fetch()

    def on_unmount(self) -> None:
        """A closed screen lingers until the collector runs, and its texts may be large."""
        del self._load
        self.pair = None
        self.comparison.shown.content_text = self.comparison.original.content_text = ""

    def action_other(self) -> None:
        self._turn_to(self.comparison.original if self.pager is self.comparison.shown else self.comparison.shown)

    def action_arguments(self) -> None:
        self._arguments = not self._arguments
        self._fetch()

    def action_help(self) -> None:
        self.app.push_screen(Reading(say("Results"), *help_page([HELP], "viewer", self.app.look.keys)))

    def on_descendant_focus(self) -> None:
        if isinstance(self.focused, Pager) and self.focused is not self.pager:
            self._turn_to(self.focused)

    def _turn_to(self, pager: Pager) -> None:
        self.pager = pager
        for each in (self.comparison.shown, self.comparison.original):
            each.set_class(each is not pager, "-behind")
        self.set_focus(pager)

    @work(group="pair", exclusive=True)
    async def _fetch(self) -> None:
        try:
            self.pair = await self.app.feed.read(lambda: self._load(arguments=self._arguments))
        except DoptError as error:
            self.call_later(self.heading.show, line((str(error), "$error")))
        else:
            self.call_after_refresh(self._show)

    def _show(self) -> None:
        self.comparison.load(self.pair, self._summary.tokens_per_char)
        if self._wanted:
            self.words, self._wanted = next(filter(self.pager.find, self._wanted), ""), []
        self.heading.show(self._title)

    def _title(self, width: int) -> Content:
        if not self.pair:
            return Content()
        result = self.pair.result
        lead = line((f"{result.id} ", "$primary bold"), ("✕ " if result.is_error else "", "$error"))
        call = call_summary(result.tool, result.summary, self._summary.workspace, width - lead.cell_length)
        savings = line((say("shortened by {savings}", savings=acted(result)), "$success"))
        told = savings if acted(result) else line((say("sent as it came"), "$muted"))
        return lines([line(lead, call), apart(told, line((say("step {n}", n=result.step), "$muted")), width)])
