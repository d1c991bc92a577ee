"""Measures an agent's two generations for the planner, and finds where the frontier goes after a batch."""

from collections.abc import Mapping
from itertools import groupby

from dopt.core.ageing import planner
from dopt.core.ageing.entry import Change, HistoryEntry
from dopt.core.ageing.planner import StepSize
from dopt.core.billing.prices import Prices
from dopt.core.billing.tokens import Size, flat, size
from dopt.core.engine.context import SessionContext
from dopt.core.engine.history import ResultHistory
from dopt.core.providers.table import provider_of

SYSTEM_SHARE = 0.6  # of the head in recorded sessions; the rest is the opening, which follows the host's last mark


class Generations:
    def __init__(self, context: SessionContext, history: ResultHistory) -> None:
        self._context, self._history, self._meter = context, history, context.state.meter

    @property
    def has_marks(self) -> bool:
        context = self._context
        return "cache" in context.modes and context.state.can.marks and provider_of(context.model).takes_marks

    @property
    def has_short_tail(self) -> bool:
        """It is asked for on any cache, and acts on the one-hour cache. Without ageing, a lapse would be pure loss."""
        context, can = self._context, self._context.state.can
        ages = "ageing" in context.modes and can.age
        return self.has_marks and ages and can.short_tail and provider_of(context.model).has_two_lifetimes

    @property
    def _keeps_prefix(self) -> bool:
        """Whether the cache serves what comes before a batch's first change."""
        is_marked = self.has_marks or provider_of(self._context.model).matches_any_prefix
        is_checked = self._meter.has_cache_figures or self._context.state.setup.replayed
        return is_marked and is_checked and self._meter.cache.frontier_holds

    @property
    def frontier(self) -> HistoryEntry | None:
        """The last result of the old generation."""
        return self._history.entries.get(self._context.state.ageing.frontier) if self._keeps_prefix else None

    @property
    def spared_frontier(self) -> HistoryEntry | None:
        """If the coming request carries a batch: the frontier that it stays behind."""
        state = self._context.state
        is_this_request = state.ageing.batch_step == state.progress.step
        return self._history.entries.get(state.ageing.spared_frontier) if is_this_request else None

    @property
    def head_tokens(self) -> float:
        """What stays in the cache when all of the history is rewritten."""
        return self._meter.head_tokens * (1 if self._keeps_prefix else SYSTEM_SHARE)

    @property
    def old_end_tokens(self) -> float:
        """What stays in the cache when the young generation is rewritten."""
        return max(self._meter.cache.old_tokens, self.head_tokens) if self.frontier else self.head_tokens

    def promotes(self, prices: Prices, *, lapsed: bool) -> bool:
        """Whether a batch would now leave an old generation."""
        cache = self._meter.cache
        if not (self._meter.hourly and self.has_short_tail):
            return self._keeps_prefix
        young_writes = cache.young_writes + 1 if lapsed else cache.young_writes
        pays = planner.hour_pays(young_writes, cache.total_losses, prices.cache_write, prices.cache_write_1h)
        return self._keeps_prefix and pays

    def write_price(self, prices: Prices, *, promotes: bool) -> float:
        """Of what a batch leaves."""
        is_long = self._meter.hourly and (promotes or not self.has_short_tail)
        return prices.cache_write_1h if is_long else prices.cache_write

    def next_frontier(
        self, start: HistoryEntry | None, changes: list[Change], resting: Mapping[int, float], prices: Prices
    ) -> HistoryEntry | None:
        """`start`: the frontier that this batch stays behind. `resting`: what later ones could remove, by entry.

        It stands after a step's last result, since all the calls of a step come before its first.
        """
        meter, after = self._meter, {change.entry.number: _size_after(change) for change in changes}
        steps = [list(entries) for _, entries in groupby(self._after(start), lambda entry: entry.step)]
        prose_tokens = self._prose_tokens_per_step()
        sizes = [
            StepSize(
                prose_tokens + meter.tokens(sum((after.get(each.number, each.whole) for each in entries), Size())),
                meter.scale * sum(resting.get(each.number, 0) for each in entries),
            )
            for entries in steps
        ]
        count = planner.steps_to_promote(sizes, prices.cache_read, self.write_price(prices, promotes=True))
        return next((entries[-1] for entries in reversed(steps[:count]) if not entries[-1].pinned), start)

    def tokens_up_to(self, frontier: HistoryEntry) -> float:
        """In the next request."""
        meter, young = self._meter, sum((entry.whole for entry in self._after(frontier)), Size())
        prose_tokens = self._prose_tokens_per_step() * (self._context.state.progress.step - frontier.step)
        return max(meter.next_tokens - meter.tokens(young) - prose_tokens, meter.head_tokens)

    def _after(self, frontier: HistoryEntry | None) -> list[HistoryEntry]:
        return [entry for entry in self._history.entries.values() if not frontier or entry.step > frontier.step]

    def _prose_tokens_per_step(self) -> float:
        """Messages, and what the host adds, are taken to be spread evenly."""
        meter, entries = self._meter, self._history.entries.values()
        calls = meter.tokens(sum((entry.whole for entry in entries), Size()))
        steps = self._context.state.progress.step - min((entry.step for entry in entries), default=0) + 1
        return max(meter.next_tokens - meter.head_tokens - meter.reasoning_tokens - calls, 0) / max(steps, 1)


def _size_after(change: Change) -> Size:
    return size(change.text) + (size(flat(change.arguments)) if change.arguments else change.entry.arguments)
