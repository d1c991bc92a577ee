"""Small JSON values by scope and name: the user's choices, requests to a sidecar, and what a sidecar reports."""

from contextlib import suppress
from typing import Any

import orjson

from dopt.core.store.database import Store, storable

EVERYWHERE = ""


def of_session(session: str) -> str:
    return f"session:{session}"


def of_harness(session: str) -> str:
    """What a harness keeps with a session."""
    return f"harness:{session}"


def of_next(workspace: str) -> str:
    """Kept for the next session that starts in a workspace."""
    return f"next:{storable(workspace)}"


def of_hidden(host: str) -> str:
    """Whether each of a host's tools is hidden."""
    return f"hidden:{host}"


def of_catalogue(host: str) -> str:
    """The tokens that each of a host's tools costs in a request."""
    return f"catalogue:{host}"


def hosts_with_tools(store: Store) -> set[str]:
    """Those with a catalogue, or with a choice of what to hide."""
    scopes = store.query("SELECT DISTINCT scope FROM settings WHERE scope GLOB 'hidden:*' OR scope GLOB 'catalogue:*'")
    return {scope.partition(":")[2] for (scope,) in scopes}


def read(store: Store, scope: str) -> dict[str, Any]:
    """An unreadable value counts as not set."""
    values = {}
    for name, value in store.query("SELECT name, CAST(value AS BLOB) FROM settings WHERE scope = ?", scope):
        with suppress(orjson.JSONDecodeError):
            values[name] = orjson.loads(value)
    return values


def write(store: Store, scope: str, name: str, value: object) -> None:
    """None removes the value."""
    if value is None:
        store.query("DELETE FROM settings WHERE scope = ? AND name = ?", scope, name)
    else:
        store.query("REPLACE INTO settings VALUES (?, ?, ?)", scope, name, orjson.dumps(value).decode())


def move(store: Store, source: str, target: str) -> None:
    store.query("UPDATE OR REPLACE settings SET scope = ? WHERE scope = ?", target, source)
