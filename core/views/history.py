"""The bill by day and by project."""

from dataclasses import dataclass
from typing import Literal

from dopt.core.billing.bill import Bill, bill_of
from dopt.core.store import totals
from dopt.core.store.database import Store
from dopt.core.store.totals import Sums

By = Literal["day", "project"]


@dataclass(frozen=True)
class Group:
    name: str
    bill: Bill
    parts: dict[str, Bill]  # a day's projects, or a project's days


@dataclass(frozen=True)
class SpendingHistory:
    groups: list[Group]
    since: str
    more: bool  # there are older days


def history(store: Store, by: By, limit: int) -> SpendingHistory:
    """Of the latest `limit` pairs of day and project, cut to whole days."""
    rows = totals.days(store, limit + 1)
    if more := len(rows) > limit:
        rows = [row for row in rows if row[0] != rows[-1][0]] or rows
    grouped: dict[str, dict[str, Sums]] = {}
    for day, project, sums in rows:
        name, part = (day, project) if by == "day" else (project, day)
        grouped.setdefault(name, {})[part] = sums
    groups = [
        Group(name, bill_of(_joined(parts)), {part: bill_of(sums) for part, sums in parts.items()})
        for name, parts in grouped.items()
    ]
    return SpendingHistory(groups, rows[-1][0] if rows else "", more)


def _joined(parts: dict[str, Sums]) -> Sums:
    return {"model": {f"{part} {model}": row for part, sums in parts.items() for model, row in sums["model"].items()}}
