"""Decides when an agent's cache gets a keep-alive, and puts each one on the bill as dopt's own cost.

A keep-alive reads the whole prompt once. They go on only until they have cost half of what a cold cache would, so that
a wait of any length costs at most half as much again as doing nothing.
"""

from dopt.core.billing import bill
from dopt.core.billing.meter import Charge, Usage
from dopt.core.billing.prices import Prices
from dopt.core.engine import events
from dopt.core.engine.context import SessionContext
from dopt.core.engine.replies import Reply
from dopt.core.providers.table import LONG_CACHE_S
from dopt.core.store import spending
from dopt.core.store.spending import NOT_LOGGED, SpendingRecord

MARGIN_S = 30  # before the cache would lapse
SPENT_SHARE = 0.5
MOST_KEEP_ALIVES = 12  # in one wait
HIT_SHARE = 0.9  # of the prompt: a keep-alive that read less than this has missed


class KeepWarm:
    def __init__(self, context: SessionContext) -> None:
        self._context = context
        self._left = 0  # in this wait
        self._has_missed = False

    def answered(self, *, is_waiting: bool) -> Reply:
        """After a step. `is_waiting`: for a tool or a subagent, and not for the user."""
        context = self._context
        is_wanted = is_waiting or (context.config.warm_when_idle and not context.session.parent)
        is_possible = "warm" in context.modes and context.state.can.warm and not self._has_missed
        self._left = self._affordable(context.prices()) if is_wanted and is_possible else 0
        return self._next()

    def warmed(self, event: events.Warmed) -> Reply:
        context, meter, usage = self._context, self._context.state.meter, Usage(**vars(event.usage))
        prices = context.prices()
        usd = bill.count(context.counted, context.model, Charge(usage, Usage(), estimated=False), prices, prices)
        place = (context.session.host, context.session.workspace)
        spending.add(context.store, SpendingRecord(event.time, *place, context.model, NOT_LOGGED, usd, **vars(usage)))
        context.counted["model", context.model, "beside"] += 1  # it is on the bill, but is no step of the agent's
        context.count("keep_alives")
        if usage.cache_read < HIT_SHARE * meter.unlapsed_tokens(event.time):
            self._has_missed, self._left = True, 0
            context.notice("warm", "a keep-alive missed the cache, so there are no more in this session")
        else:
            meter.kept_warm(event.time)
            self._left -= 1
        return self._next()

    def _affordable(self, prices: Prices) -> int:
        is_long = self._context.state.meter.cache_life_s >= LONG_CACHE_S
        loss = (prices.cache_write_1h if is_long else prices.cache_write) - prices.cache_read
        return min(int(SPENT_SHARE * loss / (prices.cache_read or 1)), MOST_KEEP_ALIVES)

    def _next(self) -> Reply:
        context = self._context
        after_s = context.config.warm_after_s or context.state.meter.cache_life_s - MARGIN_S
        return {"warm_after_s": after_s} if self._left > 0 and after_s > 0 else {}
