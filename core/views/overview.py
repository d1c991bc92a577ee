"""One agent's context: how it grew, what fills it now, and what the next step costs."""

from dataclasses import dataclass

from dopt.core.session.state import State, load_state
from dopt.core.store import misses
from dopt.core.store.database import Store
from dopt.core.store.misses import Miss
from dopt.core.store.results import Age

MAX_POINTS = 400
LARGEST = 20


@dataclass(frozen=True)
class Point:
    """One step; in a long session, the mean of a few."""

    step: int
    tokens: float
    without_tokens: float
    aged: bool


@dataclass(frozen=True)
class LargeResult:
    number: int
    tool: str
    summary: str
    tokens: float  # estimated


@dataclass(frozen=True)
class ContextUsage:
    points: list[Point]
    fill: dict[str, float]  # tokens of the next request: the head or its parts, results, arguments, prose
    largest: list[LargeResult]  # results that are still whole
    misses: list[Miss]
    next_usd: float | None
    next_cold_usd: float | None
    cold_at: float  # 0: no request yet
    window_tokens: float | None
    host_summarises: bool  # at `window_tokens`, which is then less than the model's own window


def window_of(state: State) -> float | None:
    """How far the context can grow. None if that is not known, or if the context has proved the figure wrong."""
    listed = state.costs.window_tokens
    return state.setup.compacts_at_tokens or (listed if listed and listed >= state.meter.prompt_tokens else None)


def tokens_per_char(state: State) -> float:
    """For a text of which only the length is at hand: as in the rest of this session's context."""
    seen = state.meter.seen
    return state.meter.tokens(seen) / seen.chars if seen.chars > 0 and state.meter.tokens(seen) > 0 else 1 / 4


def context(store: Store, session: str) -> ContextUsage:
    state = load_state(store, session)
    meter = state.meter
    points = store.query(
        "SELECT max(step), avg(prompt_tokens), avg(without_tokens), max(aged) FROM steps WHERE session = ? "
        "GROUP BY (step - 1) / ? ORDER BY 1",
        session,
        state.progress.step // MAX_POINTS + 1,
    )
    largest = store.query(
        "SELECT number, tool, summary, shown_chars FROM results WHERE session = ? AND age = ? "
        "ORDER BY shown_chars DESC LIMIT ?",
        session,
        Age.FRESH,
        LARGEST,
    )
    whole = max(meter.next_tokens, 0) if state.progress.step else 0
    head = min(meter.head_tokens, whole)
    results, arguments = (
        max(meter.scale * tokens, 0) for tokens in (state.history.result_tokens, state.history.argument_tokens)
    )
    # The parts are estimates and the whole is reported, so the parts are scaled down to fit.
    shrink = min((whole - head) / max(results + arguments, 1), 1)
    listed = {name: tokens for name, tokens in state.tools.head.items() if tokens > 0}
    parts = {name: head * tokens / sum(listed.values()) for name, tokens in listed.items()} or {"head": head}
    fill = parts | {"results": results * shrink, "arguments": arguments * shrink}
    rate = tokens_per_char(state)
    return ContextUsage(
        points=[Point(step, tokens, without, bool(aged)) for step, tokens, without, aged in points],
        fill=fill | {"prose": max(whole - sum(fill.values()), 0)},
        largest=[LargeResult(number, tool, summary, chars * rate) for number, tool, summary, chars in largest],
        misses=misses.of_sessions(store, [session]),
        next_usd=state.costs.next_usd,
        next_cold_usd=state.costs.next_cold_usd,
        cold_at=meter.at and meter.at + meter.cache_life_s,
        window_tokens=window_of(state),
        host_summarises=bool(state.setup.compacts_at_tokens),
    )
