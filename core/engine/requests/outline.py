"""What the editor remembers of a request: a key for each item, and none of its text. No I/O."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from dopt.core.engine.events import Item, ItemKind

FROM_MODEL = ("answer", "reasoning", "call")


@dataclass(frozen=True, slots=True)
class Place:
    """One item of a request."""

    key: str  # the same through retries, resumes and forks, and another one if the host changes the item
    kind: ItemKind
    call_id: str = ""  # of a call or a result, as the host gives it
    name: str = ""  # of a result: its call id, made unique
    call_at: int | None = None  # of a result: the position of its call


class Outline:
    def __init__(self) -> None:
        self.places: list[Place] = []
        self._copies: Counter[str] = Counter()  # of each content, and of each call id among the results
        self._calls: dict[str, int] = {}  # the position of the latest call with each id

    def start(self, length: int) -> "Outline":
        """The outline of the first `length` items."""
        start = Outline()
        if length == len(self.places):
            start.places, start._copies, start._calls = [*self.places], self._copies.copy(), dict(self._calls)
        else:
            for place in self.places[:length]:
                start._add(place.key.partition("+")[0], place.kind, place.call_id)
        return start

    def extend(self, items: list[Item]) -> None:
        for item in items:
            self._add(_fingerprint(item), item.kind, item.call_id)

    def after_model(self) -> int:
        """The position that follows the model's last item."""
        return next((at + 1 for at in reversed(range(len(self.places))) if self.places[at].kind in FROM_MODEL), 0)

    def call_key(self, result: Place) -> str:
        """Empty if its call is not in the request."""
        return "" if result.call_at is None else self.places[result.call_at].key

    def of_kind(self, kind: ItemKind) -> Iterator[Place]:
        return (place for place in self.places if place.kind == kind)

    def _add(self, fingerprint: str, kind: ItemKind, call_id: str) -> None:
        """Some providers repeat call ids, a script can give one call several results, and people repeat themselves."""
        key = self._numbered(fingerprint, "+")
        if kind == "call":
            self._calls[call_id] = len(self.places)
        if kind == "result":
            self.places.append(Place(key, kind, call_id, self._numbered(call_id, "#"), self._calls.get(call_id)))
        else:
            self.places.append(Place(key, kind, call_id))

    def _numbered(self, name: str, separator: str) -> str:
        self._copies[name] += 1
        return name if self._copies[name] == 1 else f"{name}{separator}{self._copies[name]}"


def _fingerprint(item: Item) -> str:
    """A host may add a line end to a text when it puts another after it, so the ends are left out."""
    content = json.dumps(item.arguments, sort_keys=True) if item.kind == "call" else item.text.strip()
    facts = f"{item.kind}\0{item.call_id}\0{content}".encode(errors="surrogatepass")
    return hashlib.sha256(facts).hexdigest()[:24]
