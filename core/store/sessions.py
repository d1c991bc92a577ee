"""Known sessions, and which of them are live."""

import json
import os
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath

import psutil

from dopt.core.store.database import Store, storable

_COLUMNS = (
    "id, host, model, workspace, parent, title, started, updated, ended, pid, pid_started, forked_from, ephemeral"
)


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
    pid_started: float  # tells the sidecar from a later process with the same pid: see `_start_stamp`
    forked_from: str | None = None  # the session whose history this one began with
    ephemeral: bool = False  # the host keeps no record of it, so dopt keeps none after its end

    @property
    def live(self) -> bool:
        """Not ended, and its sidecar still runs."""
        if self.ended is not None:
            return False
        try:
            process = psutil.Process(self.pid)
            stamps = (_start_stamp(process), process.create_time())  # store format 1 held the second
            return self.pid_started in stamps and process.status() != psutil.STATUS_ZOMBIE
        except psutil.Error:
            return False

    def covers(self, folder: str) -> bool:
        return not self.workspace or PurePath(folder).is_relative_to(self.workspace)


def begin(store: Store, session: str, host: str, model: str, workspace: str, parent: str | None) -> None:
    """Start or resume a session in this process. A resume keeps what it does not name."""
    now = time.time()
    store.query(
        "INSERT INTO sessions (id, host, model, workspace, parent, started, updated, pid, pid_started) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET "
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
        _start_stamp(psutil.Process()),
    )


def unstored(session: str, host: str, workspace: str) -> Session:
    """A new session that the store could not take."""
    return Session(session, host, "", workspace, None, "", started=0, updated=0, ended=None, pid=0, pid_started=0)


def save(store: Store, session: str, model: str, state: bytes) -> None:
    store.query(
        "UPDATE sessions SET model = ?, state = ?, updated = ? WHERE id = ?", model, state, time.time(), session
    )


def state(store: Store, session: str) -> bytes:
    rows = store.query("SELECT CAST(state AS BLOB) FROM sessions WHERE id = ?", session)
    return bytes(rows[0][0]) if rows else b"{}"


def set_title(store: Store, session: str, title: str) -> None:
    """The first title stays. An ephemeral session and its subagents get none."""
    if not is_ephemeral(store, session):
        store.query("UPDATE sessions SET title = ? WHERE id = ? AND title = ''", storable(title), session)


def set_source(store: Store, session: str, source: str) -> None:
    """Record that `session` is a fork of `source`. The first source stays."""
    if source != session:
        store.query("UPDATE sessions SET forked_from = ? WHERE id = ? AND forked_from IS NULL", source, session)


def set_ephemeral(store: Store, session: str) -> None:
    store.query("UPDATE sessions SET ephemeral = 1, title = '' WHERE id = ?", session)


def is_ephemeral(store: Store, session: str) -> bool:
    """A subagent is ephemeral if the session at the top of its family is."""
    top = find(store, family(store, session)[0])
    return bool(top and top.ephemeral)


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


def workspaces(store: Store) -> list[str]:
    return [folder for (folder,) in store.query("SELECT DISTINCT workspace FROM sessions WHERE workspace != ''")]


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


def lineage(store: Store, session: str) -> set[str]:
    """The sessions whose originals this one's model may recover: its family, and those of the sessions it came from."""
    found: set[str] = set()
    waiting = [session]
    while waiting:
        if (name := waiting.pop()) not in found:
            members = family(store, name)
            found.update(members)
            waiting += [member.forked_from for member in among(store, members) if member.forked_from]
    return found


def among(store: Store, names: Iterable[str]) -> list[Session]:
    return select(store, "id IN (SELECT value FROM json_each(?))", json.dumps(list(names)))


def select(store: Store, where: str, *values: object) -> list[Session]:
    rows = store.query(f"SELECT {_COLUMNS} FROM sessions WHERE {where}", *values)
    return [Session(*row[:-1], ephemeral=bool(row[-1])) for row in rows]  # type: ignore[misc]


def _start_stamp(process: psutil.Process) -> float:
    """A number that stays the same for the life of a process, and fits a REAL column exactly.

    `create_time` moves when the clock is set. psutil's hash of a process is made from a start time that does not.
    """
    return float(hash(process) % 2**53)
