"""Chooses which rows of output that is over budget the model gets, the most needed first."""

import re
from collections import Counter
from collections.abc import Iterable

from dopt.core.base.markers import OPENING
from dopt.core.calls.envelopes import BELOW, NEXT
from dopt.core.savings.budget import Budget
from dopt.core.savings.json_layout import LINES_TABLE, TABLE
from dopt.core.savings.rows import Row
from dopt.core.savings.signs import Sign, message, notices, routine, shape, summaries, trouble

ERROR_CEILING = 8  # error lines may overrun their budget this many times, since each failure must be named
GAP_CHARS = 55  # what the marker of one more gap costs
LEAST_WIDTH = 400  # a line is never clipped to less
EDGE_ROUTINE = 4  # a log's head or tail ends after this many routine lines in a row
FEW_ROWS = 3  # so few are no log of routine: they share all the room
BEFORE_ERROR, AFTER_ERROR, TRACE_ROWS = 2, 3, 40

_FAILED_TEST = re.compile(r"FAIL|\(fail\)|\bnot ok |^E  |^ *+(?:[✗✘✖✕×●] |Failed |\d+\) )")
_NAMING_FIELD = re.compile(r'[{\[]*+"(?:name|title|number|path|id)":.{1,120}$')
_SOURCE_OR_FRAME = re.compile(r"^[ >\d]{0,16}[|│]|\w\.[a-z]{1,4}:\d|^\S+\(.*\)$|^goroutine ")
_PLACE = re.compile(r"\w\.[A-Za-z]{1,5}\b|https?://")


class Choice:
    def __init__(self, rows: list[Row], budget: Budget) -> None:
        self.rows, self.budget = rows, budget
        self.lines = [row.text for row in rows]
        self.kept: set[int] = set()
        self.used = 0
        self.signs = {n: sign for n, sign in trouble(self.lines).items() if not self._is_prose(n)}
        self.routine = [""] * len(rows) if budget.answer else routine(self.lines)
        self._noise_from = self.routine.index(Counter(self.routine).most_common(1)[0][0])
        self._plain_width = _fair_width(self.lines, budget.chars) if budget.answer else budget.chars // 8
        self._widths: dict[int, int] = {}
        self._choose()
        # A pointer goes on from the line before it.
        self.kept |= {n - 1 for n in self.kept if n and rows[n].source is not None}

    def width(self, n: int) -> int:
        if self.budget.whole_lines or self.rows[n].exact:
            return len(self.lines[n])
        return max(LEAST_WIDTH, self._plain_width, self._widths.get(n, 0))

    def _choose(self) -> None:
        budget, places = self.budget, range(len(self.rows))
        ceiling = ERROR_CEILING * budget.error_chars
        filled = [n for n in places if self.lines[n].strip()]
        errors = self._distinct([n for n, sign in self.signs.items() if sign is Sign.ERROR])
        results = self._distinct([n for n in summaries(self.lines) if not self._is_prose(n)])[-8:]
        self._widths = dict.fromkeys([*errors, *filled[-1:]], max(2 * LEAST_WIDTH, budget.chars // 4))
        if len(filled) <= FEW_ROWS:
            self._widths |= dict.fromkeys(filled, budget.rare_chars // max(1, len(filled)))
        self._widths |= {n: ceiling for n in results if n not in self.signs}

        self._keep([*filled[:1], *filled[-2:], *results, *notices(self.lines)[:8], *places[-1:]])
        self._keep(
            (n for n in places if OPENING in self.lines[n] and self.rows[n].source is None and self._heads(n)), ceiling
        )
        self._keep((n for n in places if self.lines[n].startswith("diff --git ")), ceiling)
        tests = [n for n in errors if not self.rows[n].glued and _FAILED_TEST.search(self.lines[n], 0, LEAST_WIDTH)]
        self._keep(_ends_first(tests), ceiling)
        self._keep(_ends_first(self._distinct(errors, most_alike=3)), budget.chars if budget.answer else ceiling)
        self._keep(_ends_first(errors), budget.chars if budget.answer else budget.error_chars)
        self._keep((n for n in places if self.rows[n].exact), ceiling)
        # However many errors there are, the start and the end get their share.
        self._keep(self._edge(reversed(places)), self.used + budget.tail_chars, whole=True)
        self._keep(self._edge(places), self.used + budget.head_chars, whole=True)
        room = max(
            budget.chars if budget.answer else max(budget.error_chars, budget.rare_chars), self.used + budget.chars // 2
        )
        for n in errors:
            self._keep(self._context(n), room, whole=True)
        for n in self._distinct([n for n, sign in self.signs.items() if sign is Sign.WARNING], most_alike=2):
            self._keep([n, *self._context(n)[:AFTER_ERROR]], budget.chars, whole=True)
        if budget.answer:
            self._keep(self._distinct([n for n in places if _NAMING_FIELD.match(self.lines[n])]), budget.chars)
            self._keep(places, budget.chars, whole=True)
            return
        odd = self._distinct([n for n in filled if not self.routine[n] and self.rows[n].source is None], most_alike=1)
        self._keep((n for n in odd if _PLACE.search(self.lines[n], 0, LEAST_WIDTH)), budget.rare_chars)
        self._keep(odd, budget.rare_chars)

    def _keep(self, places: Iterable[int], limit: float = float("inf"), *, whole: bool = False) -> None:
        """`whole`: stop at the first row that does not fit, for rows that make sense only together."""
        kept = self.kept
        for n in places:
            if n in kept:
                continue
            gaps = 1 - (n - 1 in kept or n == 0) - (n + 1 in kept or n == len(self.rows) - 1)
            cost = min(len(self.lines[n]), self.width(n) + GAP_CHARS) + 1 + gaps * GAP_CHARS
            if self.used + cost <= limit:
                kept.add(n)
                self.used += cost
            elif whole or self.used + GAP_CHARS > limit:
                return

    def _heads(self, n: int) -> bool:
        """A note that says how to read the rows after it, unlike one that stands for a fold."""
        return any(note in self.lines[n] for note in (TABLE, LINES_TABLE, BELOW, NEXT))

    def _is_prose(self, n: int) -> bool:
        """A long field of a record is somebody's text, in which `error` is just a word."""
        return self.budget.answer and (len(self.lines[n]) > LEAST_WIDTH or self.rows[n].exact)

    def _distinct(self, places: list[int], most_alike: int | None = None) -> list[int]:
        """Without repeats of a line, and with few of those that differ only in their numbers."""
        texts: set[str] = set()
        shapes: Counter[str] = Counter()
        distinct = []
        for n in places:
            line = self.lines[n]
            if line in texts and not (self.rows[n].glued or line.startswith("E ")):
                continue
            texts.add(line)
            if most_alike is not None:
                shapes[alike := shape(line)] += 1
                if shapes[alike] > most_alike:
                    continue
            distinct.append(n)
        return distinct

    def _edge(self, places: Iterable[int]) -> Iterable[int]:
        dull = 0
        for n in places:
            dull = dull + 1 if self.routine[n] else 0
            if dull > EDGE_ROUTINE and not self.budget.answer:
                return
            yield n

    def _context(self, n: int) -> list[int]:
        """The lines after an error, on through its trace or quoted source, and then those before."""
        end = n + 1
        while end < min(len(self.lines), n + TRACE_ROWS) and (end <= n + AFTER_ERROR or self._continues(end, n)):
            end += 1
        return [*range(n + 1, end), *range(n - 1, max(-1, n - 1 - BEFORE_ERROR), -1)]

    def _continues(self, n: int, error: int) -> bool:
        if self._noise_from < error and self.routine[n] == self.routine[self._noise_from] != "":
            return False  # the log is back to what it was doing before
        line, above = message(self.lines[n]), message(self.lines[error])
        deeper = len(line) - len(line.lstrip()) > len(above) - len(above.lstrip())
        return deeper or not line.strip() or bool(_SOURCE_OR_FRAME.search(line, 0, LEAST_WIDTH))


def _ends_first(places: list[int]) -> list[int]:
    """If not all errors fit, the first ones tell the cause and the last ones sum up."""
    return [n for pair in zip(places, reversed(places), strict=True) for n in pair]


def _fair_width(lines: list[str], chars: int) -> int:
    """The greatest width at which all the lines would fit, but enough for a paragraph."""
    lengths = sorted(map(len, lines))
    for n, length in enumerate(lengths):
        share = chars // (len(lengths) - n)
        if length > share:
            return max(share - GAP_CHARS, 2 * LEAST_WIDTH)
        chars -= length + 1
    return lengths[-1]
