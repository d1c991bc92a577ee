"""trial: switch it, or compare its two groups."""

from collections.abc import Callable
from dataclasses import asdict

from dopt.core.base.display import counted, money, table
from dopt.core.base.errors import DoptError
from dopt.core.session import trial as switches
from dopt.core.signals.trial import (
    SAME_WITHIN_PERCENT,
    TrialComparison,
    TrialMeasure,
    TrialResult,
    TrialVerdict,
    trial_result,
)
from dopt.core.verbs.scope import Answer, Scope

HELD_OUT = "the trial holds this session out, so its savings are off"
_ROWS: dict[TrialMeasure, tuple[str, Callable[[float], str]]] = {
    "usd_per_turn": ("cost a turn", money),
    "steps_per_turn": ("steps a turn", "{:.1f}".format),
    "setbacks_per_100_steps": ("harm signals per 100 steps*", "{:.1f}".format),
    "limit_points_per_turn": ("points of the limit a turn", "{:.2f}".format),
}
_VERDICTS: dict[TrialVerdict, str] = {
    "too_early": "too early",
    "lower": "lower with savings",
    "higher": "higher with savings",
    "same": f"the same, within {SAME_WITHIN_PERCENT}%",
}
_FOOTNOTE = (
    "What is saved compares sessions of the same host and model.\n"
    "* with every re-read and failed edit, aged or not, so that both groups are counted alike"
)


def trial(scope: Scope, action: str | None = None, share_percent: int | None = None, *, yes: bool = False) -> Answer:
    if share_percent is not None and action != "on":
        raise DoptError("--share goes with `trial on`")
    if action == "reset" and not yes:
        text = "this ends the trial and clears its figures; to go on, give `trial reset --yes`"
        return Answer(text, asdict(trial_result(scope.store)))
    if action == "on":
        switches.switch_on(scope.store, share_percent / 100 if share_percent else None)
    elif action == "off":
        switches.switch_off(scope.store)
    elif action == "reset":
        switches.reset(scope.store)
    result = trial_result(scope.store)
    texts = {
        "on": f"the trial is on: {result.share:.0%} of new sessions, drawn at random, run with savings off",
        "off": "the trial is off: every session has its savings from the next step, and the figures stay",
        "reset": "the trial is off, and its figures are cleared",
    }
    return Answer(texts[action] if action else _report(result), asdict(result))


def _report(result: TrialResult) -> str:
    if not (result.on or result.sessions_held_out or result.sessions_with_savings):
        return "no trial yet; `trial on` runs some new sessions with savings off, and compares the real bills"
    state = f"on, holding out {result.share:.0%} of new sessions" if result.on else "off"
    heading = ("", "with savings", "held out", "saved", "95% interval", "")
    sessions = ("sessions", result.sessions_with_savings, result.sessions_held_out, "", "", "")
    cost, *others = map(_row, result.comparisons)
    typical = ("cost a turn, typical session", *_row(result.typical)[1:])
    lines = [f"The trial is {state}.", "", table([heading, sessions, cost, typical, *others], " >>>>"), ""]
    if result.unpriced_steps:
        lines.append(f"The cost leaves out {counted(result.unpriced_steps, 'step')} with no known price or usage.")
    return "\n".join([*lines, _FOOTNOTE])


def _row(each: TrialComparison) -> tuple[str, ...]:
    name, shown = _ROWS[each.measure]
    rates = ["-" if rate is None else shown(rate) for rate in (each.with_savings, each.held_out)]
    if each.saving_percent is None:
        return (name, *rates, "-", "-", "no readings" if rates == ["-", "-"] else _VERDICTS[each.verdict])
    interval = f"{each.low_percent:+.0f}% to {each.high_percent:+.0f}%"
    return (name, *rates, f"{each.saving_percent:+.0f}%", interval, _VERDICTS[each.verdict])
