"""Limits and budget, cache misses, signs of harm, and the trial."""

from dataclasses import dataclass
from typing import Any

from textual.app import ComposeResult
from textual.content import Content

from dopt.core.base.display import amount
from dopt.core.signals.misses import MissTotal
from dopt.core.signals.trial import TrialComparison, TrialResult, trial_result
from dopt.core.verbs.scope import Scope
from dopt.core.views.account import Account
from dopt.core.views.checks import SessionChecks, checks
from dopt.core.views.snapshot import Snapshot
from dopt.tui.alerts import MISS_CAUSES, limit_name, limit_outlook
from dopt.tui.figures import call_summary, dollars, fullness_style, saving_style
from dopt.tui.panes.pane import Pane
from dopt.tui.text import Part, apart, dotted, fit, line, lines, meter
from dopt.tui.widgets.labels import LiveLabel
from dopt.tui.widgets.status import Scroller
from dopt.tui.words import phrase, say

_HARMS = {
    "recovery": phrase("fetched an original back"),
    "reread": phrase("read a shortened file again"),
    "failed_edit": phrase("failed to edit shortened text"),
    "copied_stub": phrase("copied a marker as text"),
}
_MEASURES = {
    "usd_per_turn": phrase("cost a turn"),
    "steps_per_turn": phrase("steps a turn"),
    "setbacks_per_100_steps": phrase("setbacks in 100 steps"),
    "limit_points_per_turn": phrase("% of the limit a turn"),
}
_VERDICTS = {
    "too_early": (phrase("too early to tell"), "$muted"),
    "lower": (phrase("lower with savings"), "$success"),
    "higher": (phrase("higher with savings"), "$error"),
    "same": (phrase("about the same"), ""),
}
INTERVAL_REACH_PERCENT = 50  # to each side of no effect, in an interval's picture


@dataclass(frozen=True)
class Checked:
    snapshot: Snapshot
    session: SessionChecks
    trial: TrialResult


class ChecksPane(Pane[Checked]):
    HELP = phrase(
        "Limits are your subscription's, as the host last reported them. A cache miss is a step that paid again for "
        "text that the provider's cache had held. A sign of harm is a step in which the agent lacked something that "
        "dopt had shortened; when there are many, dopt stops cutting for a while. The trial runs some new sessions "
        "with savings off, and compares the real bills. A turn is one message of yours, with all its steps."
    )

    def __init__(self, **widget: Any) -> None:
        super().__init__(**widget)
        self.page = Scroller(id="check-page")
        self.limits = LiveLabel(title=say("Limits and budget"), classes="box")
        self.misses = LiveLabel(title=say("Cache misses in this session"), classes="box")
        self.harm = LiveLabel(title=say("Signs of harm"), classes="box")
        self.trial = LiveLabel(title=say("Trial: real bills with savings and without"), classes="box")

    def compose(self) -> ComposeResult:
        with self.page:
            yield from (self.limits, self.misses, self.harm, self.trial)

    def enter(self) -> None:
        self.screen.set_focus(self.page)

    def read(self, scope: Scope, snapshot: Snapshot) -> Checked:
        return Checked(snapshot, checks(scope.store, snapshot.summary.shown), trial_result(self.app.feed.store))

    def show(self, data: Checked) -> None:
        self.limits.show(lambda width: gauges(data.snapshot.account, width))
        self.misses.show(lambda width: miss_bars(data.session.misses, width))
        self.harm.show(lambda width: _harm(data.session, data.snapshot.summary.workspace, width))
        self.trial.show(lambda width: _trial(data.trial, width))


def gauges(account: Account, width: int) -> Content:
    """Each with its outlook beside it, or under it where there is no room."""

    def gauge(name: str, share: float, figure: str, outlook: list[str]) -> list[Content]:
        bar = meter(share, min(max(width - 34, 0), 20), fullness_style(share))
        drawn, told = line(fit(line(name), 23), bar, fit(line(figure), 11, ">")), [(each, "$muted") for each in outlook]
        if (beside := line(drawn, "  ", dotted(*told))).cell_length <= width or not told:
            return [beside if told else drawn]
        if (under := line("  ", dotted(*told))).cell_length <= width:
            return [drawn, under]
        return [drawn, *(line("  ", each) for each in told)]

    rows = []
    for limit in account.limits:
        used = say("{n}% used", n=round(limit.used_percent))
        rows += gauge(f"{limit.host} {limit_name(limit)}", limit.used_percent / 100, used, limit_outlook(limit))
    if not account.limits:
        rows.append(line((say("No host has reported a plan's limit."), "$muted")))
    if account.budget_usd:
        spent = say("{spent} of {budget}", spent=dollars(account.today_usd), budget=dollars(account.budget_usd))
        share = account.today_usd / account.budget_usd
        rows += gauge(say("daily budget"), share, say("{n}% used", n=round(100 * share)), [spent])
    return lines(rows)


def miss_bars(misses: list[MissTotal], width: int) -> Content:
    most, rows = max((each.tokens for each in misses), default=0) or 1, []
    for each in misses:
        name = fit(line(f"{each.misses}× {say(MISS_CAUSES[each.cause])}"), 27)
        cost = (
            say("{n} tokens", n=amount(each.tokens)) if each.usd is None else say("cost {usd}", usd=dollars(each.usd))
        )
        bar = meter(each.tokens / most, min(max(width - 41, 0), 30), "$accent" if each.cause == "ageing" else "$error")
        rows.append(apart(line(name, bar).rstrip(), line(cost), min(width, 70)))
    return lines(rows) if rows else line((say("No cache miss."), "$muted"))


def harm_line(session: SessionChecks) -> Content:
    count = sum(session.harm.counts.values())
    if not count:
        return line((say("No sign that the agent needed text that dopt had cut."), "$success"))
    return line(
        (
            say("The agent needed text that dopt had cut: {n}× in {steps} steps", n=count, steps=session.harm.steps),
            "$warning",
        )
    )


def _harm(session: SessionChecks, workspace: str, width: int) -> Content:
    def row(name: Part, *cells: Part) -> Content:
        return apart(line(name), line(*(fit(line(cell), 10, ">") for cell in cells)), min(width, 60))

    rows = [
        harm_line(session),
        row((say("times in 100 steps"), "$muted"), (say("session"), "$muted"), (say("all time"), "$muted")),
    ]
    for kind, rate in session.harm.per_100_steps.items():
        rows.append(
            row(
                say(_HARMS[kind]),
                (f"{rate:.1f}", "$warning" if rate else ""),
                f"{session.all_time_harm.per_100_steps[kind]:.1f}",
            )
        )
    for signal in session.signals:
        lead = line((say("step {n}", n=signal.step) + " ", "$muted"))
        rows.append(
            line(lead, call_summary(say(_HARMS[signal.kind]), signal.subject, workspace, width - lead.cell_length))
        )
    return lines(rows)


def _trial(trial: TrialResult, width: int) -> Content:
    if not (trial.on or trial.sessions_held_out or trial.sessions_with_savings):
        told = (say("No trial yet. `dopt trial on` starts one:"), say("some new sessions then run with savings off."))
        return lines(line((each, "$muted")) for each in told)
    state = (
        say("On: {share} of new sessions run with savings off.", share=f"{trial.share:.0%}")
        if trial.on
        else say("Off.")
    )

    def row(name: Part, *cells: Part) -> Content:
        return line(fit(line(name), 22), *(fit(line(cell), 13, ">") for cell in cells))

    rows = [line(state), row("", (say("with savings"), "$muted"), (say("without"), "$muted"))]
    rows.append(row(say("sessions"), str(trial.sessions_with_savings), str(trial.sessions_held_out)))
    for each in trial.comparisons:
        if each.with_savings is not None or each.held_out is not None:
            figures = row(say(_MEASURES[each.measure]), _rate(each, each.with_savings), _rate(each, each.held_out))
            words, style = _VERDICTS[each.verdict]
            if each.saving_percent is None and width >= 70:
                rows.append(line(figures, "  ", (say(words), style)))
            else:
                rows += [figures, line("  ", _interval(each, width), (say(words), style))]
    return lines(rows)


def _rate(comparison: TrialComparison, rate: float | None) -> str:
    return "-" if rate is None else dollars(rate) if comparison.measure == "usd_per_turn" else f"{rate:.1f}"


def _interval(each: TrialComparison, width: int) -> Content:
    """The 95% interval of the saving, drawn around ┼, which is no effect."""
    if each.saving_percent is None or each.low_percent is None or each.high_percent is None:
        return Content()
    half = 10

    def place(percent: float) -> int:
        return half + min(max(round(half * percent / INTERVAL_REACH_PERCENT), -half), half)

    style, cells = saving_style(each.saving_percent), [("─", "$rule")] * (2 * half + 1)
    for at in range(place(each.low_percent), place(each.high_percent) + 1):
        cells[at] = ("━", style)
    cells[half], cells[place(each.saving_percent)] = ("┼", "$muted"), ("●", style)
    words = say(
        "saves {n}% (95%: {low} to {high})",
        n=round(each.saving_percent),
        low=round(each.low_percent),
        high=round(each.high_percent),
    )
    return line(*(cells if width >= 76 else []), f" {words} ")
