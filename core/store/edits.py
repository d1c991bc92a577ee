"""What a proxy has changed in a session's requests, kept so that it can repeat each change in every later one."""

from collections.abc import Mapping
from typing import Any

import orjson

from dopt.core.store.database import Store, storable


def load(store: Store, session: str) -> dict[str, dict[str, Any]]:
    rows = store.query("SELECT key, edit FROM edits WHERE session = ?", storable(session))
    return {key[len(session) + 1 :]: orjson.loads(edit) for key, edit in rows}


def save(store: Store, session: str, edits: Mapping[str, Mapping[str, Any]]) -> None:
    """A key belongs to its session: a fork has its own copy of each edit."""
    rows = [(storable(f"{session} {key}"), storable(session), orjson.dumps(edit)) for key, edit in edits.items()]
    store.many("REPLACE INTO edits VALUES (?, ?, ?)", rows)
