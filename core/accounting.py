"""Prices each request twice: with dopt, and as the host alone would have sent it.

The host reports one of the two. The other is estimated from the tokens that dopt removed and added, under the
same cache: cold on both sides or on neither, except that a rewrite of ours costs our side alone.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from dopt.core.prices import LONG_CACHE_S, Prices

WARM_SHARE = 0.7  # a request that read less of the last one than this found the cache cold
SUMMARY_TOKENS = 4000  # the assumed size of a host's own summary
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
    """A session's running sizes. `_tokens` are the provider's; `_guess` are `tokens.estimate`'s, to be scaled."""

    seen_guess: float = 0  # of the history that is in context
    removed_guess: float = 0  # by which that is smaller than the host's own; our own text counts against it
    tools_guess: float = 0  # the same for the list of tools
    dropped_tokens: float = 0  # reasoning that rewrites took away, less what the host's summary would have
    head_tokens: float = 0
    prompt_tokens: float = 0  # of the last request
    without_tokens: float = 0
    sent_guess: float = 0  # seen_guess when that request had been answered
    sent_removed_guess: float = 0
    answer_tokens: float = 0
    at: float = 0
    cache_life_s: float = 0
    cold_streak: int = 0
    rewritten: bool = False  # dopt has changed something already sent
    grown_tokens: float = 2000  # against grown_guess; both start with a prior of one to one
    grown_guess: float = 2000

    @property
    def scale(self) -> float:
        return self.grown_tokens / self.grown_guess

    @property
    def saved_tokens(self) -> float:
        return self.scale * (self.removed_guess + self.tools_guess) + self.dropped_tokens

    @property
    def next_tokens(self) -> float:
        """The size of the next request."""
        if not self.prompt_tokens:
            return DEFAULT_HEAD_TOKENS + self.scale * self.seen_guess
        return self.prompt_tokens + self.answer_tokens + self.scale * (self.seen_guess - self.sent_guess)

    def expired(self, now: float) -> bool:
        return bool(self.at) and now - self.at > self.cache_life_s

    def charge(self, reported: Usage, now: float, *, has_cache: bool, replayed: bool, needless: bool) -> Charge:
        """Account for one request.

        `replayed`: the usage was recorded without dopt. `needless`: the model did nothing but use one of dopt's own
        tools, so the host alone would not have made the request.
        """
        last_known, last_other = self.prompt_tokens, self.without_tokens
        if replayed:
            last_known, last_other = last_other, last_known
        known = reported.prompt or self.next_tokens + replayed * self.saved_tokens
        if reported.prompt:
            self._calibrate(known - last_known if last_known else 0, replayed)
        self.head_tokens = min(self.head_tokens or known, max(known - self.scale * self.seen_guess, 1), known)
        other = max(known + (-self.saved_tokens if replayed else self.saved_tokens), self.head_tokens / 2)

        if not has_cache:
            cached = 0 if self.expired(now) else self.head_tokens if self.rewritten and not replayed else last_known
            reported = Usage(output=reported.output).resized(known, cached)
        if self.rewritten and not replayed:  # the usage cannot tell our rewrite from a cold cache
            cold = self.expired(now) or self.cold_streak >= 2
        else:
            cold = reported.cache_read < WARM_SHARE * min(last_known, known) or not last_known
            self.cold_streak = self.cold_streak + 1 if cold else 0
        if reported.cache_write_1h or (self.expired(now) and not cold):
            self.cache_life_s = max(self.cache_life_s, LONG_CACHE_S)

        if self.rewritten and replayed:
            cached = min(reported.cache_read, self.head_tokens)
        elif cold:
            cached = max(min(reported.cache_read, self.head_tokens), reported.cache_read - max(known - other, 0))
        elif self.rewritten:
            cached = last_other
        else:
            cached = last_other + min(reported.cache_read - last_known, 0)
        estimate = reported.resized(other, cached)
        paid, without = (estimate, reported) if replayed else (reported, estimate)
        self.prompt_tokens, self.at, self.rewritten = paid.prompt, now, False
        if needless:
            return Charge(paid, Usage(), not has_cache)
        self.without_tokens = without.prompt
        return Charge(paid, without, not has_cache)

    @contextmanager
    def without(self, guess: float, removed_guess: float) -> Iterator[None]:
        """Leave out, for a while, results that came before the answer that asked for them was complete."""
        self.seen_guess -= guess
        self.removed_guess -= removed_guess
        try:
            yield
        finally:
            self.seen_guess += guess
            self.removed_guess += removed_guess

    def answered(self, guess: float, output_tokens: float) -> None:
        """The model's answer joins the history."""
        self.seen_guess += guess
        self.sent_guess, self.sent_removed_guess = self.seen_guess, self.removed_guess
        self.answer_tokens = max(output_tokens, self.scale * guess)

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
        self.seen_guess = self.removed_guess = self.dropped_tokens = 0
        self.answered(0, 0)
        self.prompt_tokens = self.without_tokens = self.head_tokens

    def _calibrate(self, growth_tokens: float, replayed: bool) -> None:
        added = self.seen_guess - self.sent_guess + replayed * (self.removed_guess - self.sent_removed_guess)
        ratio = (growth_tokens - self.answer_tokens) / max(added, 1)
        # Outside these bounds the host has added or dropped something that dopt does not see.
        if added > 300 and not self.rewritten and 0.6 < ratio < 2.5:
            self.grown_tokens += ratio * added
            self.grown_guess += added
