"""Splits one agent's recorded bill by what was paid for, and notes the costs that a user could have avoided."""

from collections.abc import Mapping

from dopt.core.billing.bill import whole_cost
from dopt.core.billing.meter import WARM_SHARE, Usage
from dopt.core.billing.prices import Prices, fast_name, prices_of
from dopt.core.config.model import PriceOverride
from dopt.core.logs.entries import LoggedStep
from dopt.core.providers.table import LONG_CACHE_S, SHORT_CACHE_S
from dopt.core.store.totals import Sums, Tally

PARTS = ("reads", "writes", "misses", "head", "output")  # they add up to the whole bill
LONG_PROMPT_TOKENS = 150_000


class BillSplitter:
    """Counts under the topics `part` and `cause`, in dollars, in uncached input tokens (`cost`), and in requests."""

    def __init__(self, overrides: Mapping[str, PriceOverride]) -> None:
        self._overrides = overrides
        self._last: LoggedStep | None = None
        self._kept_tokens = self._head_tokens = 0.0  # of the last prompt that the next begins with, and of the first
        self._cache_life_s = SHORT_CACHE_S

    def summarised(self) -> None:
        self._kept_tokens = min(self._kept_tokens, self._head_tokens)

    def add(self, step: LoggedStep, counted: Tally) -> None:
        usage = step.usage
        if not usage.prompt:
            return
        prices = self._prices(fast_name(step.model) if step.fast else step.model, usage, step.at)
        uncached_tokens, reads = usage.prompt - usage.cache_read, usage.cache_read * prices.cache_read
        uncached = usage.prompt_cost(prices) - reads
        self._head_tokens = min(self._head_tokens or usage.prompt, usage.prompt)
        expected_tokens = min(self._kept_tokens, usage.prompt)
        missed_tokens = expected_tokens - usage.cache_read if usage.cache_read < WARM_SHARE * expected_tokens else 0
        missed = uncached * missed_tokens / uncached_tokens if missed_tokens else 0

        parts = {"reads": reads, "writes": uncached - missed, "misses": missed}
        _count(counted, "part", parts if self._last else {"head": reads + uncached}, prices)
        _count(counted, "part", {"output": usage.output * prices.output}, prices)
        causes = {
            "head": self._head_tokens * prices.cache_read if self._last else reads + uncached,
            "long_prompt": max(usage.cache_read - LONG_PROMPT_TOKENS, 0) * prices.cache_read,
            self._cause_of_miss(step): missed - missed_tokens * prices.cache_read,
            "fast": self._fast_surcharge(step, prices),
            "token_read": prices.cache_read,  # what one more token in every prompt would have cost
        }
        _count(counted, "cause", causes, prices)
        for model, other in step.also_billed:
            self._add_beside(other, self._prices(model, other, step.at), counted)

        if usage.cache_write or usage.cache_write_1h:
            self._cache_life_s = LONG_CACHE_S if usage.cache_write_1h else SHORT_CACHE_S
        self._last, self._kept_tokens = step, usage.prompt

    def _add_beside(self, usage: Usage, prices: Prices, counted: Tally) -> None:
        reads = usage.cache_read * prices.cache_read
        parts = {"reads": reads, "writes": usage.prompt_cost(prices) - reads, "output": usage.output * prices.output}
        _count(counted, "part", parts, prices)

    def _cause_of_miss(self, step: LoggedStep) -> str:
        if self._last and step.at - self._last.at > self._cache_life_s:
            return "pause"
        return "model" if self._last and (step.model, step.fast) != (self._last.model, self._last.fast) else "other"

    def _fast_surcharge(self, step: LoggedStep, prices: Prices) -> float:
        usual = self._prices(step.model, step.usage, step.at).usd_per_token if step.fast else None
        if not (usual and prices.usd_per_token):
            return 0
        return whole_cost(step.usage, prices) * (1 - usual / prices.usd_per_token)

    def _prices(self, model: str, usage: Usage, at: float) -> Prices:
        return prices_of(model, round(usage.prompt), self._overrides, at)


class BillShares:
    """Of a group's whole bill. Tokens with no known price weigh as much as the average one that has."""

    def __init__(self, sums: Sums) -> None:
        parts = sums.get("part", {}).values()
        usd, cost, unpriced = (sum(part.get(name, 0) for part in parts) for name in ("usd", "cost", "unpriced_cost"))
        self._usd_per_token = usd / (cost - unpriced) if usd else 0
        self._whole = usd + self._usd_per_token * unpriced if usd else cost

    def of(self, row: dict[str, float]) -> float:
        if not self._usd_per_token:
            return row.get("cost", 0) / (self._whole or 1)
        return (row.get("usd", 0) + self._usd_per_token * row.get("unpriced_cost", 0)) / self._whole


def _count(counted: Tally, topic: str, costs: dict[str, float], prices: Prices) -> None:
    for name, cost in costs.items():
        if cost > 0:
            counted[topic, name, "requests"] += 1
            counted[topic, name, "cost"] += cost
            if prices.usd_per_token is None:
                counted[topic, name, "unpriced_cost"] += cost
            else:
                counted[topic, name, "usd"] += cost * prices.usd_per_token
