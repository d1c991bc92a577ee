"""What the engine remembers of a session beside its results. It is saved after every event.

Each part has one owner, named in its docstring: only that module changes it. Any module may read it.
"""

from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

import orjson

from dopt.core.billing.meter import Meter
from dopt.core.session.format_1 import upgraded
from dopt.core.store import sessions
from dopt.core.store.database import Store


@dataclass(frozen=True)
class Abilities:
    """What a harness can do for one agent, from `can` in its `start` event."""

    recover: bool = True  # the agent is offered the recover tool
    tools: bool = True  # it can offer dopt's tools at all
    shell: bool = True  # the host's permission rules can govern our shell
    dedupe: bool = True  # it tells dopt when results leave the context
    age: bool = True
    stub_calls: bool = True  # it applies `rewrite.calls`
    drop_reasoning: bool = True  # a rewrite takes earlier reasoning out of the prompt
    rewrite_notes: bool = False  # it applies `rewrite.notes`, which change text that dopt injected
    confirm_ageing: bool = False  # it answers each `rewrite` with an `aged` event
    marks: bool = True  # it places `marks`; the planner counts on that only until the usage shows otherwise
    short_tail: bool = True  # it applies `short_tail`, and the user has not chosen a lifetime
    add_tools: bool = False  # it can add a tool without disturbing history
    hide_at_once: bool = True  # else a tool leaves the list only when history is rewritten or summarised
    inject_at_start: bool = True
    save: bool = True  # it can change what the model is sent; else there are only tiers, tools and statistics
    warm: bool = False  # it sends a keep-alive when asked
    one_conversation: bool = True  # else it cannot tell them apart, and may recover from its earlier sessions here
    declare_tools: bool = False  # dopt's tools are in the request only because the adapter puts them there


@dataclass(frozen=True)
class Setup:
    """What the harness said in `start`. Owner: `engine/opening.py`."""

    can: Abilities = field(default_factory=Abilities)
    price_multiples: dict[str, float] = field(default_factory=dict)
    compacts_at_tokens: float = 0  # 0: not known
    replayed: bool = False


@dataclass
class Progress:
    """Owner: `engine/agent.py`."""

    step: int = 0  # requests answered
    turn: int = 0
    first_turn: int = 0  # the oldest turn that is still in context
    working: bool = False  # a turn is under way; else the agent waits for its user


@dataclass
class ProtocolState:
    """Owner: `engine/protocol_sender.py`."""

    level: int = 0  # as last sent; a chosen tier that differs is pending
    messages_since: int = 0  # since its last copy
    due: bool = False  # the host's summary took the last copy
    copies: list[str] = field(default_factory=list)  # in context and not yet shrunk, oldest first


@dataclass
class ToolsState:
    """Owner: `engine/tool_offer.py`."""

    offered: list[str] = field(default_factory=list)  # of dopt's own
    hidden: list[str] = field(default_factory=list)  # of the host's
    head: dict[str, float] = field(default_factory=dict)  # its tokens by part; empty if the host does not show them
    recover_waits: bool = False  # it is needed, and cannot join the list yet
    custom: list[str] = field(default_factory=list)  # custom tools that this agent saved


@dataclass
class DeferralState:
    """Owner: `engine/deferral.py`."""

    tokens: dict[str, int] = field(default_factory=dict)  # of each tool that waits until it is loaded
    loaded: list[str] = field(default_factory=list)
    up_front: list[str] = field(default_factory=list)

    @property
    def saved_tokens(self) -> int:
        return sum(tokens for name, tokens in self.tokens.items() if name not in self.loaded)


@dataclass
class MemoryState:
    """Owner: `engine/session_memory.py`."""

    recalled: list[str] = field(default_factory=list)  # the keys of the notes that are in context


@dataclass
class HistoryState:
    """Owner: `engine/history.py`. Tokens are as `tokens.estimate` counts them: multiply by `meter.scale`."""

    has_markers: bool = False
    result_tokens: float = 0
    argument_tokens: float = 0


@dataclass
class AgeingState:
    """Owner: `engine/ager.py`."""

    rent: float = 0  # paid for the young generation's stale text since the last ageing, in uncached input tokens
    old_rent: float = 0  # likewise, since the old generation was last rewritten
    last_step: int = 0  # at which history last aged
    frontier: int = 0  # the number of the last result of the old generation; 0: there is none
    spared_frontier: int = 0  # the one that the last batch stayed behind
    batch_step: int = -1  # at which that batch was offered


@dataclass
class CostState:
    """Owner: `engine/accountant.py`."""

    spent: float = 0  # on prompts, in uncached input tokens
    saved: float = 0
    next_usd: float | None = None  # the next step's prompt, if the cache is warm
    next_cold_usd: float | None = None
    window_tokens: int | None = None  # of the model, where the price list has it


@dataclass
class CacheState:
    """The last request as it was reported, and what has happened since. Owner: `engine/signals/misses.py`."""

    model: str = ""
    prompt_tokens: float = 0
    wrote_short: bool = False  # to the cache with the shorter lifetime
    has_cache: bool = False  # some request has used one
    tools: str = ""  # a hash of the names of the host's tools
    new_tokens: float = 0
    tools_changed: bool = False
    summarised: bool = False


@dataclass
class HarmState:
    """Owner: `engine/signals/harm.py`."""

    extra_tokens: float = 0  # of re-reads and failed edits, which the host alone would not have in its history


@dataclass
class AlertState:
    """Owner: `engine/signals/alerter.py`."""

    told: list[str] = field(default_factory=list)  # the keys of the latest alerts that the host was given


@dataclass(frozen=True)
class State:
    setup: Setup = field(default_factory=Setup)
    progress: Progress = field(default_factory=Progress)
    protocol: ProtocolState = field(default_factory=ProtocolState)
    tools: ToolsState = field(default_factory=ToolsState)
    deferral: DeferralState = field(default_factory=DeferralState)
    memory: MemoryState = field(default_factory=MemoryState)
    history: HistoryState = field(default_factory=HistoryState)
    ageing: AgeingState = field(default_factory=AgeingState)
    costs: CostState = field(default_factory=CostState)
    cache: CacheState = field(default_factory=CacheState)
    harm: HarmState = field(default_factory=HarmState)
    alerts: AlertState = field(default_factory=AlertState)
    meter: Meter = field(default_factory=Meter)  # changed only by its own methods

    @property
    def can(self) -> Abilities:
        return self.setup.can


def load_state(store: Store, session: str) -> State:
    """An unreadable record gives a new state: the originals and the user's choices are kept apart from it."""
    try:
        loaded: State = _from_json(State, upgraded(orjson.loads(sessions.state(store, session))))
        return loaded
    except (orjson.JSONDecodeError, TypeError, LookupError):
        return State()


def _from_json(kind: Any, saved: Any) -> Any:
    """A field that an older version did not save gets its default."""
    if not is_dataclass(kind):
        return saved
    values = {each.name: _from_json(each.type, saved[each.name]) for each in fields(kind) if each.name in saved}
    return kind(**values)  # type: ignore[operator]
