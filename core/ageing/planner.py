"""When a result has gone stale, and when one rewrite of all that is stale pays.

Stale text costs rent on every step; a rewrite costs the cache once. As with renting skis, buying when the rent paid
has reached the price is never far from best, however long the session turns out to be.
"""

import math
from dataclasses import dataclass

from dopt.core.billing.prices import Prices
from dopt.core.calls.describe import Call
from dopt.core.config.modes import Depth
from dopt.core.hosts.profile import Kind

LEAST_STALE_TOKENS = 4000
LEAST_STEPS_APART = 13
LEAST_HURRIED_STEPS_APART = 3  # a host may give up on a session that is rewritten at every step
TURN_PATIENCE = 0.35  # a finished turn's results are mostly dead, and a pause may have cost the cache anyway
RISK = 0.1  # were the session to end right after a rewrite, it would have cost at most this share more
STEPS_TO_COME = 40  # at the start; a session that has lasted is expected to last as long again
MOST_STEPS_TO_COME = 200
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


@dataclass(frozen=True)
class Outlook:
    """A session before one request. Sizes are in the provider's tokens, costs in uncached input tokens."""

    step: int
    steps_since_ageing: int
    stale_tokens: float  # what a rewrite would remove
    cached_tokens: float  # of history, which after a rewrite has to be written again
    rent: float  # paid on stale text since the last ageing
    spent: float  # on prompts so far
    saved: float
    new_turn: bool
    cold: bool  # the cache has expired, so a rewrite is free
    crowded: bool  # the host is about to summarise


def pays(outlook: Outlook, prices: Prices, depth: Depth) -> bool:
    if outlook.stale_tokens < LEAST_STALE_TOKENS:
        return False
    if outlook.cold or outlook.crowded:
        return outlook.steps_since_ageing >= LEAST_HURRIED_STEPS_APART
    cost = max(outlook.cached_tokens - outlook.stale_tokens, 0) * max(prices.cache_write - prices.cache_read, 0)
    steps_to_come = min(STEPS_TO_COME + outlook.step, MOST_STEPS_TO_COME)
    patience = depth.patience * (TURN_PATIENCE if outlook.new_turn else 1)
    return (
        outlook.steps_since_ageing >= LEAST_STEPS_APART
        and outlook.rent >= patience * cost
        and outlook.stale_tokens * prices.cache_read * steps_to_come >= cost
        and cost <= outlook.saved + RISK * outlook.spent
    )
