"""Cache misses, summed by cause."""

from dataclasses import dataclass

from dopt.core.store import misses
from dopt.core.store.database import Store
from dopt.core.store.misses import Miss, MissCause
from dopt.core.store.totals import Sums, Tally

CAUSES: dict[MissCause, str] = {
    "idle": "the cache expired in a pause",
    "model": "the model or its settings changed",
    "tools": "the tools or the system prompt changed",
    "summary": "the host summarised the history",
    "ageing": "dopt aged the history",
    "unknown": "nothing that dopt can see",
}


@dataclass(frozen=True)
class MissTotal:
    cause: MissCause
    misses: int
    tokens: int
    usd: float | None  # of those whose price is known; None: there is none


def count(counted: Tally, miss: Miss, sign: int = 1) -> None:
    counted["miss", miss.cause, "misses"] += sign
    counted["miss", miss.cause, "tokens"] += sign * miss.tokens
    if miss.usd is not None:
        counted["miss", miss.cause, "priced"] += sign
        counted["miss", miss.cause, "usd"] += sign * miss.usd


def miss_totals(sums: Sums) -> list[MissTotal]:
    """The costliest cause first."""
    rows = {cause: sums.get("miss", {}).get(cause, {}) for cause in CAUSES}
    found = [
        MissTotal(cause, round(row["misses"]), round(row["tokens"]), row.get("usd", 0) if row.get("priced") else None)
        for cause, row in rows.items()
        if row.get("misses")
    ]
    return sorted(found, key=lambda each: (-(each.usd or 0), -each.tokens))


def misses_by_step(store: Store, session: str) -> dict[int, Miss]:
    """Of one agent, without its subagents."""
    return {miss.step: miss for miss in misses.of_sessions(store, [session])}
