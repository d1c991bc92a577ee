"""A session's edits, by the key of the item that each belongs to, with a way back to the last accepted request."""

from collections.abc import Iterator
from typing import Any, TypedDict

from dopt.core.engine.replies import Injection, ItemEdit
from dopt.core.engine.requests.outline import Outline
from dopt.core.store import edits as stored
from dopt.core.store.database import Store

_PROGRESS_KEY = "progress"  # no item has this key
SYSTEM_PREFIX = "system "  # of the keys under which first system prompts are kept


class LastRequest(TypedDict):
    last_key: str
    summary: str  # the name of the host's latest summary


class EditBook:
    """Every item that has been seen has an edit, which for most is empty."""

    def __init__(self, store: Store, session: str) -> None:
        self._store, self._session = store, session
        saved = stored.load(store, session)
        self.last_request: LastRequest | None = saved.pop(_PROGRESS_KEY, None)
        self.edits: dict[str, ItemEdit] = saved
        self.unsaved: set[str] = set()
        self.before: dict[str, ItemEdit] = {}  # as they were in the last request that was answered

    def put(self, key: str, edit: ItemEdit) -> None:
        """Record an edit that is not dopt's decision for this request, and so is not taken back with those."""
        self.edits[key] = edit
        self.unsaved.add(key)

    def forget(self, key: str) -> None:
        """Its item counts as one that has not been seen."""
        self.edits.pop(key, None)
        self.unsaved.discard(key)

    def change(self, key: str, fields: ItemEdit) -> None:
        self.before.setdefault(key, self.edits.get(key, {}))
        self.put(key, self.edits.get(key, {}) | fields)

    def append(self, key: str, injection: Injection) -> None:
        self.change(key, {"append": [*self.edits.get(key, {}).get("append", ()), injection]})

    def injections(self, outline: Outline) -> Iterator[tuple[str, Injection]]:
        for place in outline.places:
            for injection in self.edits.get(place.key, {}).get("append", ()):
                yield place.key, injection

    def replace_injected(self, outline: Outline, old: str, new: str) -> None:
        """The first injection that is `old` becomes `new`."""
        for key, found in self.injections(outline):
            if found.get("text") == old:
                replaced = found | {"text": new}
                self.change(
                    key, {"append": [replaced if each is found else each for each in self.edits[key]["append"]]}
                )
                return

    def drop_reasoning(self, outline: Outline) -> None:
        for place in outline.of_kind("reasoning"):
            if not self.edits[place.key].get("drop"):
                self.change(place.key, {"drop": True})

    def save(self) -> None:
        changed: dict[str, Any] = {key: self.edits[key] for key in self.unsaved}
        stored.save(self._store, self._session, changed | {_PROGRESS_KEY: self.last_request})
        self.unsaved.clear()
