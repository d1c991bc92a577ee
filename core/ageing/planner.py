"""When a result has gone stale, and when one rewrite of all that is stale pays.

Stale text costs rent on every step; a rewrite costs the cache once. As with renting skis, buying when the rent paid
has reached the price is never far from best, however long the session turns out to be.
"""

from dataclasses import dataclass

from dopt.core.hosts.calls import Call, Kind
from dopt.core.modes import Depth
from dopt.core.prices import Prices

P = dict(
    gap=10,
    gain=4000,
    read=8,
    edit=12,
    agent=6,
    alpha=0.7,
    cap=100,
    turn_pat=0.3,
    edited=0.5,
    oldturn=0.7,
    horizon=1.0,
    hmin=15,
    pat=1,
    kept=3,
    other=3,
    least=8,
    hmax=200,
    fixed=0,
    think=1,
    tgap=10,
    bare=30,
    longpat=1,
    trim=1,
)


def rest_steps(call: Call, tokens: float, depth: Depth, *, same_turn: bool, edited_since: bool) -> float:
    if call.kind in (Kind.EDIT, Kind.WRITE):
        steps = P["edit"]
    elif call.kind is Kind.RECOVER or (call.reading and call.paths):
        steps = P["read"] * (P["edited"] if edited_since else 1)
    elif call.kind is Kind.AGENT:
        return P["agent"]
    elif call.reading:
        steps = P["other"]
    else:
        return P["kept"]
    return min(steps * (1 if same_turn else P["oldturn"]) * (1000 / max(tokens, 100)) ** P["alpha"], P["cap"])


@dataclass(frozen=True)
class Outlook:
    """A session before one request. Sizes are in the provider's tokens."""

    step: int
    steps_since_ageing: int
    stale_tokens: float  # what a rewrite would remove
    cached_tokens: float  # of history, which after a rewrite has to be written again
    rent: float  # paid on stale text since the last ageing
    ended_turn_steps: int  # the length of the turn that has just ended; 0 in the middle of one
    cold: bool  # the cache has expired, so a rewrite is free
    crowded: bool  # the host is about to summarise


def pays(outlook: Outlook, prices: Prices, depth: Depth) -> bool:
    if outlook.stale_tokens < P["gain"]:
        return False
    if outlook.cold or outlook.crowded:
        return outlook.steps_since_ageing >= 3
    cost = max(outlook.cached_tokens - outlook.stale_tokens, 0) * max(prices.cache_write - prices.cache_read, 0)
    steps_to_come = min(P["hmin"] + P["horizon"] * outlook.step, P["hmax"])
    patience = (
        P["pat"]
        * (P["turn_pat"] if outlook.ended_turn_steps else 1)
        * (P["longpat"] if outlook.ended_turn_steps > 12 else 1)
    )
    return (
        outlook.steps_since_ageing >= P["tgap" if outlook.ended_turn_steps else "gap"]
        and outlook.rent >= patience * (cost + P["fixed"])
        and outlook.stale_tokens * prices.cache_read * steps_to_come >= cost
    )
