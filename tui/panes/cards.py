"""The overview's four headline figures."""

import math
import time
from dataclasses import dataclass

from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.reactive import var
from textual.widgets import Digits

from dopt.core.base.display import percent
from dopt.core.views.overview import ContextUsage
from dopt.core.views.summary import SessionSummary
from dopt.tui.figures import dollars
from dopt.tui.text import first_that_fits, line, lines
from dopt.tui.widgets.labels import LiveLabel
from dopt.tui.words import say, span

SECONDS_SHOWN_S = 600
FRAME_COLUMNS = 6  # around a title


@dataclass(frozen=True)
class Headline:
    titles: tuple[str, ...]  # the first that fits is shown; likewise the notes
    value: str
    role: str  # of the theme
    notes: tuple[str, ...]


class Card(Container):
    """Two lines; on a large screen, big digits in a frame."""

    headline: var[Headline | None] = var(None, init=False)

    def __init__(self, name: str) -> None:
        super().__init__(id=name)
        self.small, self.large = LiveLabel(), Digits()

    def compose(self) -> ComposeResult:
        yield self.small
        yield self.large

    def watch_headline(self, old: Headline | None, new: Headline) -> None:
        value = line((new.value, f"${new.role} bold"))

        def two_lines(width: int) -> Content:
            title = first_that_fits(width, *(line((each, "$muted")) for each in new.titles))
            return lines(
                [title, first_that_fits(width, *(line(value, (f" {each}", "$muted")) for each in new.notes), value)]
            )

        self.small.show(two_lines)
        self.large.update(new.value)
        if not old or (old.titles, old.notes, old.role) != (new.titles, new.notes, new.role):
            self._frame(new)
            self.large.set_classes(f"-{new.role}")

    def on_resize(self) -> None:
        if self.headline:
            self._frame(self.headline)

    def _frame(self, headline: Headline) -> None:
        room = self.size.width - FRAME_COLUMNS if self.size.width else self.app.size.width
        title, note = (first_that_fits(room, *map(line, each)) for each in (headline.titles, headline.notes))
        if (self.large.border_title, self.large.border_subtitle) != (title.markup, note.markup):
            self.large.border_title, self.large.border_subtitle = title, note


def cost(summary: SessionSummary, _context: ContextUsage) -> Headline:
    bill = summary.stats["session"]["bill"]
    note = say("for {n} steps", n=bill["steps"]) if bill["steps"] != 1 else say("for 1 step")
    if bill["unpriced_steps"]:
        note = say("{n} steps have no price", n=bill["unpriced_steps"])
    elif bill["estimated_steps"]:
        note = f"{note}, {say('estimated')}"
    partial = "+?" if bill["usd"] and bill["unpriced_steps"] else ""
    return Headline(
        (say("Cost of this session"), say("Cost so far")), dollars(summary.paid_usd) + partial, "foreground", (note,)
    )


def net(summary: SessionSummary, _context: ContextUsage) -> Headline:
    bill = summary.stats["session"]["bill"]
    share, usd = bill["net_percent"], bill["net_usd"]
    titles = (say("dopt saved, estimated"), say("Saved, est."))
    if summary.outside:
        titles = (say("dopt would save, est."), say("Would save"))
    notes: tuple[str, ...] = (say("of the bill"),)
    if usd is not None:
        notes = (say("of the bill, or {usd}", usd=dollars(usd)), f"({dollars(usd)})")
    return Headline(titles, percent(share), "muted" if not share else "success" if share > 0 else "error", notes)


def next_step(_summary: SessionSummary, context: ContextUsage) -> Headline:
    titles = (say("Next step's input costs"), say("Next step's input"), say("Next step"))
    if time.time() >= context.cold_at or context.next_cold_usd is None:
        return Headline(titles, dollars(context.next_cold_usd), "foreground", (say("uncached"),))
    return Headline(
        titles, dollars(context.next_usd), "foreground", (say("or {usd} uncached", usd=dollars(context.next_cold_usd)),)
    )


def cache(_summary: SessionSummary, context: ContextUsage) -> Headline:
    left_s = math.ceil(context.cold_at - time.time())
    if left_s <= 0:
        return Headline((say("Prompt cache"),), say("expired"), "muted", (say("while idle"),))
    clock = f"{left_s // 60}:{left_s % 60:02}" if left_s < SECONDS_SHOWN_S else span(left_s)
    titles = (say("Prompt cache expires in"), say("Cache expires in"), say("Cache left"))
    return Headline(titles, clock, "warning" if left_s < 60 else "primary", (say("if no step is made"), say("if idle")))


HEADLINES = {"cost": cost, "net": net, "next": next_step, "cache": cache}
