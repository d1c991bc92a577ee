"""Compares a rate, such as dollars a turn, between two groups of sessions that were drawn at random. No I/O.

The estimate is the Mantel-Haenszel ratio, which compares like with like: within each host and model. The interval
holds every ratio that, once divided out of the sessions with savings, leaves a difference that the draw could have
made by chance. That rests on the draw, and not on any shape of the costs: one huge session widens the interval, and
cannot decide it. The bound for chance is Robbins's normal mixture, which holds however often one looks.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

ALPHA = 0.05
TIGHTEST_AT = 400  # the number of sessions around which the bound is at its narrowest
_MIXTURE = (-2 * math.log(ALPHA) + math.log(1 - 2 * math.log(ALPHA))) / TIGHTEST_AT


@dataclass(frozen=True)
class Observation:
    stratum: Hashable
    held_out: bool
    amount: float  # such as dollars
    per: float  # such as turns


@dataclass(frozen=True)
class RateRatio:
    """The rate with savings, over the rate without."""

    estimate: float
    low: float
    high: float  # may be infinite


def rate_ratio(observations: Iterable[Observation], held_out_share: float) -> RateRatio | None:
    """Of the groups' totals, in which long sessions weigh most. None if there is nothing to compare."""
    # With u = 1 / ratio, a session's residual is u * a + b, and those of the sessions with savings sum to u * on - off.
    on = off = aa = ab = bb = 0.0
    sessions = 0
    for members in _strata(observations):
        per_off = sum(each.per for each in members if each.held_out)
        per_on = sum(each.per for each in members if not each.held_out)
        rate_on = sum(each.amount for each in members if not each.held_out) / (per_on + per_off)
        rate_off = sum(each.amount for each in members if each.held_out) / (per_on + per_off)
        on, off, sessions = on + rate_on * per_off, off + rate_off * per_on, sessions + len(members)
        for each in members:
            a = (0 if each.held_out else each.amount) - rate_on * each.per
            b = (each.amount if each.held_out else 0) - rate_off * each.per
            weight = _variance_of_draw(each.held_out, held_out_share) * len(members) / (len(members) - 1)
            aa, ab, bb = aa + weight * a * a, ab + weight * a * b, bb + weight * b * b
    if not off:
        return None
    bound = _squared_bound(sessions)
    # The ratios r for which (on - r * off)² <= bound * (aa + 2 * r * ab + r² * bb).
    square, half_linear, constant = off * off - bound * bb, on * off + bound * ab, on * on - bound * aa
    root = math.sqrt(max(half_linear * half_linear - square * constant, 0))
    low = constant / (half_linear + root) if constant > 0 else 0
    return RateRatio(on / off, low, (half_linear + root) / square if square > 0 else math.inf)


def typical_ratio(observations: Iterable[Observation], held_out_share: float) -> RateRatio | None:
    """Of the geometric means of the sessions' own rates. Every session weighs the same, so fewer are needed."""
    difference = size = variance = 0.0
    sessions = 0
    for members in _strata(each for each in observations if each.amount > 0):
        logs = [math.log(each.amount / each.per) for each in members]
        mean, held_out = sum(logs) / len(members), sum(each.held_out for each in members)
        size, sessions = size + held_out * (1 - held_out / len(members)), sessions + len(members)
        for each, log in zip(members, logs, strict=True):
            weight = _variance_of_draw(each.held_out, held_out_share) * len(members) / (len(members) - 1)
            variance += weight * (log - mean) ** 2
            if not each.held_out:
                difference += log - mean
    if not sessions:
        return None
    middle, margin = difference / size, math.sqrt(_squared_bound(sessions) * variance) / size
    return RateRatio(math.exp(middle), math.exp(middle - margin), math.exp(middle + margin))


def _strata(observations: Iterable[Observation]) -> list[list[Observation]]:
    """Those that have sessions in both groups."""
    strata: defaultdict[Hashable, list[Observation]] = defaultdict(list)
    for each in observations:
        strata[each.stratum].append(each)
    return [members for members in strata.values() if len({each.held_out for each in members}) == 2]


def _variance_of_draw(held_out: bool, share: float) -> float:
    """With unequal groups, a session of the smaller one moves the sum more than the mean variance allows for."""
    return max(share * (1 - share), (1 - share if held_out else share) ** 2)


def _squared_bound(sessions: int) -> float:
    """In variances. A single look would have 1.96²."""
    spread = sessions * _MIXTURE
    return (1 + 1 / spread) * math.log((1 + spread) / ALPHA**2)
