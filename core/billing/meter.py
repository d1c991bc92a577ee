"""Prices each request twice: with dopt, and as the host alone would have sent it.

The host reports one of the two. The other is estimated from the tokens that dopt removed and added, under the
same cache: cold on both sides or on neither, except that a rewrite of ours, or a lapse of the five-minute tail, costs
our side alone.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from dopt.core.billing.cache_record import CacheRecord
from dopt.core.billing.prices import Prices
from dopt.core.billing.tokens import NOTHING, Calibration, Size
from dopt.core.providers.table import LONG_CACHE_S, SHORT_CACHE_S

WARM_SHARE = 0.7  # a request that read less of the last one than this found the cache cold
MOST_BATCH_ERROR = 0.25  # of the last prompt
SUMMARY_TOKENS = 4000  # the assumed size of a host's own summary
CALL_FRAME_TOKENS = 60  # of output around a call's arguments
_UNCACHED_TOKENS = 50  # a few at the end of each request follow its last mark
DEFAULT_HEAD_TOKENS = 12_000  # system prompt and tools, where no usage is reported


@dataclass(frozen=True)
class Usage:
    """Tokens of one request. No token is in two fields."""

    input: float = 0
    cache_read: float = 0
    cache_write: float = 0
    cache_write_1h: float = 0
    output: float = 0

    @property
    def prompt(self) -> float:
        return self.input + self.cache_read + self.cache_write + self.cache_write_1h

    def prompt_cost(self, prices: Prices) -> float:
        """In uncached input tokens."""
        return (
            self.input
            + self.cache_read * prices.cache_read
            + self.cache_write * prices.cache_write
            + self.cache_write_1h * prices.cache_write_1h
        )

    def resized(self, prompt: float, cached: float) -> "Usage":
        """Another prompt, whose uncached part is billed in the same shares as this one's."""
        cached = min(max(cached, 0), prompt)
        if (rest := self.prompt - self.cache_read) <= 0:
            return Usage(cache_read=cached, cache_write=prompt - cached, output=self.output)
        factor = (prompt - cached) / rest
        return Usage(self.input * factor, cached, self.cache_write * factor, self.cache_write_1h * factor, self.output)

    def cached_for_an_hour(self, up_to_tokens: float) -> "Usage":
        """What is written after so many tokens of the prompt is cached for five minutes."""
        written = self.cache_write + self.cache_write_1h
        long = min(max(up_to_tokens - self.cache_read, 0), written)
        return replace(self, cache_write=written - long, cache_write_1h=long)


@dataclass(frozen=True)
class Charge:
    paid: Usage
    without: Usage
    estimated: bool  # the host reported no cache figures


@dataclass
class Meter:
    """A session's running sizes. `_tokens` are the provider's. Only its own methods change its fields."""

    seen: Size = field(default_factory=Size)  # the history that is in context
    removed: Size = field(default_factory=Size)  # its saving against the host's own, less injected text
    sent: Size = field(default_factory=Size)  # `seen` when the last request had been answered
    sent_removed: Size = field(default_factory=Size)
    calibration: Calibration = field(default_factory=Calibration)
    tools_tokens: float = 0  # the hidden tools, less ours
    dropped_tokens: float = 0  # taken by batches beyond `removed`, such as reasoning, less by the host's own summary
    head_tokens: float = 0
    prompt_tokens: float = 0  # of the last request
    without_tokens: float = 0
    answer_tokens: float = 0
    at: float = 0  # when the last answered request was sent, since a cache's lifetime counts from then
    sent_at: float = 0  # of the request that is under way; 0: the harness has not said
    turn: int = 0  # of the last request that was sent
    starts_turn: bool = False  # the request that is under way is a turn's first
    model: str = ""  # as the requests name it
    has_switched: bool = False  # since the last request, to a model that has none of this history in its cache
    left_models: dict[str, float] = field(default_factory=dict)  # when each last had the history as it is now
    has_cache_figures: bool = True  # in the usage of the last request
    cache: CacheRecord = field(default_factory=CacheRecord)
    cache_life_s: float = 0
    cached_model: str = ""  # the model that `cache_life_s` is for
    life_is_told: bool = False  # by the harness, so nothing is assumed
    hourly: bool = False  # the host's last write to the cache was for an hour
    warmed_at: float = 0  # of the last keep-alive
    cold_streak: int = 0
    rewritten: bool = False  # since the last request, dopt has changed something that was already sent
    aged: bool = False  # and that was an ageing
    reasoning_tokens: float = 0  # of the model's earlier reasoning, as far as it is still in the prompt

    @property
    def scale(self) -> float:
        return self.calibration.scale

    def tokens(self, amount: Size) -> float:
        return self.calibration.tokens(amount)

    @property
    def saved_tokens(self) -> float:
        return self.tokens(self.removed) + self.tools_tokens + self.dropped_tokens

    @property
    def next_tokens(self) -> float:
        """The size of the next request."""
        if not self.prompt_tokens:
            return DEFAULT_HEAD_TOKENS + self.tokens(self.seen)
        return self.prompt_tokens + self.answer_tokens + self.tokens(self.seen - self.sent)

    @property
    def unseen_tokens(self) -> float:
        """Of the last request and its answer: what is neither head nor text that dopt has seen."""
        return max(self.next_tokens - self.head_tokens - self.tokens(self.seen), 0)

    def add(self, shown: Size, saved: Size = NOTHING) -> None:
        """Text joins the history. `saved`: by how much it is smaller than the host alone would have sent it."""
        self.seen += shown
        self.removed += saved

    def forget(self, shown: Size, saved: Size) -> None:
        """The host has taken text out of the history."""
        self.seen -= shown
        self.removed -= saved

    def inject(self, text: Size) -> None:
        """dopt has added text of its own, which counts against the saving."""
        self.add(text, NOTHING - text)

    def set_tools(self, hidden_tokens: float, own_tools: Size) -> None:
        self.tools_tokens = hidden_tokens - self.tokens(own_tools)

    def prefix_changed(self) -> None:
        self.rewritten, self.cache.spared_tokens = True, 0
        self.left_models.clear()

    def history_aged(self, spared_tokens: float, *, drops_reasoning: bool) -> None:
        """`spared_tokens`: those at the prompt's start that the cache should still serve."""
        self.cache.spared_tokens = min(spared_tokens, self.cache.spared_tokens) if self.rewritten else spared_tokens
        self.rewritten = self.aged = True
        self.left_models.clear()
        if drops_reasoning:
            self.dropped_tokens += self.reasoning_tokens
            self.answer_tokens -= self.reasoning_tokens
            self.reasoning_tokens = 0

    def count_reasoning(self, output_tokens: float, answer: Size, calls: int) -> None:
        """Output that is neither the answer's text nor its calls was reasoning."""
        self.reasoning_tokens += max(output_tokens - self.tokens(answer) - CALL_FRAME_TOKENS * calls, 0)
        self.reasoning_tokens = min(self.reasoning_tokens, self.unseen_tokens)  # not every host sends it back

    def assume_cache_life(self, model: str, seconds: float) -> None:
        """Until the usage shows a longer one, and anew for each model."""
        if model != self.cached_model and not self.life_is_told:
            self.cached_model, self.cache_life_s = model, seconds

    def follow_host_writes(self, reported: Usage) -> None:
        """For a request whose cache marks are the host's own: it may have fallen back from the one-hour cache."""
        if self.hourly and reported.cache_write and not reported.cache_write_1h and not self.life_is_told:
            self.cache_life_s, self.hourly = SHORT_CACHE_S, False

    def kept_warm(self, now: float) -> None:
        """A keep-alive has renewed our cache. The host's alone would have gone on ageing."""
        self.warmed_at = now

    def set_cache_life(self, seconds: float) -> None:
        """The harness has read it from the host's own marks."""
        self.cache_life_s, self.life_is_told, self.hourly = seconds, True, seconds >= LONG_CACHE_S

    def set_short_tail(self, *, is_asked: bool) -> None:
        self.cache.short_tail = is_asked

    def set_frontier(self, old_tokens: float) -> None:
        self.cache.old_tokens = old_tokens

    def use_model(self, model: str) -> None:
        """Each model has a cache of its own, which may still be warm when the session comes back to it."""
        if self.model and model != self.model and self.at:
            if not self.has_switched:
                self.left_models[self.model] = self.at
            self.has_switched = model not in self.left_models
            self.at, self.warmed_at = self.left_models.pop(model, self.at), 0
        self.model = model

    def request_sent(self, now: float, turn: int) -> None:
        self.starts_turn = turn != self.turn or (self.starts_turn and bool(self.sent_at))  # or it is being retried
        self.sent_at, self.turn = now, turn

    def shrink(self, less: Size) -> None:
        """dopt has made the history smaller than the host's own."""
        self.seen -= less
        self.removed += less

    def _idle_s(self, now: float) -> float:
        return now - max(self.at, self.warmed_at)

    def expired(self, now: float) -> bool:
        return self.has_switched or (bool(self.at) and self._idle_s(now) > self.cache_life_s)

    def lapsed(self, now: float) -> bool:
        """Whether a pause has cost the part of the one-hour cache that dopt had cached for five minutes."""
        has_tail = self.hourly and self.cache.lasting_tokens < self.prompt_tokens - _UNCACHED_TOKENS
        return has_tail and self.cache.short_tail and self._idle_s(now) > SHORT_CACHE_S

    def unlapsed_tokens(self, now: float) -> float:
        """Of the last request, those that the cache holds for as long as it would without dopt."""
        return self.cache.lasting_tokens if self.lapsed(now) else self.prompt_tokens

    def cached_tokens(self, now: float) -> float:
        """Of the last request, as far as a pause has left them in the cache."""
        return 0 if self.expired(now) else self.unlapsed_tokens(now)

    def charge(self, reported: Usage, now: float, *, has_cache: bool, replayed: bool, needless: bool) -> Charge:
        """Account for one request.

        `replayed`: the usage was recorded without dopt. `needless`: the model did nothing but use one of dopt's own
        tools, so the host alone would not have made the request.
        """
        now = self.sent_at or now
        # The reported side is the one with dopt in a live session, and the one without it in a replay.
        last_reported, last_other = self.prompt_tokens, self.without_tokens
        if replayed:
            last_reported, last_other = last_other, last_reported
        reported_size = reported.prompt or self.next_tokens + (self.saved_tokens if replayed else 0)
        if reported.prompt and last_reported:
            self._learn_sizes(reported_size - last_reported - self.answer_tokens, replayed=replayed)
        # The head (system prompt and tools) is the least that any request has held beyond the history.
        self.head_tokens = min(
            self.head_tokens or reported_size, max(reported_size - self.tokens(self.seen), 1), reported_size
        )
        other_size = max(reported_size + (-self.saved_tokens if replayed else self.saved_tokens), self.head_tokens / 2)

        left = self._left_by_dopt(now)
        if not has_cache:
            cached = 0 if self.expired(now) else last_reported if replayed or left is None else left
            reported = Usage(output=reported.output).resized(reported_size, cached)
        self.hourly = self.hourly or bool(reported.cache_write_1h)
        if left is None or replayed:
            cold = reported.cache_read < WARM_SHARE * min(last_reported, reported_size) or not last_reported
            self.cold_streak = self.cold_streak + 1 if cold else 0
        else:
            cold = self._is_cold_anyway(reported, left, now)
        if reported.cache_write_1h or (self.expired(now) and not (cold or self.has_switched)):
            self.cache_life_s = max(self.cache_life_s, LONG_CACHE_S)

        # How much of the other side's prompt would have been read from the cache.
        if self.warmed_at > self.at and now - self.at > self.cache_life_s and not cold:
            cached = self.head_tokens  # only the keep-alives held the history; other sessions may have held the head
        elif cold:
            cached = max(
                min(reported.cache_read, self.head_tokens), reported.cache_read - max(reported_size - other_size, 0)
            )
        elif left is None or replayed:
            cached = last_other + min(reported.cache_read - last_reported, 0)
        else:
            cached = last_other
        estimate = reported.resized(other_size, min(cached, left) if replayed and left is not None else cached)
        if self.hourly and self.cache.short_tail:
            estimate = estimate.cached_for_an_hour(self.cache.old_tokens or self.head_tokens if replayed else math.inf)
        paid, without = (estimate, reported) if replayed else (reported, estimate)
        self._count_losses(now, cold=cold, is_known=left is None or replayed or self.cache.frontier_hits > 0)
        self.cache.written(paid.cache_read, paid.cache_write_1h)
        self.prompt_tokens, self.at, self.has_cache_figures = paid.prompt, now, has_cache
        self.sent_at = 0
        self.rewritten = self.aged = self.has_switched = self.starts_turn = False
        if needless:
            return Charge(paid, Usage(), not has_cache)
        self.without_tokens = without.prompt
        return Charge(paid, without, not has_cache)

    def _learn_sizes(self, growth_tokens: float, *, replayed: bool) -> None:
        """`growth_tokens`: of the reported prompt since the last one, apart from the model's answer."""
        added = self.seen - self.sent
        if not self.rewritten:
            self.calibration.learn(added + (self.removed - self.sent_removed) if replayed else added, growth_tokens)
        elif self.aged and not (replayed or self.has_switched):
            # The usage shows what a batch really removed. A gross error means that the host changed something too.
            error = self.tokens(added) - growth_tokens
            if abs(error) < MOST_BATCH_ERROR * self.prompt_tokens:
                self.dropped_tokens += error

    def _left_by_dopt(self, now: float) -> float | None:
        """The most that the cache can serve on dopt's side, after a rewrite or a lapse. None: there was neither."""
        lasting = self.cache.lasting_tokens if self.lapsed(now) else None
        if not self.rewritten:
            return lasting
        return self.cache.spared_tokens if lasting is None else min(self.cache.spared_tokens, lasting)

    def _is_cold_anyway(self, reported: Usage, left: float, now: float) -> bool:
        """Whether the host alone would have missed too. While the usage cannot tell, the miss counts as dopt's."""
        if self.expired(now) or self.cold_streak >= 2:
            return True
        if WARM_SHARE * left > self.head_tokens:  # the old generation is large enough to show in the usage
            self.cache.count_frontier(was_read=reported.cache_read >= WARM_SHARE * left)
        return self.cache.frontier_hits > 0 and reported.cache_read < WARM_SHARE * left

    def _count_losses(self, now: float, *, cold: bool, is_known: bool) -> None:
        if not self.at:
            return
        if cold:
            self.cache.total_losses += 1
        elif self.aged or self.lapsed(now):
            self.cache.young_writes += 1
        if self.starts_turn and is_known and not self.expired(now):
            self.cache.count_turn_start(cold=cold)

    @contextmanager
    def without(self, seen: Size, removed: Size) -> Iterator[None]:
        """Leave out, for a while, results that came before the answer that asked for them was complete."""
        self.forget(seen, removed)
        try:
            yield
        finally:
            self.add(seen, removed)

    def answered(self, answer: Size, output_tokens: float) -> None:
        """The model's answer joins the history."""
        self.seen += answer
        self.sent, self.sent_removed = self.seen, self.removed
        self.answer_tokens = max(output_tokens, self.tokens(answer))

    def summarise_without(self, charge: Charge) -> Charge:
        """The host alone would have filled its window here: it pays for a summary, and goes on from that."""
        without = charge.without
        self.without_tokens = self.head_tokens + SUMMARY_TOKENS
        self.dropped_tokens -= without.prompt - self.without_tokens
        more = replace(
            without,
            cache_read=without.cache_read + self.head_tokens,
            cache_write=without.cache_write + SUMMARY_TOKENS,
            output=without.output + SUMMARY_TOKENS,
        )
        return replace(charge, without=more)

    def restart(self) -> None:
        """The host's summary has taken the history's place, on both sides."""
        self.seen = self.removed = NOTHING
        self.dropped_tokens = self.reasoning_tokens = self.cache.old_tokens = 0
        self.cache.lasting_tokens = min(self.cache.lasting_tokens, self.head_tokens)
        self.answered(Size(), 0)
        self.prompt_tokens = self.without_tokens = self.head_tokens
