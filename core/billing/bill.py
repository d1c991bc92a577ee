"""The bill and the net saving: adds each request to the totals, and turns totals into a `Bill`."""

from dataclasses import asdict, dataclass

from dopt.core.billing.meter import Charge, Usage
from dopt.core.billing.prices import Prices
from dopt.core.store.totals import Sums, Tally


@dataclass(frozen=True)
class Bill:
    steps: int
    uncached_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    output_tokens: int
    hit_percent: float | None
    hit_percent_without: float | None
    usd: float | None  # of the models whose price is known; None: there is none
    unpriced_steps: int
    estimated_steps: int  # for which the host reported no cache figures
    raw_percent: float | None  # of prompt tokens removed
    net_percent: float | None  # saved, of the whole bill that there would have been without dopt; an estimate
    net_usd: float | None


def whole_cost(usage: Usage, prices: Prices) -> float:
    """Prompt and output, in uncached input tokens."""
    return usage.prompt_cost(prices) + prices.output * usage.output


def usd_of(usage: Usage, prices: Prices) -> float | None:
    return None if prices.usd_per_token is None else prices.usd_per_token * whole_cost(usage, prices)


def count(counted: Tally, model: str, charge: Charge, prices: Prices, prices_without: Prices) -> float | None:
    """Add a request to a tally, and give what it cost in dollars. A longer prompt may have higher prices."""
    cost, cost_without = charge.paid.prompt_cost(prices), charge.without.prompt_cost(prices)
    measures = asdict(charge.paid) | {
        "steps": 1,
        "estimated_steps": charge.estimated,
        "prompt_without": charge.without.prompt,
        "cache_read_without": charge.without.cache_read,
        "cost": cost,
        "cost_without": cost_without,
        "extra_output": charge.paid.output - charge.without.output,
    }
    if (usd := prices.usd_per_token) is not None:
        measures |= {
            "priced_steps": 1,
            "usd": usd * whole_cost(charge.paid, prices),
            "usd_without": usd_of(charge.without, prices_without) or 0,
        }
    for measure, value in measures.items():
        counted["model", model, measure] += value
    return measures.get("usd")


def count_beside(counted: Tally, model: str, usage: Usage, prices: Prices) -> float | None:
    """Likewise for tokens that were billed with a request, and are no step of their own."""
    counted["model", model, "beside"] += 1
    return count(counted, model, Charge(usage, usage, estimated=False), prices, prices)


def bill_of(sums: Sums, model: str | None = None) -> Bill:
    rows = [row for name, row in sums.get("model", {}).items() if model in (None, name)]

    def total(*measures: str) -> float:
        return sum(row.get(measure, 0) for row in rows for measure in measures)

    def percent(part: float, whole: float) -> float | None:
        return round(100 * part / whole, 2) if whole else None

    prompt = total("input", "cache_read", "cache_write", "cache_write_1h")
    unpriced = round(total("steps") - total("priced_steps"))
    paid, without = total("usd"), total("usd_without")
    if unpriced or not without:  # dollars would leave requests out, so all are weighed by their tokens
        paid = total("cost") + Prices.output * total("output")
        without = total("cost_without") + Prices.output * (total("output") - total("extra_output"))
    return Bill(
        steps=round(total("steps") - total("beside")),
        uncached_tokens=round(total("input")),
        cache_read_tokens=round(total("cache_read")),
        cache_write_tokens=round(total("cache_write", "cache_write_1h")),
        output_tokens=round(total("output")),
        hit_percent=percent(total("cache_read"), prompt),
        hit_percent_without=percent(total("cache_read_without"), total("prompt_without")),
        usd=total("usd") if total("priced_steps") else None,
        unpriced_steps=unpriced,
        estimated_steps=round(total("estimated_steps")),
        raw_percent=percent(total("prompt_without") - prompt, total("prompt_without")),
        net_percent=percent(without - paid, without),
        net_usd=total("usd_without") - total("usd") if total("priced_steps") else None,
    )
