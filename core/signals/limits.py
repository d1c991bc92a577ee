"""A subscription's limits: how much is used, when each resets, and when the present pace would reach it."""

from dataclasses import dataclass

from dopt.core.base.display import duration
from dopt.core.store import limit_readings
from dopt.core.store.database import Store
from dopt.core.store.limit_readings import LimitReading

HOUR_S, DAY_S, WEEK_S = 3600, 86_400, 7 * 86_400
_RESET_JITTER_S = 120  # a reset that is reported as "in so many seconds" moves a little from reading to reading
_LEAST_SHARE_OF_SPAN = 1 / 6  # readings are in whole points, so a shorter stretch says nothing of the pace


@dataclass(frozen=True)
class PlanLimit:
    host: str
    window_s: int
    used_percent: float
    read_at: float
    resets_at: float | None
    points_per_hour: float | None  # None: too few readings
    reached_at: float | None  # at that pace; None: not before it resets

    @property
    def name(self) -> str:
        return "week" if self.window_s == WEEK_S else duration(self.window_s)


def plan_limits(store: Store, now: float, host: str | None = None) -> list[PlanLimit]:
    """A limit that has reset since its last reading is left out: its use is not known."""
    return [
        _limit(store, last, now)
        for last in limit_readings.latest(store)
        if host in (None, last.host) and now < (last.resets_at or last.at + last.window_s)
    ]


def record(store: Store, reading: LimitReading) -> float:
    """Keep a reading, and give by how many points the use has risen since the one before."""
    last = next(iter(limit_readings.around(store, reading.host, reading.window_s, reading.at)), None)
    if last is None or not _same_period(last, reading):
        limit_readings.add(store, reading)
        return 0
    # Answers to parallel requests can come out of order, so a small fall is an older reading.
    is_older = 0 < last.used_percent - reading.used_percent <= 2 and reading.at - last.at < 600
    is_repeat = last.used_percent == reading.used_percent and reading.at - last.at < 300
    if not (is_older or is_repeat):
        limit_readings.add(store, reading)
    return max(reading.used_percent - last.used_percent, 0)


def _limit(store: Store, last: LimitReading, now: float) -> PlanLimit:
    pace, reached_at = _pace(store, last, now), None
    if last.used_percent >= 100:
        reached_at = last.at
    elif pace:
        reached_at = now + (100 - last.used_percent) / pace * HOUR_S
        if reached_at >= (last.resets_at or now + last.window_s):
            reached_at = None
    return PlanLimit(last.host, last.window_s, last.used_percent, last.at, last.resets_at, pace, reached_at)


def _pace(store: Store, last: LimitReading, now: float) -> float | None:
    """Over the last hour. For a limit of days it is over the last day, so that it takes in the night."""
    span_s = DAY_S if last.window_s > DAY_S else HOUR_S
    start, least_s = now - span_s, span_s * _LEAST_SHARE_OF_SPAN
    readings = limit_readings.around(store, last.host, last.window_s, start)
    first = next(each for each in readings if _same_period(each, last))
    began = last.resets_at - last.window_s if last.resets_at else None
    if began is not None and began >= start:
        since, used_then = start, 0.0
    elif now - first.at >= (span_s if span_s == DAY_S else least_s):
        since, used_then = max(first.at, start), first.used_percent
    elif began is not None:  # dopt has only just begun to watch: the mean since the period began
        since, used_then = began, 0
    else:
        return None
    if span_s == HOUR_S and began is not None:
        since = max(since, began)
    if now - since < least_s:
        return None
    return max(last.used_percent - used_then, 0) / (now - since) * HOUR_S


def _same_period(one: LimitReading, other: LimitReading) -> bool:
    return abs((one.resets_at or 0) - (other.resets_at or 0)) <= _RESET_JITTER_S
