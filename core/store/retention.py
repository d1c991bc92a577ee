"""Deletes stored sessions and gives their disk space back. A live session, and its family, is never taken."""

import shutil
import time
from dataclasses import dataclass

from dopt.core.base.home import home
from dopt.core.store import sessions, settings, totals
from dopt.core.store.database import Store
from dopt.core.store.sessions import Session

DAY_S = 86_400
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
    before = time.time() - idle_days * DAY_S
    idle = [only] if only else [session.id for session in sessions.select(store, "updated <= ?", before)]
    deleted, kept = 0, set[str]()
    for name in idle:
        if name in kept:
            continue
        with store.transaction():  # so that no resume comes between the check and the deletion
            family = [found for member in sessions.family(store, name) if (found := sessions.find(store, member))]
            if any(member.live or member.updated > before for member in family):
                kept.update(member.id for member in family)
                continue
            for member in family:
                _delete(store, member)
            deleted += len(family)
    if deleted:
        while store.query("PRAGMA freelist_count")[0][0] and _vacuum(store):
            pass
        store.query("PRAGMA wal_checkpoint(TRUNCATE)")
    return Purged(deleted, len(kept))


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
