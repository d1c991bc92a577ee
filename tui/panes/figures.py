"""The overview's panels, each drawn for the room that it has."""

from collections.abc import Callable
from itertools import accumulate, pairwise

from dopt.core.base.display import amount, percent
from dopt.core.base.markers import result_id
from dopt.core.views.advice import Advice
from dopt.core.views.overview import ContextUsage
from dopt.core.views.summary import SessionSummary
from dopt.tui.lines import Line, apart, columns, fit, meter, restyled, signed, wrap
from dopt.tui.plot import AXIS, plot
from dopt.tui.widgets.bars import dollars
from dopt.tui.words import say

# The pattern stands in for the colour where a theme has none of its own.
_PARTS = {
    "head": ("▓", "muted"),
    "results": ("█", "primary"),
    "arguments": ("▒", "secondary"),
    "prose": ("░", "accent"),
}
_TIPS = {
    "unverified": ("ledger", "Claims that the answer rests on, unverified: {n}"),
    "modes_off": ("savings", "Savings that are switched off: {n}"),
    "idle_tools": ("tools", "Hide unused tools: {n} tokens in every request"),
    "cold": ("age", "The cache is cold, so ageing is free now"),
    "bulky": ("age", "Age {n} tokens of results now, for one cache rewrite"),
    "tier": ("tier_2", "Have the agent check its work, at tier 2"),
}
_TOKENS = (
    ("uncached tokens", "uncached_tokens"),
    ("cache read", "cache_read_tokens"),
    ("cache write", "cache_write_tokens"),
    ("output", "output_tokens"),
)
_STANDING = (("results", "See what the model was given"), ("sessions", "Switch to another agent"))


def growth(context: ContextUsage, summary: SessionSummary, width: int, height: int, *, shaded: bool) -> list[Line]:
    last = context.points[-1]
    legend = [
        *([(" " * AXIS, "")] if width >= 70 else []),
        ("█ " if shaded else "■ ", "primary"),
        (f"{say('with dopt')} ", "muted"),
        (amount(last.tokens), "bold"),
        ("  ░ ", "success") if shaded else ("  ■ ", "ghost"),
        (f"{say('without, est.')} ", "muted"),
        (amount(last.without_tokens), "bold"),
        ("  ▲ ", "accent"),
        (say("ageing"), "muted"),
    ]
    step = [(say("step {n}", n=last.step), "muted")] if width >= 66 else []
    return [*plot(context.points, width, height - 1, shaded=shaded), apart(legend, step, width)]


def fill(context: ContextUsage, width: int, height: int, *, shaded: bool) -> list[Line]:
    whole, roomy = sum(context.fill.values()) or 1, height > len(_PARTS)
    edges = pairwise([0, *(round(width * reached / whole) for reached in accumulate(context.fill.values()))])
    stack: Line = []
    keys: list[Line] = []
    for (name, (pattern, style)), (start, end) in zip(_PARTS.items(), edges, strict=True):
        stack.append(((pattern if shaded else "▆" if roomy else "▄") * (end - start), style))
        key, share = [(f"{pattern if shaded else '■'} ", style), (say(name), "muted")], context.fill[name] / whole
        figures = [(amount(context.fill[name]), "bold"), (f"{share:6.0%}", "muted")]
        keys.append(apart(key, figures, width) if roomy else [*key, (f" {share:.0%}", "")])
    if roomy:
        return [stack, *keys]
    gap = " " * min(max((width - sum(map(columns, keys))) // 3, 1), 3)
    return [stack, [span for key in keys for span in [*key, (gap, "")]][:-1]]


def tips(advice: list[Advice], key: Callable[[str], str], width: int, height: int) -> list[Line]:
    offered = [(_TIPS[each.topic][0], say(_TIPS[each.topic][1], n=amount(each.amount)), "") for each in advice]
    lines: list[Line] = []
    for action, words, style in [*offered, *((action, say(words), "muted") for action, words in _STANDING)]:
        lead = [(f" {key(action)} ", "accent bold on-surface"), (" ", "")]
        wrapped = wrap(words, width if height > 1 else 999, style, lead)
        if len(lines) + len(wrapped) <= height:
            lines += [restyled(line, f"@{action}") for line in wrapped]
    return lines


def bill(summary: SessionSummary, width: int) -> list[Line]:
    both = [summary.stats["session"], *([summary.stats["all_time"]] if not summary.outside else [])]
    bills = [each["bill"] for each in both]

    def row(name: str, cells: list[tuple[str, str]], style: str = "muted") -> Line:
        return apart([(name, style)], [span for cell in cells for span in fit([cell], 9 + (width > 40), ">")], width)

    headings = [say("with dopt")] if summary.outside else [say("session"), say("all time")]
    lines = [
        row("", [(heading, "muted") for heading in headings]),
        row(say("bill"), [(dollars(each["usd"]), "bold") for each in bills], ""),
        row(say("net saving, est."), [(dollars(each["net_usd"]), signed(each["net_usd"])) for each in bills], ""),
        row(
            f"  {say('of the whole bill')}",
            [(percent(each["net_percent"], signed=True), signed(each["net_percent"])) for each in bills],
        ),
        row(say("steps"), [(f"{each['steps']:,}", "") for each in bills]),
    ]
    for name, measure in _TOKENS:
        lines.append(row(say(name), [(amount(each[measure]), "") for each in bills]))
    lines.append(row(say("cache hit rate"), [(percent(each["hit_percent"]), "") for each in bills]))
    for model in dict.fromkeys(model for each in both for model in each["models"]):
        cells = [(dollars(each["models"][model]["usd"]) if model in each["models"] else "-", "") for each in both]
        lines.append(row(model or "?", cells, "secondary"))
    return lines


def largest(context: ContextUsage, width: int) -> list[Line]:
    most = max((each.chars for each in context.largest), default=0) or 1
    return [
        restyled(
            apart(
                [(f"{result_id(each.number):<4} ", "muted"), (f"{each.tool} ", "secondary"), (each.summary, "")],
                [*meter(each.chars / most, width // 6, "primary"), (f"{amount(each.chars):>6}", "")],
                width,
            ),
            f"@open({each.number})",
        )
        for each in context.largest
    ] or [[(say("none"), "muted")]]
