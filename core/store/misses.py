"""One row for each request that paid again for text that the cache had held."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from dopt.core.store.database import Store, storable

MissCause = Literal["idle", "model", "tools", "summary", "ageing", "unknown"]


@dataclass(frozen=True)
class Miss:
    session: str
    step: int  # as in the table of steps
    at: float
    cause: MissCause
    detail: str  # the host's own name for the cause, if it gave one
    idle_s: float  # since the request before it
    tokens: int  # that a warm cache would have served
    usd: float | None  # what they cost beyond a cache read; None: the price is unknown


def add(store: Store, miss: Miss) -> None:
    store.insert("misses", vars(miss), replace=True)


def explain(store: Store, session: str, step: int, cause: MissCause, detail: str) -> None:
    """Only a miss whose cause is unknown takes another."""
    store.query(
        "UPDATE misses SET cause = ?, detail = ? WHERE session = ? AND step = ? AND cause = 'unknown'",
        cause,
        storable(detail),
        session,
        step,
    )


def of_sessions(store: Store, sessions: Iterable[str]) -> list[Miss]:
    """Oldest first."""
    rows = store.query(
        "SELECT session, step, at, cause, detail, idle_s, tokens, usd FROM misses "
        "WHERE session IN (SELECT value FROM json_each(?)) ORDER BY at, step",
        json.dumps(list(sessions)),
    )
    return [Miss(*row) for row in rows]
