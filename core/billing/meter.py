"""Prices each request twice: with dopt, and as the host alone would have sent it.

The host reports one of the two. The other is estimated from the tokens that dopt removed and added, under the
same cache: cold on both sides or on neither, except that a rewrite of ours costs our side alone.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from dopt.core.billing.prices import Prices
from dopt.core.billing.tokens import NOTHING, Calibration, Size
from dopt.core.providers.table import LONG_CACHE_S, SHORT_CACHE_S

WARM_SHARE = 0.7  # a request that read less of the last one than this found the cache cold
SUMMARY_TOKENS = 4000  # the assumed size of a host's own summary
CALL_FRAME_TOKENS = 60  # of output around a call's arguments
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
    dropped_tokens: float = 0  # reasoning that rewrites took away, less what the host's summary would have
    head_tokens: float = 0
    prompt_tokens: float = 0  # of the last request
    without_tokens: float = 0
    answer_tokens: float = 0
    at: float = 0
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
        self.rewritten = True

    def history_aged(self, *, drops_reasoning: bool) -> None:
        self.rewritten = self.aged = True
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
        self.hourly = self.hourly or bool(reported.cache_write_1h)

    def kept_warm(self, now: float) -> None:
        """A keep-alive has renewed our cache. The host's alone would have gone on ageing."""
        self.warmed_at = now

    def set_cache_life(self, seconds: float) -> None:
        """The harness has read it from the host's own marks."""
        self.cache_life_s, self.life_is_told = seconds, True

    def shrink(self, less: Size) -> None:
        """dopt has made the history smaller than the host's own."""
        self.seen -= less
        self.removed += less

    def expired(self, now: float) -> bool:
        return bool(self.at) and now - self.at > self.cache_life_s

    def charge(self, reported: Usage, now: float, *, has_cache: bool, replayed: bool, needless: bool) -> Charge:
        """Account for one request.

        `replayed`: the usage was recorded without dopt. `needless`: the model did nothing but use one of dopt's own
        tools, so the host alone would not have made the request.
        """
        # The reported side is the one with dopt in a live session, and the one without it in a replay.
        last_reported, last_other = self.prompt_tokens, self.without_tokens
        if replayed:
            last_reported, last_other = last_other, last_reported
        reported_size = reported.prompt or self.next_tokens + (self.saved_tokens if replayed else 0)
        if reported.prompt and last_reported and not self.rewritten:
            added = self.seen - self.sent + (self.removed - self.sent_removed if replayed else Size())
            self.calibration.learn(added, reported_size - last_reported - self.answer_tokens)
        # The head (system prompt and tools) is the least that any request has held beyond the history.
        self.head_tokens = min(
            self.head_tokens or reported_size, max(reported_size - self.tokens(self.seen), 1), reported_size
        )
        other_size = max(reported_size + (-self.saved_tokens if replayed else self.saved_tokens), self.head_tokens / 2)

        if not has_cache:
            cached = 0 if self.expired(now) else self.head_tokens if self.rewritten and not replayed else last_reported
            reported = Usage(output=reported.output).resized(reported_size, cached)
        if self.rewritten and not replayed:  # the usage cannot tell our rewrite from a cold cache
            cold = self.expired(now) or self.cold_streak >= 2
        else:
            cold = reported.cache_read < WARM_SHARE * min(last_reported, reported_size) or not last_reported
            self.cold_streak = self.cold_streak + 1 if cold else 0
        if reported.cache_write_1h or (self.expired(now) and not cold):
            self.cache_life_s = max(self.cache_life_s, LONG_CACHE_S)

        # How much of the other side's prompt would have been read from the cache.
        if self.rewritten and replayed:
            cached = min(reported.cache_read, self.head_tokens)
        elif cold:
            cached = max(
                min(reported.cache_read, self.head_tokens), reported.cache_read - max(reported_size - other_size, 0)
            )
        elif self.rewritten:
            cached = last_other
        else:
            cached = last_other + min(reported.cache_read - last_reported, 0)
        estimate = reported.resized(other_size, cached)
        paid, without = (estimate, reported) if replayed else (reported, estimate)
        self.prompt_tokens, self.at = paid.prompt, now
        self.rewritten = self.aged = False
        if needless:
            return Charge(paid, Usage(), not has_cache)
        self.without_tokens = without.prompt
        return Charge(paid, without, not has_cache)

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
        self.dropped_tokens = self.reasoning_tokens = 0
        self.answered(Size(), 0)
        self.prompt_tokens = self.without_tokens = self.head_tokens
