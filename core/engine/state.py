"""What the engine remembers of a session beside its results. It is saved after every event."""

from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

import orjson

from dopt.core.accounting import Meter
from dopt.core.store import sessions
from dopt.core.store.database import Store


@dataclass
class Abilities:
    """What a harness can do for one agent, from `can` in its `start` event."""

    recover: bool = True  # the agent is offered the recover tool
    shell: bool = True  # the host's permission rules can govern our shell
    dedupe: bool = True  # it tells dopt when results leave the context
    age: bool = True
    stub_calls: bool = True  # it applies `rewrite.calls`
    drop_reasoning: bool = True  # a rewrite takes earlier reasoning out of the prompt
    rewrite_notes: bool = False  # it applies `rewrite.notes`
    confirm_ageing: bool = False  # it answers each `rewrite` with an `aged` event
    add_tools: bool = False  # it can add a tool without disturbing history
    hide_at_once: bool = True  # else a tool leaves the list only when history is rewritten or summarised
    inject_at_start: bool = True


@dataclass
class State:
    step: int = 0  # requests answered
    turn: int = 0
    first_turn: int = 0  # the oldest turn that is still in context
    level: int = 0  # as last sent; a chosen tier that differs is pending
    since_protocol: int = 0  # messages since its last copy
    protocol_due: bool = False  # the host's summary took the last copy
    protocol_copies: list[str] = field(default_factory=list)  # in context and not yet shrunk, oldest first
    tools: list[str] = field(default_factory=list)  # of ours, as last offered
    hidden_tools: list[str] = field(default_factory=list)
    saved_tools: list[str] = field(default_factory=list)  # custom tools saved by this agent
    recalled: list[str] = field(default_factory=list)
    has_markers: bool = False

    # What fills the context, in `tokens.estimate`'s units: multiply by `meter.scale`.
    results_guess: float = 0
    arguments_guess: float = 0
    reasoning_tokens: float = 0

    rent: float = 0  # paid on stale text since the last ageing, in uncached input tokens
    spent: float = 0  # on prompts, likewise
    saved: float = 0
    aged_step: int = 0
    aged_now: bool = False  # the request in flight is the first after an ageing
    next_usd: float | None = None  # the next step's prompt, if the cache is warm
    next_cold_usd: float | None = None

    can: Abilities = field(default_factory=Abilities)
    price_multiples: dict[str, float] = field(default_factory=dict)  # given by the harness
    compacts_at_tokens: float = 0
    replayed: bool = False
    meter: Meter = field(default_factory=Meter)


def load_state(store: Store, session: str) -> State:
    """An unreadable record gives a new state: the originals and the user's choices are kept apart from it."""
    try:
        loaded: State = _built(State, orjson.loads(sessions.state(store, session)))
        return loaded
    except (orjson.JSONDecodeError, TypeError):
        return State()


def _built(kind: Any, saved: Any) -> Any:
    """A field that an older version did not save gets its default."""
    if not is_dataclass(kind):
        return saved
    return kind(**{each.name: _built(each.type, saved[each.name]) for each in fields(kind) if each.name in saved})  # type: ignore[operator]
