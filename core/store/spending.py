"""What each request used and cost. Like the totals by day, it names no session, and outlasts the sessions."""

from dataclasses import dataclass

from dopt.core.store.database import Store, storable

NOT_LOGGED = -1  # as `prompt_tokens`: dopt sent the request itself, so no host has logged it


@dataclass(frozen=True)
class SpendingRecord:
    at: float
    host: str
    workspace: str
    model: str  # as it is billed
    prompt_tokens: int  # by which the same request is found in its host's log
    usd: float | None
    # All 0 in a request that was stored before these were kept.
    input: float = 0
    cache_read: float = 0
    cache_write: float = 0
    cache_write_1h: float = 0
    output: float = 0


def add(store: Store, record: SpendingRecord) -> None:
    store.insert("spending", vars(record) | {"workspace": storable(record.workspace)})


def after(store: Store, number: int, *, since: float = 0, limit: int = -1) -> list[tuple[int, SpendingRecord]]:
    """The records that follow this one, each with its number."""
    # With a time, its index is the quicker way in; the `+` keeps SQLite from using the other.
    where = "+number > ? AND at >= ?" if since else "number > ? AND +at >= ?"
    order = "+number" if since else "number"
    rows = store.query(f"SELECT * FROM spending WHERE {where} ORDER BY {order} LIMIT ?", number, since, limit)
    return [(row[0], SpendingRecord(*row[1:])) for row in rows]
