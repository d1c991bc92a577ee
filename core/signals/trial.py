"""The trial's result: sessions with savings against those held out, on the usage that the hosts reported."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from dopt.core.session.trial import trial_setting
from dopt.core.signals.rate_ratio import Observation, rate_ratio, typical_ratio
from dopt.core.store import trial_units
from dopt.core.store.database import Store
from dopt.core.store.trial_units import TrialUnit

LEAST_SESSIONS = 10  # in each group
SAME_WITHIN_PERCENT = 10

TrialMeasure = Literal["usd_per_turn", "steps_per_turn", "setbacks_per_100_steps", "limit_points_per_turn"]
TrialVerdict = Literal["too_early", "lower", "higher", "same"]  # with savings

# Each measure's amount, and what it is divided by. None: the session says nothing of it.
_MEASURES: dict[TrialMeasure, Callable[[TrialUnit], tuple[float, float] | None]] = {
    "usd_per_turn": lambda unit: None if unit.unpriced_steps == unit.steps else (unit.usd, max(unit.turns, 1)),
    "steps_per_turn": lambda unit: (unit.steps, max(unit.turns, 1)),
    "setbacks_per_100_steps": lambda unit: (unit.setbacks, unit.steps / 100),
    "limit_points_per_turn": lambda unit: (unit.limit_points, max(unit.turns, 1)) if unit.limit_readings else None,
}


@dataclass(frozen=True)
class TrialComparison:
    measure: TrialMeasure
    with_savings: float | None  # None: no session has it
    held_out: float | None
    # By how much the savings lower it, with the 95% interval: positive is good. All None while there is no interval.
    saving_percent: float | None
    low_percent: float | None
    high_percent: float | None
    verdict: TrialVerdict


@dataclass(frozen=True)
class TrialResult:
    on: bool
    share: float  # of new sessions that are held out
    sessions_with_savings: int
    sessions_held_out: int
    unpriced_steps: int  # left out of the cost
    comparisons: list[TrialComparison]  # of the groups' totals
    typical: TrialComparison  # the cost of a turn in the typical session, which is known sooner


def trial_result(store: Store) -> TrialResult:
    setting, units = trial_setting(store), trial_units.used(store)
    held_out = sum(unit.held_out for unit in units)
    return TrialResult(
        on=setting.on_since is not None,
        share=setting.share,
        sessions_with_savings=len(units) - held_out,
        sessions_held_out=held_out,
        unpriced_steps=sum(unit.unpriced_steps for unit in units),
        comparisons=[compare(units, measure, setting.share) for measure in _MEASURES],
        typical=compare(units, "usd_per_turn", setting.share, typical=True),
    )


def compare(
    units: Sequence[TrialUnit], measure: TrialMeasure, share: float, *, typical: bool = False
) -> TrialComparison:
    seen = [
        Observation((unit.host, unit.model), unit.held_out, *values)
        for unit in units
        if (values := _MEASURES[measure](unit))
    ]
    on, off = [each for each in seen if not each.held_out], [each for each in seen if each.held_out]
    ratio_of, rate = (typical_ratio, _typical_rate) if typical else (rate_ratio, _rate)
    ratio = ratio_of(seen, share) if min(len(on), len(off)) >= LEAST_SESSIONS else None
    if ratio is None or math.isinf(ratio.high):
        return TrialComparison(measure, rate(on), rate(off), None, None, None, "too_early")
    saving, low, high = (100 * (1 - each) for each in (ratio.estimate, ratio.high, ratio.low))
    return TrialComparison(measure, rate(on), rate(off), saving, low, high, _verdict(low, high))


def _rate(group: list[Observation]) -> float | None:
    return sum(each.amount for each in group) / sum(each.per for each in group) if group else None


def _typical_rate(group: list[Observation]) -> float | None:
    logs = [math.log(each.amount / each.per) for each in group if each.amount > 0]
    return math.exp(sum(logs) / len(logs)) if logs else None


def _verdict(low: float, high: float) -> TrialVerdict:
    least = 1e-6  # two groups that are exactly alike differ by rounding
    if low > least:
        return "lower"
    if high < -least:
        return "higher"
    return "same" if max(-low, high) <= SAME_WITHIN_PERCENT else "too_early"
