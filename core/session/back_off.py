"""A session whose harm signals have risen does nothing lossy for a while."""

from dataclasses import dataclass, replace
from typing import Any

from dopt.core.store import settings
from dopt.core.store.database import Store
from dopt.core.store.harms import HarmKind, HarmSignal

RECENT_STEPS = 30
FIRST_PAUSE_STEPS = 50  # each further pause is twice as long as the one before
_ENOUGH = 6
# Agents read files again without dopt too. A failed edit or a copied stub shows that the model was misled.
_WEIGHTS: dict[HarmKind, int] = {"recovery": 1, "reread": 1, "failed_edit": 2, "copied_stub": 2}
_NAME = "back_off"


@dataclass(frozen=True)
class BackOff:
    """A session's latest."""

    step: int  # at which it began
    until_step: int
    signals: int  # in the steps before it
    times: int  # that the session has backed off
    is_over: bool = False


def back_off_in(own_settings: dict[str, Any]) -> BackOff | None:
    return BackOff(**own_settings[_NAME]) if isinstance(own_settings.get(_NAME), dict) else None


def is_too_much(recent: list[HarmSignal]) -> bool:
    """A step counts once, by its worst signal: five files that are read again at once are one lapse."""
    by_step: dict[int, int] = {}
    for signal in recent:
        by_step[signal.step] = max(by_step.get(signal.step, 0), _WEIGHTS[signal.kind])
    return sum(by_step.values()) >= _ENOUGH


def begin(store: Store, session: str, step: int, signals: int, last: BackOff | None) -> BackOff:
    earlier = last.times if last else 0
    begun = BackOff(step, step + FIRST_PAUSE_STEPS * 2**earlier, signals, earlier + 1)
    settings.write(store, settings.of_session(session), _NAME, begun)
    return begun


def end(store: Store, session: str, step: int, current: BackOff) -> None:
    settings.write(store, settings.of_session(session), _NAME, replace(current, until_step=step, is_over=True))


def current(store: Store, session: str) -> BackOff | None:
    latest = back_off_in(settings.read(store, settings.of_session(session)))
    return latest if latest and not latest.is_over else None
