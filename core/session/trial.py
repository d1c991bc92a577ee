"""Whether a trial is on, and which sessions it holds out: those run with savings off, and are still metered."""

import random
import time
from dataclasses import dataclass
from typing import Any

from dopt.core.base.errors import DoptError
from dopt.core.store import settings, trial_units
from dopt.core.store.database import Store
from dopt.core.store.sessions import Session
from dopt.core.store.totals import Tally

DEFAULT_SHARE = 0.5  # equal groups need the fewest sessions
_SHARE, _ON_SINCE, _PLACE = "trial_share", "trial_on_since", "trial"
_COUNTS = ("turns", "setbacks", "limit_readings", "limit_points")


@dataclass(frozen=True)
class TrialPlace:
    """What was drawn for a session."""

    unit: int
    held_out: bool


@dataclass(frozen=True)
class TrialSetting:
    on_since: float | None  # None: it is off
    share: float  # of new sessions that are held out


def trial_setting(store: Store) -> TrialSetting:
    shared = settings.read(store, settings.EVERYWHERE)
    return TrialSetting(shared.get(_ON_SINCE), shared.get(_SHARE, DEFAULT_SHARE))


def switch_on(store: Store, share: float | None) -> None:
    with store.transaction():
        before = trial_setting(store)
        if share not in (None, before.share) and trial_units.used(store):
            raise DoptError(
                f"this trial holds out {before.share:.0%}, and sessions drawn at another share cannot be compared with "
                "its own; `trial reset` clears its figures"
            )
        settings.write(store, settings.EVERYWHERE, _SHARE, share or before.share)
        settings.write(store, settings.EVERYWHERE, _ON_SINCE, before.on_since or time.time())


def switch_off(store: Store) -> None:
    """Every session leaves the trial for good. The figures so far stay."""
    settings.write(store, settings.EVERYWHERE, _ON_SINCE, None)


def reset(store: Store) -> None:
    with store.transaction():
        switch_off(store)
        trial_units.clear(store)


def draw(store: Store, session: Session) -> None:
    """For a new session. One that has been drawn keeps its place."""
    setting, scope = trial_setting(store), settings.of_session(session.id)
    if setting.on_since and _PLACE not in settings.read(store, scope):
        held_out = random.random() < setting.share
        unit = trial_units.begin(store, session.host, held_out=held_out)
        settings.write(store, scope, _PLACE, {"on_since": setting.on_since, "unit": unit, "held_out": held_out})


def follow(store: Store, source_scopes: list[str], fork: Session) -> None:
    """A fork takes its source's place in the trial, or like it has none."""
    theirs = _drawn([settings.read(store, scope) for scope in source_scopes])
    settings.write(store, settings.of_session(fork.id), _PLACE, theirs or {})


def add_usage(store: Store, place: TrialPlace, model: str, counted: Tally) -> None:
    """Whatever is added to a session's totals is added to its row of the trial."""

    def billed(wanted: str) -> float:
        return sum(value for (topic, _, measure), value in counted.items() if (topic, measure) == ("model", wanted))

    is_real = not billed("estimated_steps")
    amounts = {name: counted.get(("count", name, "total"), 0) for name in _COUNTS} | {
        "steps": billed("steps") - billed("beside"),
        "usd": billed("usd") if is_real else 0,
        "unpriced_steps": max(billed("steps") - (billed("priced_steps") if is_real else 0), 0),
    }
    if any(amounts.values()):
        trial_units.add(store, place.unit, model, **amounts)


def place_in(layers: list[dict[str, Any]], shared: dict[str, Any]) -> TrialPlace | None:
    """`layers`: the settings of a session and of its ancestors."""
    drawn = _drawn(layers)
    if drawn and drawn["on_since"] == shared.get(_ON_SINCE):
        return TrialPlace(drawn["unit"], drawn["held_out"])
    return None


def _drawn(layers: list[dict[str, Any]]) -> dict[str, Any] | None:
    return next((layer[_PLACE] for layer in layers if layer.get(_PLACE)), None)
