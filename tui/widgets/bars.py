"""The one-line bars: whose session this is, the tabs, and the keys."""

from collections.abc import Sequence

from dopt.core.base.display import money, percent
from dopt.core.views.summary import SessionSummary
from dopt.tui.actions import ACTIONS, TABS
from dopt.tui.lines import Line, apart, columns, fit, folder_name, restyled, signed
from dopt.tui.words import say

Hint = tuple[str, str, str]  # key, label, and the action of a click
STATES = {
    "live": ("●", "live", "success"),
    "ended": ("○", "ended", "muted"),
    "lost": ("✕", "agent gone", "error"),
    "outside": ("◇", "without dopt", "warning"),
}


def dollars(usd: float | None) -> str:
    return say("unknown") if usd is None else money(usd)


def state_of(state: str) -> Line:
    sign, word, style = STATES[state]
    return [(f"{sign} {say(word)}", style)]


def header(summary: SessionSummary | None, width: int, *, demo: bool, pinned: bool) -> Line:
    badges = [(" dopt ", "primary reverse bold"), *([(f" {say('DEMO')} ", "accent reverse bold")] if demo else [])]
    left: Line = [(" ", "")]
    right: Line = []
    if summary and (session := summary.shown):
        bill = summary.stats["session"]["bill"]
        named = [*state_of(summary.state), (f"  {folder_name(session.workspace)}", "bold")]
        named += [
            (f"  {'└ ' if session.parent else ''}{session.host}", ""),
            *([(f"  {say('pinned')}", "accent")] if pinned else []),
        ]
        named += ([(f"  {session.model}", "muted")] if width >= 120 else []) + (
            [(f"  {session.title}", "muted")] if width >= 80 else []
        )
        left += restyled(named, "@sessions")
        if bill["steps"]:
            net = (percent(bill["net_percent"], signed=True), f"{signed(bill['net_percent'])} bold")
            saved = say("would save") if summary.outside else say("saved")
            right = [
                (dollars(summary.paid_usd), "bold"),
                (f"  {saved} ≈ " if width >= 80 else "  ≈ ", "muted"),
                net,
                (" ", ""),
            ]
    else:
        left += [(say("no agent is running") if summary else say("Loading…"), "muted @sessions")]
    room = width - columns(badges)
    return [*badges, *restyled(fit(apart(left, right, room), room), "on-surface")]


def tabs(active: str, keys: dict[str, str], width: int, height: int) -> list[Line]:
    """As roomy as fits. If none does, the tabs around the active one, with arrows to the rest."""
    for pad, keyed in (("  ", True), (" ", True), (" ", False), ("", True), ("", False)):
        cells = [_tab(name, name == active, keys[name], pad, keyed=keyed, ruled=height > 1) for name in TABS]
        if sum(map(columns, cells)) <= width:
            break
    first, last, at = 0, len(TABS), TABS.index(active)
    while sum(map(columns, cells[first:last])) + bool(first) + (last < len(TABS)) > width and last - first > 1:
        first, last = (first, last - 1) if last - at > at - first + 1 or at == first else (first + 1, last)
    before = [("‹", "accent bold @previous_tab")] if first else []
    line = [*before, *(span for cell in cells[first:last] for span in cell)]
    line = [*fit(line, width - 1), ("›", "accent bold @next_tab")] if last < len(TABS) else line
    start, length = len(before) + sum(map(columns, cells[first:at])), columns(cells[at])
    return [line, [("─" * start, "border"), ("━" * length, "primary"), ("─" * (width - start - length), "border")]]


def _tab(name: str, active: bool, key: str, pad: str, *, keyed: bool, ruled: bool) -> Line:
    label = say(ACTIONS[name].label)
    style = f"@{name} " + ("muted" if not active else "primary bold" if ruled else "primary bold reverse")
    marked = f"{style} underline" if active else f"{style} accent underline"
    at = label.lower().find(key) if len(key) == 1 else -1
    if at >= 0:
        spans = [(label[:at], style), (label[at], marked), (label[at + 1 :], style)]
    else:
        spans = [(label, style), *([(key, marked)] if keyed else [])]
    return [(pad, style), *spans, (pad, style) if pad else ("│", "border")]


def footer(hints: Sequence[Hint], always: Sequence[Hint], width: int) -> Line:
    """`always` is set to the right. Of `hints`, those that fit, in order."""

    def spelt(hint: Hint) -> Line:
        return [(f" {hint[0]}", f"accent bold @{hint[2]}"), (f" {hint[1]} ", f"muted @{hint[2]}")]

    left, right = list[tuple[str, str]](), [span for hint in always for span in spelt(hint)]
    for hint in hints:
        if columns(left) + columns(spelt(hint)) + columns(right) <= width:
            left += spelt(hint)
    return restyled([*fit(left, width - columns(right)), *right], "on-surface")
