"""Figures of this session beside those of all time."""

from collections.abc import Callable, Sequence
from typing import Any

from textual.content import Content

from dopt.core.base.display import amount, percent
from dopt.core.views.summary import SessionSummary
from dopt.tui.figures import dollars, saving, saving_style
from dopt.tui.text import Part, apart, fit, line, lines
from dopt.tui.words import say

Figure = Callable[[dict[str, Any]], Part]  # of one half of the data of `stats`


def side_by_side(summary: SessionSummary, rows: Sequence[tuple[str, Figure]], width: int) -> Content:
    halves = {say("with dopt") if summary.outside else say("session"): summary.stats["session"]}
    if not summary.outside:
        halves[say("all time")] = summary.stats["all_time"]

    def row(name: str, cells: list[Part]) -> Content:
        return apart(line((name, "$muted")), line(*(fit(line(cell), 10, ">") for cell in cells)), width)

    body = (row(name, [figure(half) for half in halves.values()]) for name, figure in rows)
    return lines([row("", [(title, "$muted") for title in halves]), *body])


def bill(summary: SessionSummary, width: int) -> Content:
    def tokens(measure: str) -> Figure:
        return lambda half: amount(half["bill"][measure])

    def of_model(model: str) -> Figure:
        return lambda half: dollars(half["models"][model]["usd"]) if model in half["models"] else "-"

    rows: list[tuple[str, Figure]] = [
        (say("cost"), lambda half: (dollars(half["bill"]["usd"]), "bold")),
        *((f"  {model or '?'}", of_model(model)) for model in summary.stats["session"]["models"]),
        (
            say("dopt saved, estimated"),
            lambda half: (dollars(half["bill"]["net_usd"]), saving_style(half["bill"]["net_usd"])),
        ),
        (f"  {say('of the bill without it')}", lambda half: saving(half["bill"]["net_percent"])),
        (say("steps"), lambda half: f"{half['bill']['steps']:,}"),
        (say("tokens in, uncached"), tokens("uncached_tokens")),
        (say("tokens read from cache"), tokens("cache_read_tokens")),
        (say("tokens written to cache"), tokens("cache_write_tokens")),
        (say("tokens out"), tokens("output_tokens")),
        (say("cache hit rate"), lambda half: percent(half["bill"]["hit_percent"])),
    ]
    return side_by_side(summary, rows, width)
