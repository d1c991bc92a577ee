"""How figures and states are worded, wherever they are shown."""

import math
import time
from collections.abc import Callable

from textual.content import Content

from dopt.core.base.display import money, percent
from dopt.core.views.agents import AgentRow
from dopt.core.views.paths import relative
from dopt.tui.text import cut_paths, first_that_fits, line
from dopt.tui.words import phrase, say, span

NEARLY_FULL, FULL = 0.75, 0.9  # shares of a window or a limit
# A sign, the words, fewer words, and the style.
STATES = {
    "working": ("●", phrase("working"), phrase("working"), "$success"),
    "waiting": ("◆", phrase("waits for you"), phrase("your turn"), "$accent bold"),
    "quiet": ("◌", phrase("silent {span}"), phrase("silent"), "$warning"),
    "live": ("●", phrase("running"), phrase("running"), "$success"),
    "ended": ("○", phrase("ended"), phrase("ended"), "$muted"),
    "lost": ("✕", phrase("agent gone"), phrase("gone"), "$error"),
    "outside": ("◇", phrase("without dopt"), phrase("no dopt"), "$secondary"),
}


def dollars(usd: float | None) -> str:
    """In cents, unless that would show nothing."""
    if usd is None:
        return say("unknown")
    return money(usd) if abs(usd) < 0.01 else f"{'-' if usd < 0 else ''}${abs(usd):,.2f}"


def saving_style(value: float | None) -> str:
    return "$muted" if not value else "$success" if value > 0 else "$error"


def saving(share_percent: float | None) -> tuple[str, str]:
    return percent(share_percent), saving_style(share_percent)


def fullness_style(share: float) -> str:
    return "$error" if share >= FULL else "$warning" if share >= NEARLY_FULL else "$primary"


def state(name: str, since: float = 0, *, short: bool = False) -> Content:
    sign, words, fewer, style = STATES[name]
    return line((say(fewer) if short else f"{sign} {say(words, span=span(time.time() - since))}", style))


def agent_name(row: AgentRow) -> Content:
    return line((row.project or row.id, "bold"), (f" {row.branch}" if row.branch else "", "$secondary"))


def cache_left(cold_at: float) -> tuple[str, str]:
    """By the minute, so that a table of agents need not be drawn every second."""
    left_s = math.ceil(cold_at - time.time())
    if not cold_at:
        return "-", "$muted"
    if left_s <= 0:
        return say("expired"), "$muted"
    return (span(left_s), "") if left_s >= 60 else (say("<1 min"), "$warning")


def call_summary(tool: str, summary: str, workspace: str, width: int) -> Content:
    name = line((f"{tool} ", "$secondary"))
    return line(name, cut_paths(relative(summary, workspace), width - name.cell_length))


def could_save(share_percent: float | None) -> Callable[[int], Content]:
    """dopt has saved nothing for an agent that runs without it, so the figure is shown only with room to say so."""
    if share_percent is None:
        return lambda _: line(("-", "$muted"))
    share = f"{share_percent:.0f}%"
    wordings = (say("could save {share}", share=share), say("could {share}", share=share), "-")
    return lambda width: first_that_fits(width, *(line((each, "$muted")) for each in wordings))
