"""Replaces a run of lines that the model can still see with a pointer to them.

A pointer gives the run's line numbers, or else follows its first line, so that the model can find the place.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from dopt.core.hosts.calls import Call, Kind
from dopt.core.markers import OPENING
from dopt.core.savings.rows import Row, amount, quotable, size, stand_in
from dopt.core.savings.seen import Passage, Seen, passage
from dopt.core.savings.signs import Sign, summaries, trouble

LEAST_CHARS = 130  # that one pointer replaces
LEAST_FOREIGN_CHARS = 300  # the same, in a file that only resembles another: it must stay easy to read
KEY_CHARS = 12  # a shorter line is too common to start a search from
EDGE_CHARS = 200  # a longer line is quoted in the pointer, not kept beside it
_LINE_NUMBER = re.compile(r" *(\d{1,9})")

Finder = Callable[[str], tuple[Passage, int] | None]


@dataclass(frozen=True)
class _Run:
    start: int
    end: int
    source: Passage
    shift: int  # from a place in the run to the same line in the source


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
            yield _Run(start, end, source, shift)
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
        source = run.source
        foreign = fresh.call.kind is Kind.READ and fresh.call.paths != source.call.paths
        where = "above" if source is fresh else "in that result" if source is named else _named(source.call, fresh.call)
        for start, end in _spans(rows, run, fresh):
            start, what = _located(rows, fresh, run, start, end)
            gone = rows[start:end]
            if size(gone) < (LEAST_FOREIGN_CHARS if foreign else LEAST_CHARS):
                continue
            pointer = stand_in(gone, f"{what} as {where}", fresh.number, None if source is fresh else source.number)
            if 1.6 * len(pointer.text) <= size(gone):
                pointed += [*rows[at:start], pointer]
                at, named = end, source
    return pointed + rows[at:] if at else rows


def _located(rows: list[Row], fresh: Passage, run: _Run, start: int, end: int) -> tuple[int, str]:
    """Where the pointer starts, and the words by which a model finds its lines in the source."""
    first, last, there = (_line_number(fresh, start), _line_number(fresh, end - 1), _line_number(run.source, start + run.shift))
    if first is not None and there is not None and last == first + end - start - 1:
        return start, f"lines {first}-{last} same" + ("" if first == there else f" (there from {there})")
    if len(rows[start].text) > EDGE_CHARS:
        return start, f"{amount(rows[start:end])} from `{quotable(rows[start].text, 40)}` same"
    telling = next((n for n in range(start, end) if len(fresh.contents[n].strip()) >= KEY_CHARS), start)
    return telling + 1, f"next {amount(rows[telling + 1 : end])} same" if telling + 1 < end else ""


def _spans(rows: list[Row], run: _Run, fresh: Passage) -> Iterator[tuple[int, int]]:
    """A log's errors, summaries and last line are said again: that they are still so is news."""
    start, end = run.start, run.end
    if not fresh.call.reading:
        closing = max((n for n in range(max(0, len(rows) - 3), len(rows)) if rows[n].text), default=end)
        end = end if closing >= end or rows[closing].glued else closing
        lines = [] if run.source is fresh else fresh.lines[start:end]
        errors = (n for n, sign in trouble(lines).items() if sign is Sign.ERROR)
        for n in sorted({*errors, *summaries(lines)}):
            if len(lines[n]) <= EDGE_CHARS:
                if run.start + n > start:
                    yield start, run.start + n
                start = run.start + n
    if end > start:
        yield start, end


def _named(call: Call, fresh: Call) -> str:
    """The model sees no ids on whole results, so a pointer names the call."""
    tool = quotable(call.tool, 40)
    if call.paths and not call.command:
        name = "/".join(call.paths[0].replace("\\", "/").split("/")[-2:])
        return f"in the earlier {tool}" + ("" if call.paths == fresh.paths else f" of {quotable(name, 80)}")
    if call.command and call.command == fresh.command:
        return "in the earlier run"
    return f"in the earlier `{quotable(call.summary, 50)}`" if call.summary else f"in an earlier {tool}"
