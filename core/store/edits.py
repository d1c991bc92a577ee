"""What dopt has changed in a session's requests, kept so that every later request repeats each change."""

import json
from collections.abc import Mapping
from typing import Any

from dopt.core.store.database import Store, pack, unpack


def load(store: Store, session: str) -> dict[str, Any]:
    """By the key of the item that each belongs to."""
    return {
        key: json.loads(unpack(edit))
        for key, edit in store.query("SELECT key, edit FROM edits WHERE session = ?", session)
    }


def save(store: Store, session: str, edits: Mapping[str, Any]) -> None:
    # orjson takes neither huge integers nor lone surrogates.
    rows = [(session, key, pack(json.dumps(edit, ensure_ascii=False))) for key, edit in edits.items()]
    store.many("REPLACE INTO edits VALUES (?, ?, ?)", rows)


def sessions_with(store: Store, key: str, host: str) -> list[str]:
    """The sessions whose requests have held an item, the latest to be used first."""
    rows = store.query(
        "SELECT id FROM edits JOIN sessions ON id = session WHERE key = ? AND host = ? ORDER BY updated DESC", key, host
    )
    return [name for (name,) in rows]
