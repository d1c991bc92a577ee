"""The overview's four headline figures."""

import math
import re
import time
from dataclasses import dataclass
from typing import Any

from rich.cells import cell_len
from textual.renderables.digits import DIGITS, DIGITS3X3_BOLD

from dopt.core.base.display import amount, money, percent
from dopt.core.views.overview import ContextUsage
from dopt.core.views.summary import SessionSummary
from dopt.tui.lines import Line, columns, fit, signed
from dopt.tui.widgets.bars import dollars
from dopt.tui.words import say, span

TITLES = {"cost": "This session", "net": "Net saving · est.", "next": "Next step", "cache": "Cache"}
SECONDS_SHOWN_S = 600
_NUMBER = re.compile(r"([-+]?)(\$?)([\d.:]+)(.*)")
_POINTS = {".": "  ▪", ":": " : "}


@dataclass(frozen=True)
class Card:
    label: str  # where there is no room for a title and notes
    value: str
    style: str
    beside: str  # likewise
    note: str


def card(name: str, summary: SessionSummary, context: ContextUsage, width: int, height: int) -> list[Line]:
    bill = summary.stats["session"]["bill"]
    shown = {"cost": _cost, "net": _net, "next": _next, "cache": _cache}[name](summary, context, bill)
    value = [(shown.value, f"{shown.style} bold")]
    if height < 4:
        more = [(f" {shown.beside}", "muted")]
        return [[(shown.label, "muted")], value + (more if columns(value + more) <= width else [])]
    large = _large(shown.value, shown.style)
    lines = large if large and columns(large[2]) <= width else [[], value, []]
    note = shown.note if cell_len(shown.note) <= width else shown.note.partition(" · ")[0]
    return [fit(line, width, "^") for line in [*lines, [(note, "muted")]]]


def _cost(summary: SessionSummary, context: ContextUsage, bill: dict[str, Any]) -> Card:
    steps = say("{n} steps", n=bill["steps"]) if bill["steps"] != 1 else say("1 step")
    note = f"{steps} · {say('{share} cached', share=percent(bill['hit_percent']))}"
    if bill["unpriced_steps"]:
        note = say("{n} steps have no price", n=bill["unpriced_steps"])
    elif bill["estimated_steps"]:
        note = f"{steps} · {say('estimated')}"
    partial = "+?" if bill["usd"] and bill["unpriced_steps"] else ""
    return Card(say("Cost"), dollars(summary.paid_usd) + partial, "", "", note)


def _net(summary: SessionSummary, context: ContextUsage, bill: dict[str, Any]) -> Card:
    usd = "" if bill["net_usd"] is None else money(bill["net_usd"])
    note = " · ".join(filter(None, [say("of the whole bill"), usd]))
    label = say("Would save, est.") if summary.outside else say("Saved, est.")
    value = percent(bill["net_percent"], signed=True)
    return Card(
        label,
        value,
        signed(bill["net_percent"]),
        usd,
        say("would save") + f" {usd}" if summary.outside else note,
    )


def _next(summary: SessionSummary, context: ContextUsage, bill: dict[str, Any]) -> Card:
    tokens, warm = amount(sum(context.fill.values())), time.time() < context.cold_at
    note = say("{n} tokens", n=tokens)
    if warm and context.next_cold_usd is not None:
        note = f"{say('{n} tok', n=tokens)} · {say('{usd} if cold', usd=money(context.next_cold_usd))}"
    usd = context.next_usd if warm else context.next_cold_usd
    return Card(say("Next step"), dollars(usd), "", tokens, note)


def _cache(summary: SessionSummary, context: ContextUsage, bill: dict[str, Any]) -> Card:
    left = math.ceil(context.cold_at - time.time())
    if left <= 0:
        return Card(say("Cache"), say("cold"), "muted", "", say("the next step pays in full"))
    clock = f"{left // 60}:{left % 60:02}" if left < SECONDS_SHOWN_S else span(left)
    return Card(say("Cache cold in"), clock, "warning" if left < 60 else "primary", "", say("until it goes cold"))


def _large(value: str, style: str) -> list[Line] | None:
    """A number three lines high, with its sign and unit in ordinary type."""
    if not (found := _NUMBER.fullmatch(value)):
        return None
    sign, currency, number, unit = found.groups()
    lines = []
    for row in range(3):
        glyphs = (
            DIGITS3X3_BOLD[3 * DIGITS.index(char) + row].ljust(3) if char.isdigit() else _POINTS[char][row]
            for char in number
        )
        before, after = [(sign + currency + " ", f"{style} bold")], [(f" {unit.strip()}", f"{style} bold")]
        lines.append(
            [
                *fit(before if row == 1 else [], columns(before)),
                ("".join(glyphs), style),
                *fit(after if row == 2 else [], columns(after)),
            ]
        )
    return lines
