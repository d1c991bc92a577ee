"""The edits made for one request. They count only if they are stored before the request leaves."""

import threading
import time
from collections.abc import Iterator

from dopt.core.hosts.codex.proxy.editing import Edits
from dopt.core.hosts.codex.proxy.request import Json, Request, from_model, with_arguments, with_output
from dopt.core.store import edits as stored
from dopt.core.store.database import Store

_COMMIT_S = 1.0


class Draft:
    """Filled on the engine's thread, and closed by the request when it stops waiting."""

    def __init__(self, request: Request, edits: dict[str, Json], wait_s: float) -> None:
        self.request, self._edits = request, edits
        self.deadline = time.time() + wait_s
        self._changed: dict[str, Json] = {}
        self._gate = threading.Lock()
        self._closed = False

    def __getitem__(self, key: str) -> Json:
        return self._changed.get(key) or self._edits.get(key, {})

    def change(self, key: str, **fields: object) -> None:
        """With no fields it only records that the engine has seen the item."""
        self._changed[key] = self[key] | fields

    def replace(self, at: int, fields: Json) -> None:
        key = self.request.keys[at]
        self.change(key, set=self[key].get("set", {}) | fields)

    def append(self, at: int, item: Json) -> None:
        key = self.request.keys[at]
        self.change(key, after=[*self[key].get("after", ()), item])

    def shown(self, at: int) -> Json:
        item: Json = self.request.items[at] | self[self.request.keys[at]].get("set", {})
        return item

    def appended(self) -> Iterator[tuple[str, Json]]:
        for key in self.request.keys:
            for item in self[key].get("after", ()):
                yield key, item

    def age(self, rewrite: Json) -> list[str]:
        """Apply a batch of ageing. Gives the calls that the request does not hold."""
        request, results, calls = self.request, dict(rewrite.get("results", {})), rewrite.get("calls", {})
        for exchange in request.exchanges():
            if exchange.name in results:
                self.replace(exchange.output, with_output(request.items[exchange.output], results.pop(exchange.name)))
                if exchange.name in calls and exchange.call is not None:
                    self.replace(exchange.call, with_arguments(request.items[exchange.call], calls[exchange.name]))
        for each in rewrite.get("notes", ()):
            self._rewrite_note(each["old"], each["new"])
        reasoned = False
        for key, item in zip(request.keys, request.items, strict=True):
            if item.get("type") == "reasoning":
                reasoned = True
                if not self[key].get("drop"):
                    self.change(key, drop=True)
            elif reasoned and from_model(item) and not self[key].get("anonymous"):
                self.change(key, anonymous=True)  # the API refuses an item whose id names reasoning that is not there
        return list(results)

    def commit(self, store: Store) -> bool:
        """False if the request has left: its new items are then recorded as sent unchanged."""
        held = False
        try:
            with store.transaction():  # which may wait for another writer, and so comes before the gate
                held = self._gate.acquire()
                if self._closed:
                    self._changed = {key: {} for key in self._changed if key not in self._edits}
                stored.save(store, self.request.thread, self._changed)
            self._edits.update(self._changed)
            return not self._closed
        finally:
            if held:
                self._gate.release()

    def close(self) -> Edits:
        held = self._gate.acquire(timeout=_COMMIT_S)
        self._closed = True
        if held:
            self._gate.release()
        return self._edits

    def _rewrite_note(self, old: str, new: str) -> None:
        for key, item in self.appended():
            if "content" in item and old in (text := item["content"][0]["text"]):
                changed = item | {"content": [item["content"][0] | {"text": text.replace(old, new, 1)}]}
                self.change(key, after=[changed if each is item else each for each in self[key]["after"]])
                return
