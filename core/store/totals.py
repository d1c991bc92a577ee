"""Running sums, kept as events come so that reading them does not grow with history."""

import time
from collections import defaultdict

from dopt.core.store.database import Store, label

ALL_TIME = "all"

Tally = defaultdict[tuple[str, str, str], float]  # by topic, name and measure, such as ("tool", "Bash", "results")
Sums = dict[str, dict[str, dict[str, float]]]  # the same, nested


def tally() -> Tally:
    return defaultdict(float)


def of_session(session: str) -> str:
    return f"session:{session}"


def add(store: Store, session: str, workspace: str, counted: Tally) -> None:
    """Add to the session and to all time; what a model was paid also goes to the day's history."""
    day = f"day:{time.strftime('%Y-%m-%d')}:{label(workspace)}"
    rows = [
        (scope, *key, value)
        for key, value in counted.items()
        if value
        for scope in (of_session(session), ALL_TIME, *([day] if key[0] == "model" else []))
    ]
    store.many("INSERT INTO totals VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET value = value + ?5", rows)


def read(store: Store, *scopes: str) -> Sums:
    sums: Sums = {}
    for scope in scopes:
        for topic, name, measure, value in store.query(
            "SELECT topic, name, measure, value FROM totals WHERE scope = ?", scope
        ):
            measures = sums.setdefault(topic, {}).setdefault(name, {})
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
