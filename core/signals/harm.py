"""Harm signals for each 100 steps."""

from dataclasses import dataclass

from dopt.core.billing.bill import bill_of
from dopt.core.store.harms import HarmKind
from dopt.core.store.totals import Sums

KINDS: dict[HarmKind, str] = {
    "recovery": "recoveries",
    "reread": "re-reads of aged files",
    "failed_edit": "edits that failed on aged text",
    "copied_stub": "copied stubs",
}


@dataclass(frozen=True)
class HarmRates:
    steps: int
    counts: dict[HarmKind, int]
    per_100_steps: dict[HarmKind, float]
    total_per_100_steps: float
    usd: float  # taken off the net saving for all but the recoveries, which the bill counts with our other tools


def harm_rates(sums: Sums) -> HarmRates:
    steps = bill_of(sums).steps
    counts = {kind: round(sums.get("harm", {}).get(kind, {}).get("total", 0)) for kind in KINDS}

    def rate(count: int) -> float:
        return round(100 * count / steps, 2) if steps else 0

    rates = {kind: rate(count) for kind, count in counts.items()}
    usd = sums.get("count", {}).get("harm_usd", {}).get("total", 0)
    return HarmRates(steps, counts, rates, rate(sum(counts.values())), usd)
