"""One tool call and its result, as the ageing planner sees them."""

from dataclasses import dataclass, field
from typing import Any

from dopt.core.billing.tokens import Size
from dopt.core.calls.describe import Call
from dopt.core.store.results import Age


@dataclass(slots=True)
class HistoryEntry:
    number: int
    call_id: str
    call: Call
    step: int
    is_error: bool
    text: Size  # as shown
    arguments: Size
    saved: Size = field(default_factory=Size)  # against what the host alone would send
    age: Age = Age.FRESH
    modes: tuple[str, ...] = ()
    pointers: frozenset[int] = frozenset()
    pinned: bool = False  # the host cannot rewrite it

    @property
    def whole(self) -> Size:
        return self.text + self.arguments


@dataclass(frozen=True)
class Change:
    """What a rewrite makes of one entry."""

    entry: HistoryEntry
    text: str
    arguments: Any  # None: as they are
    age: Age
    pointers: frozenset[int] = frozenset()
