"""The index of result text that is in the model's context now."""

import re
from dataclasses import dataclass

from dopt.core.hosts.calls import Call, Kind
from dopt.core.markers import OPENING
from dopt.core.savings.limits import within_limits
from dopt.core.savings.rows import LONG_RECORD_CHARS, fields
from dopt.core.savings.shared_starts import ungrouped

LEAST_CHARS = 100  # of a result that is worth pointing to

_READ_NUMBER = re.compile(r"\n *+\d{1,9}+(?:[\t→]|[:.] |[:.](?=\n))")
_SHELL_NUMBER = re.compile(r"\n *+\d{1,9}+[\t:-]")
_PLACE_BITS = 32


@dataclass(frozen=True)
class Passage:
    """One result's lines, and the same without the line numbers that a read puts before them."""

    number: int
    call: Call
    lines: list[str]
    contents: list[str]


def passage(number: int, call: Call, lines: list[str]) -> Passage:
    if not call.reading:
        return Passage(number, call, lines, lines)
    numbers = _READ_NUMBER if call.kind is Kind.READ else _SHELL_NUMBER
    text, count = numbers.subn("\n", "\n" + "\n".join(lines))
    return Passage(number, call, lines, text[1:].split("\n") if count else lines)


class Seen:
    def __init__(self) -> None:
        self._passages: dict[int, Passage] = {}
        self._places: dict[str, int] = {}  # the newest place of each line: its result's number, then its index there
        self._last_shortened: Call | None = None

    def add(self, number: int, call: Call, shown: str) -> None:
        self.drop(number)
        self._last_shortened = call if call.reading and OPENING in shown else None
        if len(shown) < LEAST_CHARS or not within_limits(shown):
            return
        lines = ungrouped(shown)
        if not call.reading and max(map(len, lines)) >= LONG_RECORD_CHARS:
            lines = [part for line in lines for part in fields(line)]
        added = self._passages[number] = passage(number, call, lines)
        start = number << _PLACE_BITS
        self._places.update(zip(added.contents, range(start, start + len(lines)), strict=True))

    def drop(self, number: int) -> None:
        if dropped := self._passages.pop(number, None):
            for content in dropped.contents:
                if self._places.get(content, -1) >> _PLACE_BITS == number:
                    del self._places[content]

    def find(self, content: str) -> tuple[Passage, int] | None:
        place = self._places.get(content)
        return None if place is None else (self._passages[place >> _PLACE_BITS], place % (1 << _PLACE_BITS))

    def insists(self, call: Call) -> bool:
        """A model that repeats a read straight after getting a pointer wants the text itself."""
        return call == self._last_shortened
