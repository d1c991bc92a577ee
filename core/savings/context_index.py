"""The index of text that is in the model's context now: results, and what their calls wrote to files."""

from dopt.core.calls.describe import Call
from dopt.core.savings.limits import within_limits
from dopt.core.savings.passages import Passage, passage
from dopt.core.savings.repeat_calls import RepeatCalls
from dopt.core.savings.rows import LONG_RECORD_CHARS, fields

LEAST_CHARS = 130  # of text that is worth pointing to
KEY_CHARS = 12  # a shorter line is too common to start a search from
MOST_PLACES = 4  # that are remembered of one line

_PLACE_BITS = 32


class ContextIndex:
    def __init__(self) -> None:
        self._passages: dict[int, Passage] = {}
        self._places: dict[str, tuple[int, ...]] = {}  # of each line, the newest first: a result's number, an index
        self._latest: dict[tuple[str, ...], int] = {}  # the newest result of each command, or of each tool on a file
        self.repeats = RepeatCalls()

    def add(
        self,
        number: int,
        call: Call,
        shown: str,
    ) -> None:
        self.drop(number)
        self._latest[_subject(call)] = max(number, self._latest.get(_subject(call), 0))
        text = max(shown, call.written, key=len)
        if len(text) < LEAST_CHARS or not within_limits(text):
            return
        lines = text.split("\n")
        if not call.reading and max(map(len, lines), default=0) >= LONG_RECORD_CHARS:
            lines = [part for line in lines for part in fields(line)]
        added = passage(number, call, lines) if text is shown else Passage(number, call, lines, lines)
        self._passages[number] = added
        start = number << _PLACE_BITS
        places = self._places
        for place, content in enumerate(added.contents, start):
            if len(content) >= KEY_CHARS:
                places[content] = (place, *places.get(content, ())[: MOST_PLACES - 1])

    def drop(self, number: int) -> None:
        if dropped := self._passages.pop(number, None):
            for content in dropped.contents:
                places = self._places.pop(content, ())
                if left := tuple(place for place in places if place >> _PLACE_BITS != number):
                    self._places[content] = left

    def find(self, content: str) -> list[tuple[Passage, int]]:
        places = self._places.get(content, ())
        return [(self._passages[place >> _PLACE_BITS], place % (1 << _PLACE_BITS)) for place in places]

    def is_latest(self, source: Passage) -> bool:
        return self._latest.get(_subject(source.call)) == source.number


def _subject(call: Call) -> tuple[str, ...]:
    return (call.tool, *call.paths) if call.paths and not call.command else (call.tool, call.summary)
