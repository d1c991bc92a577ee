"""Finds the runs of a passage's lines that stand, in the same order, in another or earlier in itself."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from dopt.core.base.markers import OPENING
from dopt.core.savings.context_index import KEY_CHARS, LEAST_CHARS
from dopt.core.savings.passages import Passage


@dataclass(frozen=True)
class Match:
    start: int
    end: int
    source: Passage
    shift: int  # from a place in the run to the same line in the source


def matches(fresh: Passage, find: Callable[[str], list[tuple[Passage, int]]]) -> Iterator[Match]:
    """In order, and never overlapping. A run that is too short costs at most `LEAST_CHARS` steps, so this is linear."""
    matched: set[int] = set()
    floor = 0
    for at, content in enumerate(fresh.contents):
        if at < floor or len(content) < KEY_CHARS or not (places := find(content)) or OPENING in content:
            continue
        runs = (_run_through(fresh, at, source, there, floor, matched) for source, there in places)
        best = max(filter(None, runs), key=lambda run: run.end - run.start, default=None)
        if best and sum(map(len, fresh.lines[best.start : best.end])) + best.end - best.start >= LEAST_CHARS:
            yield best
            floor = best.end
            matched.update(range(best.start, best.end))


def _run_through(fresh: Passage, at: int, source: Passage, there: int, floor: int, matched: set[int]) -> Match | None:
    own = source is fresh
    # Within one result a run must not reach its own start, nor lines that have themselves been matched.
    most, gone = (at - there, matched) if own else (len(fresh.lines), set())
    if most <= 0 or there in gone or (source.number == fresh.number and not own):
        return None
    alike = _Alike(fresh, source, there - at, fresh.lines[at] == source.lines[there], gone)
    start, end = at, at + 1
    while end - start < most and end < len(fresh.lines) and alike.at(end, 1):
        end += 1
    while end - start < most and start > floor and alike.at(start - 1, -1):
        start -= 1
    return Match(start, end, source, alike.shift)


@dataclass
class _Alike:
    fresh: Passage
    source: Passage
    shift: int
    same_gutters: bool
    gone: set[int]

    def at(self, place: int, direction: int) -> bool:
        fresh, source, there = self.fresh, self.source, place + self.shift
        if not 0 <= there < len(source.lines) or there in self.gone or OPENING in fresh.lines[place]:
            return False
        if self.same_gutters:
            return fresh.lines[place] == source.lines[there]
        # Gutters may differ only where the run's first line tells all of them: a count, or one sign of a diff.
        return (
            fresh.contents[place] == source.contents[there]
            and fresh.counts_on(place, direction)
            and source.counts_on(there, direction)
            and (fresh.gutter(place) == fresh.gutter(place - direction) or fresh.line_number(place) is not None)
        )
