"""Replaces a run of lines that the model can still see with a pointer to them.

The run's first and last lines stay, so that the model can find the place, and can number the lines between.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from dopt.core.hosts.calls import Call
from dopt.core.markers import OPENING
from dopt.core.savings.rows import Row, amount, quotable, size, stand_in
from dopt.core.savings.seen import Passage, Seen, passage
from dopt.core.savings.signs import Sign, trouble

LEAST_CHARS = 240  # that one pointer replaces
KEY_CHARS = 12  # a shorter line is too common to start a search from
EDGE_CHARS = 200  # a longer line is quoted in the pointer, not kept beside it
_LINE_NUMBER = re.compile(r" *(\d{1,9})")

Finder = Callable[[str], tuple[Passage, int] | None]


@dataclass(frozen=True)
class _Run:
    start: int
    end: int
    source: Passage


def point_to_earlier(rows: list[Row], call: Call, number: int, seen: Seen) -> list[Row]:
    if size(rows) < LEAST_CHARS or seen.insists(call):
        return rows
    fresh = passage(number, call, [row.text for row in rows])
    return _pointed(rows, fresh, _runs(fresh, seen.find, set()))


def point_within(rows: list[Row], call: Call, number: int) -> list[Row]:
    """For a log that repeats itself, as a watch command does."""
    fresh = passage(number, call, [row.text for row in rows])
    firsts = dict(zip(reversed(fresh.lines), range(len(rows) - 1, -1, -1), strict=True))
    if size(rows) - sum(map(len, firsts)) < LEAST_CHARS:
        return rows
    return _pointed(rows, fresh, _runs(fresh, lambda line: (fresh, firsts[line]), set()))


def _runs(fresh: Passage, find: Finder, replaced: set[int]) -> Iterator[_Run]:
    floor = tried = 0
    for at, content in enumerate(fresh.contents):
        if at < tried or len(content) < KEY_CHARS or not (found := find(content)):
            continue
        source, there = found
        shift, own = there - at, source is fresh
        if (
            (own and (shift == 0 or there in replaced))
            or OPENING in content
            or (source.number == fresh.number and not own)
        ):
            continue
        start, end = at, at + 1
        # Within one result a run must end before it would reach its own start, or text that has gone.
        most = -shift if own else len(fresh.lines)
        while end - start < most and end + shift not in replaced and _carries_on(fresh, end, source, end + shift, 1):
            end += 1
        while (
            start > floor
            and end - start < most
            and start - 1 + shift not in replaced
            and _carries_on(fresh, start - 1, source, start - 1 + shift, -1)
        ):
            start -= 1
        if sum(map(len, fresh.lines[start:end])) + end - start >= LEAST_CHARS:
            yield _Run(start, end, source)
            floor = tried = end
            if own:
                replaced.update(range(start, end))


def _carries_on(fresh: Passage, at: int, source: Passage, there: int, direction: int) -> bool:
    if at >= len(fresh.lines) or not 0 <= there < len(source.lines):
        return False
    content = fresh.contents[at]
    if content != source.contents[there] or OPENING in content:
        return False
    if fresh.lines[at] == source.lines[there]:
        return fresh.lines[at - direction] == source.lines[there - direction]
    return _next_in_file(fresh, at, direction) and _next_in_file(source, there, direction)


def _next_in_file(text: Passage, at: int, direction: int) -> bool:
    """Numbers may differ between two reads only where they just count the lines."""
    here, before = _line_number(text, at), _line_number(text, at - direction)
    return here is before if here is None or before is None else here - before == direction


def _line_number(text: Passage, at: int) -> int | None:
    found = len(text.lines[at]) != len(text.contents[at]) and _LINE_NUMBER.match(text.lines[at])
    return int(found[1]) if found else None


def _pointed(rows: list[Row], fresh: Passage, runs: Iterator[_Run]) -> list[Row]:
    pointed: list[Row] = []
    at, named = 0, None
    for run in runs:
        for start, end in _between_errors(rows, run, fresh):
            quoted = len(rows[start].text) > EDGE_CHARS
            start += not quoted
            end -= len(rows[end - 1].text) <= EDGE_CHARS or end >= len(rows) - 1 and not rows[end - 1].glued
            gone = rows[start:end]
            if size(gone) < LEAST_CHARS:
                continue
            opening = f" from `{quotable(gone[0].text, 40)}`" if quoted else ""
            where = "above" if run.source is fresh else "in that result" if run.source is named else _named(run.source)
            source = None if run.source is fresh else run.source.number
            pointer = stand_in(gone, f"{amount(gone)}{opening} same as {where}", fresh.number, source)
            if 2 * len(pointer.text) <= size(gone):
                pointed += [*rows[at:start], pointer]
                at, named = end, run.source
    return pointed + rows[at:] if at else rows


def _between_errors(rows: list[Row], run: _Run, fresh: Passage) -> Iterator[tuple[int, int]]:
    """A log's errors are said again: that they are still there is news."""
    start = run.start
    if not fresh.call.reading and run.source is not fresh:
        for n, sign in trouble(fresh.lines[run.start : run.end]).items():
            if sign is Sign.ERROR and len(rows[run.start + n].text) <= EDGE_CHARS:
                yield start, run.start + n + 1
                start = run.start + n
    yield start, run.end


def _named(source: Passage) -> str:
    """The model sees no ids on whole results, so a pointer names the call."""
    call = source.call
    if call.command or not call.paths:
        return f"in the earlier {quotable(call.tool, 40)} result" + (
            f" of `{quotable(call.summary, 60)}`" if call.summary else ""
        )
    name = "/".join(call.paths[0].replace("\\", "/").split("/")[-2:])
    return f"in the earlier {quotable(call.tool, 40)} of {quotable(name, 80)}"
