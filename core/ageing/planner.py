"""When a result has gone stale, when a batch pays, and where the old generation ends after it.

Stale text costs rent on every step; a rewrite costs the cache once. As with renting skis, buying when the rent paid
has reached the price is never far from best, however long the session turns out to be.

A usual batch rewrites only the young generation, which is what follows the frontier. The old generation keeps its own
account of rent, and is rewritten when that has reached its own price.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from dopt.core.calls.describe import Call
from dopt.core.config.modes import Depth
from dopt.core.hosts.profile import Kind

LEAST_STALE_TOKENS = 4000
LEAST_FREE_STALE_TOKENS = 1000  # even a free batch takes the model's reasoning away
LEAST_STEPS_APART = 6
LEAST_HURRIED_STEPS_APART = 3  # a host may give up on a session that is rewritten at every step
RISK = 0.1  # were the session to end right after a rewrite, it would have cost at most this share more
# On the one-hour cache the next pause may make the batch free, and a subscription may not count the reads it saves.
HOURLY_PATIENCE = 2.0
SURCHARGE_WEIGHT = 0.5  # of the one-hour write over the five-minute one, which a subscription may not count either
STEPS_TO_COME = 40  # at the start; a session that has lasted is expected to last as long again
MOST_STEPS_TO_COME = 200
OLD_STEPS = 120  # that text is expected to stay as it is, once it is in the old generation
DIGEST_STEPS = 20  # after which a digest ages again

# For a text of 1,000 tokens. In recorded sessions the chance that an edit quotes a text falls with its age, and per
# token with its size, so a short text rests longer.
EDIT_STEPS, READ_STEPS = 26, 6
SIZE_POWER = 0.9
FINISHED_SHARE = 0.7  # of that, once its turn has ended
REPORT_STEPS = 3  # a subagent's, whatever its size


def rest_steps(call: Call, tokens: float, depth: Depth, *, same_turn: bool, edited_since: bool) -> float:
    """How long a result stays whole. Logs, searches and reads of a file edited since are stale once seen."""
    if call.kind is Kind.AGENT:
        return REPORT_STEPS * depth.rest
    is_current_text = call.reading and bool(call.paths) and not edited_since
    steps = EDIT_STEPS if call.kind in (Kind.EDIT, Kind.WRITE) else READ_STEPS * is_current_text
    return steps * depth.rest * (1 if same_turn else FINISHED_SHARE) * math.pow(1000 / max(tokens, 100), SIZE_POWER)


class Reach(Enum):
    """How far back a batch goes."""

    YOUNG = auto()
    ALL = auto()


@dataclass(frozen=True)
class Generation:
    cached_tokens: float  # that a rewrite of it loses; none if they have lapsed
    stale_tokens: float  # that a rewrite would remove, reasoning included
    rent: float  # paid on those since it was last rewritten


@dataclass(frozen=True)
class Outlook:
    """A session before one request. Sizes are in the provider's tokens; prices and costs in uncached input tokens."""

    step: int
    steps_since_ageing: int
    young: Generation
    old: Generation
    read_price: float
    write_price: float  # of what a batch leaves, at the lifetime that it would be given
    spent: float  # on prompts so far
    saved: float
    miss_chance: float = 0  # that this request finds the cache cold, though it has not expired
    hourly: bool = False  # the young generation lapses after five minutes, on the one-hour cache
    crowded: bool = False  # the host is about to summarise


def batch_due(outlook: Outlook, depth: Depth) -> Reach | None:
    young, old = outlook.young, outlook.old
    is_free = not young.cached_tokens
    least_tokens = LEAST_FREE_STALE_TOKENS if is_free else LEAST_STALE_TOKENS
    if outlook.crowded or (is_free and not old.cached_tokens):
        is_too_soon = not is_free and outlook.steps_since_ageing < LEAST_HURRIED_STEPS_APART
        return None if is_too_soon or young.stale_tokens + old.stale_tokens < least_tokens else Reach.ALL
    if young.stale_tokens < least_tokens:
        return None
    allowance = outlook.saved + RISK * outlook.spent + young.stale_tokens * outlook.read_price
    if not is_free:
        patience = depth.patience * (HOURLY_PATIENCE if outlook.hourly else 1)
        if outlook.steps_since_ageing < LEAST_STEPS_APART or not _pays(young, outlook, patience, allowance):
            return None
        allowance -= _cost(young, outlook)
    return Reach.ALL if old.stale_tokens and _pays(old, outlook, depth.patience, allowance) else Reach.YOUNG


def _cost(generation: Generation, outlook: Outlook) -> float:
    """With a warm cache, what stays is written where it would have been read. With a cold one, less is written."""
    staying = max(generation.cached_tokens - generation.stale_tokens, 0)
    extra = max(outlook.write_price - outlook.read_price, 0)
    return max((1 - outlook.miss_chance) * staying - outlook.miss_chance * generation.stale_tokens, 0) * extra


def _pays(generation: Generation, outlook: Outlook, patience: float, allowance: float) -> bool:
    cost = _cost(generation, outlook)
    steps_to_come = min(STEPS_TO_COME + outlook.step, MOST_STEPS_TO_COME)
    return (
        generation.rent >= patience * cost
        and generation.stale_tokens * outlook.read_price * steps_to_come >= cost
        and cost <= max(allowance, 0)
    )


@dataclass(frozen=True)
class StepSize:
    """One step of the young generation, as a batch leaves it."""

    tokens: float
    resting_tokens: float  # of those, what a later batch could remove


def steps_to_promote(steps: Sequence[StepSize], read_price: float, write_price: float) -> int:
    """How many of the oldest join the old generation.

    What joins it is spared the next batch's rewrite, but text in it that is still resting goes on costing rent.
    """
    best, best_gain, gain = 0, 0.0, 0.0
    for count, step in enumerate(steps, 1):
        gain += step.tokens * (write_price - read_price) - step.resting_tokens * read_price * OLD_STEPS
        if gain > best_gain:
            best, best_gain = count, gain
    return best


def hour_pays(young_writes: int, total_losses: int, short_price: float, long_price: float) -> bool:
    """Whether to cache the old generation for an hour, going by the session so far.

    That costs more each time that the whole cache is lost, and once at the start. It spares a write each time that
    only the young generation is written again.
    """
    return young_writes * short_price >= (total_losses + 1) * (long_price - short_price) * SURCHARGE_WEIGHT
