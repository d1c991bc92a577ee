"""The index of text that is in the model's context now: results, and what their calls wrote to files."""

from dopt.core.base.markers import OPENING
from dopt.core.calls.describe import Call
from dopt.core.savings.limits import within_limits
from dopt.core.savings.passages import Passage, passage
from dopt.core.savings.rows import LONG_RECORD_CHARS, fields
from dopt.core.savings.shared_starts import ungrouped

LEAST_CHARS = 130  # of text that is worth pointing to

_PLACE_BITS = 32


class ContextIndex:
    def __init__(self) -> None:
        self._passages: dict[int, Passage] = {}
        self._places: dict[str, int] = {}  # the newest place of each line: its result's number, then its index there
        self._latest: dict[tuple[str, ...], int] = {}  # the newest result of each command, or of each tool on a file
        self._last_shortened: Call | None = None

    def add(self, number: int, call: Call, shown: str) -> None:
        self.drop(number)
        self._last_shortened = call if call.reading and f"{OPENING} " in shown and "; recover " in shown else None
        self._latest[_subject(call)] = max(number, self._latest.get(_subject(call), 0))
        text = max(shown, call.written, key=len)
        if len(text) < LEAST_CHARS or not within_limits(text):
            return
        lines = ungrouped(text)
        if not call.reading and max(map(len, lines), default=0) >= LONG_RECORD_CHARS:
            lines = [part for line in lines for part in fields(line)]
        added = passage(number, call, lines) if text is shown else Passage(number, call, lines, lines)
        self._passages[number] = added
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

    def is_latest(self, source: Passage) -> bool:
        return self._latest.get(_subject(source.call)) == source.number

    def insists(self, call: Call) -> bool:
        """A model that repeats a read straight after getting a pointer wants the text itself."""
        return call == self._last_shortened


def _subject(call: Call) -> tuple[str, ...]:
    return (call.tool, *call.paths) if call.paths and not call.command else (call.tool, call.summary)
