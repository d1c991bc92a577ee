"""Deletes stored sessions and gives their disk space back.

A live session is never taken, nor its family, nor any session that a kept one was forked from.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from dopt.core.base.home import home
from dopt.core.store import sessions, settings, totals
from dopt.core.store.database import Store
from dopt.core.store.sessions import Session

DAY_S = 86_400
RESTART_GRACE_S = 600  # a host that still runs starts a new sidecar at its next event
_ROWS_AT_ONCE, _PAGES_AT_ONCE, _ROWS_ON_A_FULL_DISK = 500, 2000, 8
# Every table with a `session` column, and the column that tells a session's rows apart. Edits go first: their markers
# must not outlast the originals that they stand for.
_KEYS_BY_TABLE = {
    "edits": "key",
    "results": "number",
    "steps": "step",
    "ledger": "number",
    "misses": "step",
    "harms": "number",
}


@dataclass(frozen=True)
class PurgedSessions:
    deleted: list[Session]
    kept: int  # because they, or forks of them, are in use


def idle_since(days: float) -> float:
    """The time before which a session's last event must lie. With 0 days any will do, whatever the clock says."""
    return time.time() - days * DAY_S if days else math.inf


def claim_expiry(store: Store, days: float) -> bool:
    """Whether it is this process's turn to expire old data: at most once a day, whichever sidecar comes first."""
    now = time.time()
    with store.transaction():
        last = settings.read(store, "upkeep").get("expired")
        if isinstance(last, float) and 0 <= now - last < min(days, 1) * DAY_S:
            return False
        settings.write(store, "upkeep", "expired", now)
    return True


def purge(store: Store, *, idle_days: float = 0, only: str | None = None) -> PurgedSessions:
    """Delete the families of sessions that have all been idle for so long, or the one that `only` belongs to."""
    before = idle_since(idle_days)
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


def _purge(store: Store, chosen: list[str], in_use: Callable[[Session], bool]) -> PurgedSessions:
    """Delete each chosen session's family, unless a member is in use or has a fork that stays."""
    deleted: list[Session] = []
    waiting = chosen
    while True:  # a source can go only after its forks, which may come later in the list
        count = len(deleted)
        kept: set[str] = set()
        for name in waiting:
            if name not in kept:
                family, is_deleted = _delete_family(store, name, in_use)
                if is_deleted:
                    deleted += family
                else:
                    kept.update(member.id for member in family)
        if len(deleted) == count:
            break
        waiting = sorted(kept)
    if deleted:
        _shrink(store)
    return PurgedSessions(deleted, len(kept))


def _delete_family(store: Store, name: str, in_use: Callable[[Session], bool]) -> tuple[list[Session], bool]:
    """In small transactions: sidecars wait for each, and each needs room on the disk for its log."""
    while True:
        limit = _ROWS_ON_A_FULL_DISK if store.is_nearly_full() else _ROWS_AT_ONCE
        with store.transaction():  # so that no resume or fork comes between the check and the deletion
            family = sessions.among(store, sessions.family(store, name))
            if any(map(in_use, family)) or _has_fork(store, family):
                return family, False
            if not any(_delete_rows(store, table, member, limit) for member in family for table in _KEYS_BY_TABLE):
                for member in family:
                    _delete_session(store, member)
                return family, True


def _has_fork(store: Store, family: list[Session]) -> bool:
    """Whether a session outside the family was forked from it, and so may hold its markers."""
    names = {member.id for member in family}
    return any(fork.id not in names for name in names for fork in sessions.select(store, "forked_from = ?", name))


def purge_totals(store: Store) -> None:
    """The figures by day and project, of the limits and of the trial, which outlast their sessions."""
    store.query("DELETE FROM totals WHERE scope NOT GLOB 'session:*'")
    store.script("DELETE FROM limit_readings; DELETE FROM trial_units")
    store.query("DELETE FROM spending")
    _shrink(store)


def size_bytes() -> int:
    paths = [path for pattern in ("store.db*", "report.db*", "memory/*", "notes/*.md") for path in home().glob(pattern)]
    return sum(path.lstat().st_size for path in paths)


def _shrink(store: Store) -> None:
    """Give the free pages back to the file system, and leave no deleted text in the log."""
    store.checkpoint()
    while free_pages := store.query("PRAGMA freelist_count")[0][0]:
        nearly_full = store.is_nearly_full()
        store.script(f"PRAGMA incremental_vacuum({_ROWS_ON_A_FULL_DISK if nearly_full else _PAGES_AT_ONCE})")
        if nearly_full:
            store.checkpoint()
        if store.query("PRAGMA freelist_count")[0][0] >= free_pages:
            break
    store.checkpoint()


def _delete_rows(store: Store, table: str, session: Session, limit: int) -> bool:
    """Whether there were any."""
    key = _KEYS_BY_TABLE[table]
    some = f"SELECT {key} FROM {table} WHERE session = ?1 LIMIT ?2"
    store.query(f"DELETE FROM {table} WHERE session = ?1 AND {key} IN ({some})", session.id, limit)
    return bool(store.query("SELECT changes()")[0][0])


def _delete_session(store: Store, session: Session) -> None:
    store.query(
        "DELETE FROM settings WHERE scope IN (?, ?)", settings.of_session(session.id), settings.of_harness(session.id)
    )
    store.query("DELETE FROM totals WHERE scope = ?", totals.of_session(session.id))
    store.query("DELETE FROM sessions WHERE id = ?", session.id)
