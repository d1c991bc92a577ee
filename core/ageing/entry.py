"""One tool call and its result, as the ageing planner sees them."""

from dataclasses import dataclass
from typing import Any

from dopt.core.hosts.calls import Call
from dopt.core.store.results import Age


@dataclass(slots=True)
class Entry:
    number: int
    call_id: str
    call: Call
    step: int
    is_error: bool
    guess: int  # tokens of the result as shown
    arguments_guess: int
    saved_guess: int = 0  # against what the host alone would send
    age: Age = Age.FRESH
    modes: tuple[str, ...] = ()
    pointers: frozenset[int] = frozenset()
    pinned: bool = False  # the host cannot rewrite it


@dataclass(frozen=True)
class Change:
    """What a rewrite makes of one entry."""

    entry: Entry
    text: str
    arguments: Any  # None: as they are
    age: Age
    pointers: frozenset[int] = frozenset()
