"""Which sessions belong to one `dopt run`, which names itself to its host's sidecar in the environment."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass

from dopt.core.store import sessions, settings
from dopt.core.store.database import Store
from dopt.core.store.sessions import Session

VARIABLE = "DOPT_RUN_ID"


@dataclass(frozen=True)
class Run:
    id: str
    host: str
    args: Sequence[str]
    started: float


def join(store: Store, session: str) -> None:
    if run := os.environ.get(VARIABLE):
        settings.write(store, settings.of_session(session), "run", run)


def sessions_of(store: Store, run: Run) -> list[Session]:
    """Those that have made a request in it, the last to do so first. No subagents."""
    last_request = "(SELECT at FROM steps WHERE session = id ORDER BY step DESC LIMIT 1)"
    return sessions.select(
        store,
        f"started >= ?1 AND {last_request} >= ?1 AND host = ?2 AND parent IS NULL AND NOT ephemeral "
        "AND (SELECT value FROM settings WHERE scope = ?3 || id AND name = 'run') = ?4 "
        f"ORDER BY {last_request} DESC",
        run.started,
        run.host,
        settings.of_session(""),
        json.dumps(run.id),
    )
