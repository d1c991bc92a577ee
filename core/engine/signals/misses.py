"""Finds the requests that missed the cache, from their usage, and names the cause from what came before them."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace

from dopt.core.billing.meter import Usage
from dopt.core.billing.prices import fast_name
from dopt.core.billing.tokens import Size
from dopt.core.engine import events
from dopt.core.engine.context import SessionContext
from dopt.core.providers.table import LONG_CACHE_S, SHORT_CACHE_S, UNKNOWN, provider_of
from dopt.core.signals.misses import count
from dopt.core.store import misses
from dopt.core.store.misses import Miss, MissCause

LEAST_TOKENS = 2000
LEAST_UNEXPLAINED_SHARE = 0.1  # of the prompt: some caches work in blocks, or lag a little


class MissWatcher:
    def __init__(self, context: SessionContext) -> None:
        self._context, self._state = context, context.state.cache
        self._unexplained: Miss | None = None

    def text_arrived(self, text: Size) -> None:
        self._state.new_tokens += self._context.state.meter.tokens(text)

    def summarised(self) -> None:
        self._state.summarised = True

    def tools_listed(self, names: Iterable[str]) -> None:
        listed = hashlib.sha256("\0".join(sorted(names)).encode()).hexdigest()[:16]
        self._state.tools_changed |= self._state.tools not in ("", listed)
        self._state.tools = listed

    def answered(self, event: events.Assistant, *, changed_tools: bool) -> Miss | None:
        """Before the request is billed, while the meter still tells of the one before. `changed_tools`: dopt did."""
        context, state, usage = self._context, self._state, event.billed
        model = fast_name(context.model) if event.fast else context.model
        miss = self._miss(usage, model, event.time, changed_tools=changed_tools) if usage else None
        if miss:
            misses.add(context.store, miss)
            count(context.counted, miss)
            self._unexplained = miss if miss.cause == "unknown" else None
        usage = usage or Usage()
        state.has_cache |= bool(usage.cache_read or usage.cache_write or usage.cache_write_1h)
        state.model, state.wrote_short = model, bool(usage.cache_write)
        state.prompt_tokens, state.new_tokens = usage.prompt, usage.output
        state.summarised = state.tools_changed = False
        return miss

    def explained(self, event: events.MissExplained) -> None:
        """The host can see causes that dopt cannot, such as a change of effort."""
        miss, context = self._unexplained, self._context
        if miss and miss.step == event.step:
            self._unexplained = None
            misses.explain(context.store, miss.session, miss.step, event.cause, event.detail)
            count(context.counted, miss, -1)
            count(context.counted, replace(miss, cause=event.cause))

    def _miss(self, usage: Usage, model: str, now: float, *, changed_tools: bool) -> Miss | None:
        context, state = self._context, self._state
        if not (state.has_cache or provider_of(context.model) is not UNKNOWN):
            return None
        # If the history has shrunk, then less than the last request could have been read.
        expected = min(state.prompt_tokens, usage.prompt - state.new_tokens)
        tokens = round(expected - usage.cache_read)
        if tokens < LEAST_TOKENS:
            return None
        idle_s = max(now - context.state.meter.at, 0)
        cause = "model" if model != state.model else self._cause(now, idle_s, changed_tools=changed_tools)
        if cause == "unknown" and tokens < LEAST_UNEXPLAINED_SHARE * expected:
            return None
        prices, uncached = context.prices(model, now, usage.prompt), replace(usage, cache_read=0)
        extra = max(uncached.prompt_cost(prices) / uncached.prompt - prices.cache_read, 0)
        usd = None if prices.usd_per_token is None else tokens * extra * prices.usd_per_token
        return Miss(context.session.id, context.state.progress.step + 1, now, cause, "", idle_s, tokens, usd)

    def _cause(self, now: float, idle_s: float, *, changed_tools: bool) -> MissCause:
        """Where there are several, the one that would have lost the cache whatever else had happened."""
        context, state = self._context, self._state
        meter, provider = context.state.meter, provider_of(context.model)
        is_ours = not context.state.setup.replayed  # a replay's usage was recorded without dopt
        short_part_lapsed = provider.has_two_lifetimes and state.wrote_short and idle_s > SHORT_CACHE_S
        if meter.expired(now):
            return "idle"
        if state.summarised:
            return "summary"
        if is_ours and meter.aged and not short_part_lapsed:  # a change of tools waits for an ageing, and so is free
            return "ageing"
        if state.tools_changed or (is_ours and changed_tools):
            return "tools"
        may_lapse_early = not provider.has_two_lifetimes and provider.cache_life_s <= LONG_CACHE_S
        return "idle" if short_part_lapsed or (may_lapse_early and idle_s > SHORT_CACHE_S) else "unknown"
