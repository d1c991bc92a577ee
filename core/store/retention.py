"""Deletes stored sessions and gives their disk space back. A live session, and its family, is never taken."""

import math
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass

from dopt.core.base.home import home
from dopt.core.store import sessions, settings, totals
from dopt.core.store.database import Store
from dopt.core.store.sessions import Session

DAY_S = 86_400
RESTART_GRACE_S = 600  # a host that still runs starts a new sidecar at its next event
_PAGES_AT_ONCE = 2000  # sidecars wait for each batch


@dataclass(frozen=True)
class Purged:
    sessions: int
    kept: int  # because they are in use


def expire(store: Store, days: float) -> None:
    """At most once a day, whichever sidecar comes first."""
    now = time.time()
    with store.transaction():
        last = settings.read(store, "upkeep").get("expired")
        if isinstance(last, float) and 0 <= now - last < min(days, 1) * DAY_S:
            return
        settings.write(store, "upkeep", "expired", now)
    purge(store, idle_days=days)


def purge(store: Store, *, idle_days: float = 0, only: str | None = None) -> Purged:
    """Delete the families of sessions that have all been idle for so long, or the one that `only` belongs to."""
    before = time.time() - idle_days * DAY_S if idle_days else math.inf
    chosen = (
        sessions.family(store, only) if only else [each.id for each in sessions.select(store, "updated <= ?", before)]
    )
    return _purge(store, chosen, lambda session: session.live or session.updated > before)


def forget_ephemeral(store: Store, session: str) -> None:
    """Delete an ephemeral session that is over, with its subagents. Any other session, or a subagent, is left alone."""
    found = sessions.find(store, session)
    if found and found.ephemeral and not found.parent:
        _purge(store, [session], lambda _member: False)


def forget_abandoned(store: Store) -> None:
    """Delete the ephemeral sessions that nobody deleted at their end, as when the sidecar was killed."""
    before = time.time() - RESTART_GRACE_S
    chosen = [each.id for each in sessions.select(store, "ephemeral AND parent IS NULL")]
    _purge(store, chosen, lambda session: session.live or (session.ended is None and session.updated > before))


def _purge(store: Store, chosen: list[str], in_use: Callable[[Session], bool]) -> Purged:
    """Delete each chosen session's family, unless a member is in use or has a fork that stays."""
    deleted: list[Session] = []
    waiting = chosen
    while True:  # a source can go only after its forks, which may come later in the list
        count = len(deleted)
        kept: set[str] = set()
        for name in waiting:
            if name in kept:
                continue
            with store.transaction():  # so that no resume or fork comes between the check and the deletion
                family = sessions.among(store, sessions.family(store, name))
                if any(map(in_use, family)) or _has_fork(store, family):
                    kept.update(member.id for member in family)
                    continue
                for member in family:
                    _delete(store, member)
            deleted += family
        if len(deleted) == count:
            break
        waiting = sorted(kept)
    if deleted:
        while store.query("PRAGMA freelist_count")[0][0] and _vacuum(store):
            pass
        store.query("PRAGMA wal_checkpoint(TRUNCATE)")
    return Purged(len(deleted), len(kept))


def _has_fork(store: Store, family: list[Session]) -> bool:
    """Whether a session outside the family was forked from it, and so may hold its markers."""
    names = {member.id for member in family}
    return any(fork.id not in names for name in names for fork in sessions.select(store, "forked_from = ?", name))


def purge_traces(store: Store) -> None:
    """What outlasts a session: the figures by day and project, and the memory's indexes, which hold copies of notes."""
    store.query("DELETE FROM totals WHERE scope NOT GLOB 'session:*'")
    store.query("PRAGMA wal_checkpoint(TRUNCATE)")
    shutil.rmtree(home() / "memory", ignore_errors=True)


def size_bytes() -> int:
    return sum(path.stat().st_size for path in (*home().glob("store.db*"), *home().glob("memory/*")))


def _vacuum(store: Store) -> bool:
    pages = store.query("PRAGMA page_count")
    store.script(f"PRAGMA incremental_vacuum({_PAGES_AT_ONCE})")
    return store.query("PRAGMA page_count") != pages


def _delete(store: Store, session: Session) -> None:
    for table in ("results", "steps", "ledger", "edits"):
        store.query(f"DELETE FROM {table} WHERE session = ?", session.id)
    store.query(
        "DELETE FROM settings WHERE scope IN (?, ?)", settings.of_session(session.id), settings.of_harness(session.id)
    )
    store.query("DELETE FROM totals WHERE scope = ?", totals.of_session(session.id))
    store.query("DELETE FROM sessions WHERE id = ?", session.id)
