"""The bill and the net saving: adds each request to the totals, and turns totals into a `Bill`."""

from collections import defaultdict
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


def without_dopt(counted: Tally) -> Tally:
    """The same requests with no saving. The tokens that were not read from the cache all count as input."""
    plain = counted.copy()
    for model in {name for topic, name, _ in counted if topic == "model"}:
        row = {measure: value for (topic, name, measure), value in counted.items() if (topic, name) == ("model", model)}
        row = defaultdict(float, row)
        changes = {
            "input": row["prompt_without"] - row["cache_read_without"],
            "cache_read": row["cache_read_without"],
            "output": row["output"] - row["extra_output"],
            "cost": row["cost_without"],
            "usd": row["usd_without"],
        } | dict.fromkeys(("cache_write", "cache_write_1h", "extra_output"), 0)
        plain.update({("model", model, measure): value for measure, value in changes.items()})
    return plain


def bill_of(sums: Sums, model: str | None = None) -> Bill:
    rows = [row for name, row in sums.get("model", {}).items() if model in (None, name)]

    def total(*measures: str) -> float:
        return sum(row.get(measure, 0) for row in rows for measure in measures)

    def percent(part: float, whole: float) -> float | None:
        return round(100 * part / whole, 2) if whole else None

    prompt = total("input", "cache_read", "cache_write", "cache_write_1h")
    unpriced = round(total("steps") - total("priced_steps"))
    paid, without = _weighed(rows)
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


def _weighed(rows: list[dict[str, float]]) -> tuple[float, float]:
    """The whole bill with dopt and without. Tokens with no known price weigh as much as the average one that has."""
    all_free = not any(row.get("usd_without") for row in rows)
    usd = usd_without = priced_cost = cost = cost_without = 0.0
    for row in (defaultdict(float, each) for each in rows):
        output_without = Prices.output * (row["output"] - row["extra_output"])
        if row["priced_steps"] >= row["steps"] and not all_free:
            usd, usd_without = usd + row["usd"], usd_without + row["usd_without"]
            priced_cost += row["cost_without"] + output_without
        else:
            cost += row["cost"] + Prices.output * row["output"]
            cost_without += row["cost_without"] + output_without
    usd_per_token = usd_without / priced_cost if usd_without and priced_cost else 1
    return usd + usd_per_token * cost, usd_without + usd_per_token * cost_without
