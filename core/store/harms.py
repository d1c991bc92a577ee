"""One row for each sign that the agent lacked something that dopt had taken out."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from dopt.core.store.database import Store, storable

HarmKind = Literal["recovery", "reread", "failed_edit", "copied_stub"]


@dataclass(frozen=True)
class HarmSignal:
    session: str
    step: int  # whose answer made the call
    at: float
    kind: HarmKind
    subject: str  # the call, on one line


def add(store: Store, signal: HarmSignal) -> None:
    store.insert("harms", vars(signal) | {"subject": storable(signal.subject)})


def of_sessions(store: Store, sessions: Iterable[str], after_step: int = 0) -> list[HarmSignal]:
    """Oldest first."""
    rows = store.query(
        "SELECT session, step, at, kind, subject FROM harms "
        "WHERE session IN (SELECT value FROM json_each(?)) AND step > ? ORDER BY number",
        json.dumps(list(sessions)),
        after_step,
    )
    return [HarmSignal(*row) for row in rows]
