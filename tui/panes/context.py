"""The overview's two pictures of the context: how it grew, and what fills it."""

from textual.content import Content
from textual.reactive import reactive
from textual.widget import Widget

from dopt.core.base.display import amount
from dopt.core.views.overview import ContextUsage
from dopt.tui.alerts import MISS_CAUSES
from dopt.tui.base_app import BaseApp
from dopt.tui.figures import dollars
from dopt.tui.text import apart, first_that_fits, fit, line, lines, meter
from dopt.tui.theme import blends
from dopt.tui.widgets.plot import PlotMark, plot
from dopt.tui.words import phrase, say

# What is sent with every step is in one colour, and the conversation in another.
_PARTS = {
    "head": (phrase("system prompt, tools"), "$secondary"),
    "system prompt": (phrase("system prompt"), "$secondary"),
    "tools": (phrase("tool definitions"), "$secondary"),
    "skills": (phrase("skills"), "$secondary"),
    "MCP": (phrase("MCP servers"), "$secondary"),
    "instruction files": (phrase("instruction files"), "$secondary"),
    "results": (phrase("tool results"), "$primary"),
    "arguments": (phrase("tool calls"), "$primary"),
    "prose": (phrase("messages, reasoning"), "$primary"),
}
NAME_COLUMNS = 20


class ContextPlot(Widget):
    app: BaseApp
    context: reactive[ContextUsage | None] = reactive(None)

    def __init__(self) -> None:
        super().__init__(id="plot", classes="box")
        self.border_title = say("Tokens sent to the model at each step")

    def render(self) -> Content:
        if not (context := self.context):
            return Content()
        (width, height), shaded, window = self.size, not blends(self.app.look.palette), None
        if context.window_tokens:
            size = amount(context.window_tokens).replace(".0", "")
            words = say("window: the host summarises at {n}", n=size) if context.host_summarises else ""
            window = (context.window_tokens, words or say("window: {n} tokens", n=size))
        drawn = plot(
            context.points,
            width,
            height - 1,
            shaded=shaded,
            step_label=say("step"),
            window=window,
            marks=_miss_marks(context),
        )
        return lines([*drawn, _legend(context, width, shaded=shaded)])


def fill_bars(context: ContextUsage, width: int) -> Content:
    whole, most = sum(context.fill.values()) or 1, max(context.fill.values()) or 1
    rows = []
    for name, tokens in context.fill.items():
        words, style = _PARTS.get(name, (name, "$secondary"))
        figures = line(f"{amount(tokens):>5}", (f"{tokens / whole:5.0%}" if width >= 44 else "", "$muted"))
        bar = meter(tokens / most, max(width - NAME_COLUMNS - figures.cell_length - 2, 0), style)
        rows.append(apart(line(fit(line(say(words)), NAME_COLUMNS + 1), bar), figures, width))
    return lines(rows)


def _miss_marks(context: ContextUsage) -> list[PlotMark]:
    """The largest first. An ageing has a mark of its own, and the Checks tab has its cost."""
    return [
        PlotMark(
            miss.step,
            say("cache miss, {cause}", cause=say(MISS_CAUSES[miss.cause]))
            + (f": {dollars(miss.usd)}" if miss.usd else ""),
        )
        for miss in sorted(context.misses, key=lambda each: -each.tokens)
        if miss.cause != "ageing"
    ]


def _legend(context: ContextUsage, width: int, *, shaded: bool) -> Content:
    last = context.points[-1]
    sent = line(("█ " if shaded else "■ ", "$primary"), (say("with dopt"), "$muted"))
    without = line(("░ ", "$success") if shaded else ("■ ", "$ghost"), (say("without"), "$muted"))
    sizes = [line(sent, f" {amount(last.tokens)}"), line(without, f" ≈{amount(last.without_tokens)}")]
    marks = []
    if any(point.aged for point in context.points):
        marks.append(line(("▲ ", "$accent"), (say("history shortened"), "$muted")))
    if _miss_marks(context):
        marks.append(line(("✕ ", "$error"), (say("miss"), "$muted")))
    wordings = ([*sizes, *marks], [sent, without, *marks])
    return first_that_fits(width, *(Content(gap).join(parts) for parts in wordings for gap in ("   ", " ")))
