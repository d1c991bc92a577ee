"""Running sums, kept as events come so that reading them does not grow with history."""

import time
from collections import defaultdict

from dopt.core.store.database import Store
from dopt.core.store.sessions import Session

ALL_TIME = "all"
OF_HOST = (("tool", "results"), ("call", "total"))  # the topics and measures that are also summed for each host

Tally = defaultdict[tuple[str, str, str], float]  # by topic, name and measure, such as ("tool", "Bash", "results")
Sums = dict[str, dict[str, dict[str, float]]]  # the same, nested


def tally() -> Tally:
    return defaultdict(float)


def of_session(session: str) -> str:
    return f"session:{session}"


def of_host(host: str) -> str:
    return f"host:{host}"


def add(store: Store, session: Session, counted: Tally) -> None:
    """Add to the session and to all time. Requests also go to the day's history, and calls to the host's."""
    rows: list[tuple[str, str, str, str, float]] = []
    for (topic, name, measure), value in counted.items():
        scopes = [of_session(session.id), ALL_TIME]
        if topic == "model":
            scopes.append(f"day:{time.strftime('%Y-%m-%d')}:{session.workspace}")
        elif (topic, measure) in OF_HOST:
            scopes.append(of_host(session.host))
        if value:
            rows += [(scope, topic, name, measure, value) for scope in scopes]
    store.many(
        "INSERT INTO totals VALUES (?, ?, ?, ?, ?) "
        "ON CONFLICT (scope, topic, name, measure) DO UPDATE SET value = value + excluded.value",
        rows,
    )


def read(store: Store, *scopes: str, topic: str | None = None) -> Sums:
    """Of every topic, or of one."""
    only, values = (" AND topic = ?", [topic]) if topic else ("", [])
    sums: Sums = {}
    for scope in scopes:
        for its_topic, name, measure, value in store.query(
            f"SELECT topic, name, measure, value FROM totals WHERE scope = ?{only}", scope, *values
        ):
            measures = sums.setdefault(its_topic, {}).setdefault(name, {})
            measures[measure] = measures.get(measure, 0) + value
    return sums


def days(store: Store, limit: int) -> list[tuple[str, str, Sums]]:
    """Day, workspace and sums, the latest first."""
    scopes = store.query(
        "SELECT DISTINCT scope FROM totals WHERE scope > 'day:' AND scope < 'day;' ORDER BY scope DESC LIMIT ?", limit
    )
    return [(scope[4:14], scope[15:], read(store, scope)) for (scope,) in scopes]


def reset(store: Store) -> None:
    store.query("DELETE FROM totals WHERE scope = ?", ALL_TIME)
