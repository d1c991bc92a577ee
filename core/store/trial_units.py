"""The trial's figures: one row for each session that was drawn, with its subagents, forks and resumes.

A row holds no text and no session id. It outlasts its session, since a trial may take longer than sessions are kept.
"""

from dataclasses import dataclass, fields

from dopt.core.store.database import Store, storable


@dataclass(frozen=True)
class TrialUnit:
    held_out: bool
    host: str
    model: str  # with which it began
    turns: int = 0
    steps: int = 0
    usd: float = 0
    unpriced_steps: int = 0  # with no price, or no reported usage
    setbacks: int = 0  # recoveries, copied stubs, and all re-reads and failed edits, aged or not
    limit_readings: int = 0
    limit_points: float = 0  # of the plan's shortest limit


def begin(store: Store, host: str, *, held_out: bool) -> int:
    return store.insert("trial_units", {"held_out": held_out, "host": host})


def add(store: Store, number: int, model: str, **amounts: float) -> None:
    sums = ", ".join(f"{name} = {name} + ?" for name in amounts)
    store.query(
        f"UPDATE trial_units SET model = iif(steps, model, ?), {sums} WHERE number = ?",
        storable(model),
        *amounts.values(),
        number,
    )


def used(store: Store) -> list[TrialUnit]:
    """Those that have made a request."""
    rows = store.query(f"SELECT {', '.join(each.name for each in fields(TrialUnit))} FROM trial_units WHERE steps")
    return [TrialUnit(bool(row[0]), *row[1:]) for row in rows]


def clear(store: Store) -> None:
    store.query("DELETE FROM trial_units")
