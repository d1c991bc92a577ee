"""Sessions to switch between, and the shells that they have open."""

from collections.abc import Iterator
from dataclasses import dataclass

from dopt.core.billing.bill import Bill, bill_of
from dopt.core.store import sessions, settings, totals
from dopt.core.store.database import Store, storable
from dopt.core.store.sessions import Session

_MATCHES = "instr(lower(id || ' ' || host || ' ' || workspace || ' ' || title), lower(?))"


@dataclass(frozen=True)
class ListedSession:
    session: Session
    state: str  # live, ended or lost
    depth: int  # 1 for a subagent, 2 for a subagent's subagent
    bill: Bill  # with its subagents


@dataclass(frozen=True)
class OpenShell:
    session: Session
    program: str
    pid: int
    cwd: str
    used: float
    busy: bool
    closing: bool


def state_of(session: Session) -> str:
    """`lost`: its sidecar exited without ending it."""
    return "ended" if session.ended else "live" if session.live else "lost"


def list_sessions(store: Store, query: str = "", limit: int = 60) -> list[ListedSession]:
    """Live sessions first, then the newest, each followed by its subagents."""
    where = f"+parent IS NULL AND {_MATCHES}"
    running = sessions.select(store, f"ended IS NULL AND {where} ORDER BY started DESC", storable(query))
    newest = sessions.select(store, f"{where} ORDER BY started DESC LIMIT ?", storable(query), limit)
    tops = {session.id: session for session in [*filter(lambda each: each.live, running), *newest]}
    return [listed for session in tops.values() for listed in _family(store, session, 0)]


def shells(store: Store) -> list[OpenShell]:
    found = []
    for session in sessions.live(store):
        own = settings.read(store, settings.of_session(session.id))
        if shell := own.get("shell"):
            facts = {name: shell[name] for name in ("program", "pid", "cwd", "used", "busy")}
            found.append(OpenShell(session, closing=bool(own.get("shell_reset")), **facts))
    return found


def _family(store: Store, session: Session, depth: int) -> Iterator[ListedSession]:
    below = [each for child in sessions.children(store, session.id) for each in _family(store, child, depth + 1)]
    names = [session.id, *(each.session.id for each in below)]
    yield ListedSession(session, state_of(session), depth, bill_of(totals.read(store, *map(totals.of_session, names))))
    yield from below
