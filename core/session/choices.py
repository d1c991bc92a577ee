"""What is in force for a session: its own choices, else its parent's, else the config's."""

from dataclasses import dataclass
from typing import Any

from dopt.core.config.model import Config
from dopt.core.config.modes import DEPTHS, MODES, Depth
from dopt.core.protocol.tiers import TIERS
from dopt.core.session import trial
from dopt.core.session.back_off import BackOff, back_off_in
from dopt.core.session.trial import TrialPlace, place_in
from dopt.core.store import settings
from dopt.core.store.database import Store
from dopt.core.store.sessions import Session


@dataclass(frozen=True)
class Choices:
    level: int
    rearm: int
    modes: dict[str, bool]
    depth: Depth
    hidden_tools: frozenset[str]
    rearm_asked: bool
    age_asked: bool
    trial: TrialPlace | None = None
    back_off: BackOff | None = None  # this agent's latest

    @property
    def held_out(self) -> bool:
        return bool(self.trial and self.trial.held_out)

    @property
    def backed_off(self) -> bool:
        return bool(self.back_off and not self.back_off.is_over)


def choices_of(store: Store, config: Config, scopes: list[str], host: str = "") -> Choices:
    """`scopes`: the session's, then those of its ancestors. A value of the wrong type counts as not set."""
    layers = [settings.read(store, scope) for scope in scopes]
    shared = settings.read(store, settings.EVERYWHERE)

    def first(name: str, default: Any, among: list[dict[str, Any]]) -> Any:
        return next((layer[name] for layer in among if type(layer.get(name)) is type(default)), default)

    hidden = dict.fromkeys(config.hidden_tools, True) | settings.read(store, settings.of_hidden(host))
    return Choices(
        level=min(max(first("level", config.level, layers), 0), len(TIERS) - 1),
        rearm=max(first("rearm", config.rearm, layers), 0),
        modes={name: first(f"mode:{name}", config.modes.get(name, True), [shared]) for name in MODES},
        depth=DEPTHS.get(first("depth", config.depth, [shared]), DEPTHS[config.depth]),
        hidden_tools=frozenset(name for name, hide in hidden.items() if hide is True),
        rearm_asked=first("rearm_asked", False, layers[:1]),
        age_asked=first("age_asked", False, layers[:1]),
        trial=place_in(layers, shared),
        back_off=back_off_in(layers[0]) if layers else None,
    )


def scopes_of(store: Store, session: str) -> list[str]:
    rows = store.query(
        "WITH RECURSIVE up(id) AS (SELECT ? UNION SELECT parent FROM sessions JOIN up USING (id)) "
        "SELECT id FROM up WHERE id NOT NULL",
        session,
    )
    return [settings.of_session(name) for (name,) in rows]


def inherit_choices(store: Store, source: str, fork: Session) -> None:
    """A fork starts at its source's tier and threshold, unless it has its own, and has its place in the trial.

    A subagent follows its parent.
    """
    theirs, own = (settings.read(store, settings.of_session(name)) for name in (source, fork.id))
    for name in () if fork.parent else ("level", "rearm"):
        if name in theirs and name not in own:
            settings.write(store, settings.of_session(fork.id), name, theirs[name])
    if not fork.parent:
        trial.follow(store, scopes_of(store, source), fork)
