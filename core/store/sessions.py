"""Known sessions, and which of them are live."""

import os
import time
from dataclasses import dataclass
from pathlib import PurePath

import psutil

from dopt.core.store.database import Store, storable

_COLUMNS = "id, host, model, workspace, parent, title, started, updated, ended, pid, pid_started"


@dataclass(frozen=True)
class Session:
    id: str
    host: str
    model: str
    workspace: str  # empty: the host named none
    parent: str | None
    title: str
    started: float
    updated: float
    ended: float | None
    pid: int  # of its sidecar
    pid_started: float

    @property
    def live(self) -> bool:
        """Not ended, and its sidecar still runs."""
        try:
            process = psutil.Process(self.pid)
            return (
                self.ended is None
                and abs(process.create_time() - self.pid_started) < 2  # else the pid has been reused
                and process.status() != psutil.STATUS_ZOMBIE
            )
        except psutil.Error:
            return False

    def covers(self, folder: str) -> bool:
        return not self.workspace or PurePath(folder).is_relative_to(self.workspace)


def begin(store: Store, session: str, host: str, model: str, workspace: str, parent: str | None) -> None:
    """Start or resume a session in this process. A resume keeps what it does not name."""
    now = time.time()
    store.query(
        "INSERT INTO sessions (id, host, model, workspace, parent, started, updated, pid, pid_started) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
        "host = coalesce(nullif(excluded.host, ''), host), model = coalesce(nullif(excluded.model, ''), model), "
        "workspace = coalesce(nullif(excluded.workspace, ''), workspace), parent = coalesce(excluded.parent, parent), "
        "started = excluded.started, updated = excluded.updated, ended = NULL, "
        "pid = excluded.pid, pid_started = excluded.pid_started",
        session,
        host,
        model,
        storable(workspace),
        parent,
        now,
        now,
        os.getpid(),
        psutil.Process().create_time(),
    )


def save(store: Store, session: str, model: str, state: bytes) -> None:
    store.query(
        "UPDATE sessions SET model = ?, state = ?, updated = ? WHERE id = ?", model, state, time.time(), session
    )


def state(store: Store, session: str) -> bytes:
    rows = store.query("SELECT CAST(state AS BLOB) FROM sessions WHERE id = ?", session)
    return bytes(rows[0][0]) if rows else b"{}"


def entitle(store: Store, session: str, title: str) -> None:
    store.query("UPDATE sessions SET title = ? WHERE id = ? AND title = ''", storable(title), session)


def end(store: Store, session: str) -> None:
    store.query("UPDATE sessions SET ended = ? WHERE id = ?", time.time(), session)


def find(store: Store, session: str) -> Session | None:
    return next(iter(select(store, "id = ?", storable(session))), None)


def newest(store: Store, limit: int, workspace: str | None = None) -> list[Session]:
    """Sessions without a parent, the latest to start or resume first."""
    if workspace is None:
        return select(store, "+parent IS NULL ORDER BY started DESC LIMIT ?", limit)
    return select(store, "workspace = ? AND parent IS NULL ORDER BY started DESC LIMIT ?", storable(workspace), limit)


def live(store: Store) -> list[Session]:
    """Newest first, subagents included."""
    running = "ended IS NULL AND pid IN (SELECT value FROM json_each(?)) ORDER BY started DESC"
    return [session for session in select(store, running, str(psutil.pids())) if session.live]


def children(store: Store, parent: str) -> list[Session]:
    return select(store, "parent = ? ORDER BY started", parent)


def family(store: Store, session: str) -> list[str]:
    """A session, its ancestors and all their subagents, the topmost first."""
    rows = store.query(
        "WITH RECURSIVE "
        "up(id) AS (SELECT ? UNION SELECT parent FROM sessions JOIN up USING (id) WHERE parent NOT NULL),"
        " down(id) AS (SELECT id FROM up UNION SELECT s.id FROM sessions s JOIN down ON s.parent = down.id) "
        "SELECT id FROM down LEFT JOIN sessions USING (id) ORDER BY parent NOT NULL, started",
        session,
    )
    return [name for (name,) in rows]


def select(store: Store, where: str, *values: object) -> list[Session]:
    return [Session(*row) for row in store.query(f"SELECT {_COLUMNS} FROM sessions WHERE {where}", *values)]
