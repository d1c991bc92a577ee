"""Replaces a run of lines that the model can still see with a pointer to them.

A pointer gives the run's line numbers, or else follows its first line, so that the model can find the place.
"""

from collections.abc import Iterable, Iterator

from dopt.core.base.markers import marker, result_id
from dopt.core.calls.describe import Call
from dopt.core.calls.templates import message
from dopt.core.hosts.profile import Kind
from dopt.core.savings.context_index import KEY_CHARS, LEAST_CHARS, ContextIndex
from dopt.core.savings.matches import Match, matches
from dopt.core.savings.passages import Passage, passage
from dopt.core.savings.rows import Row, amount, quotable, size, stand_in
from dopt.core.savings.signs import errors, summaries

LEAST_FOREIGN_CHARS = 200  # of text to read that points into a different call: it must stay easy to follow
LEAST_RATIO = 1.6  # of what a pointer replaces to its own length
EDGE_CHARS = 200  # a longer first line is quoted in the pointer, not kept before it
LOG_EDGE_CHARS = 80  # the same where no edit will be built on the text

_SIGN_WORDS = {"+": " added", "-": " removed"}


def point_to_earlier(rows: list[Row], call: Call, number: int, seen: ContextIndex) -> list[Row]:
    if size(rows) < LEAST_CHARS:
        return rows
    fresh = passage(number, call, [row.text for row in rows])
    if any(line.startswith("<<<<<<< ") for line in fresh.contents):
        return rows  # the two sides of a merge conflict must be seen together
    return _pointed(rows, fresh, matches(fresh, seen.find), seen)


def point_within(rows: list[Row], call: Call, number: int) -> list[Row]:
    """For a log that repeats itself, as a watch command does, or the jobs of a CI run."""
    lines = [message(row.text) for row in rows]
    firsts = dict(zip(reversed(lines), reversed(range(len(lines))), strict=True))
    if sum(map(len, lines)) - sum(map(len, firsts)) < LEAST_CHARS:
        return rows
    fresh = Passage(number, call, lines, lines)
    return _pointed(rows, fresh, matches(fresh, lambda line: [(fresh, firsts[line])]), ContextIndex())


def _pointed(rows: list[Row], fresh: Passage, found: Iterable[Match], seen: ContextIndex) -> list[Row]:
    pointed: list[Row] = []
    at, named = 0, None
    for match in found:
        source, latest = match.source, seen.is_latest(match.source)
        same = (fresh.call.tool, fresh.call.paths) == (source.call.tool, source.call.paths)
        least = LEAST_CHARS if same or not fresh.call.reading else LEAST_FOREIGN_CHARS
        for start, end in _spans(rows, fresh, match):
            start, what = _located(rows, fresh, match, range(start, end), latest)
            if size(gone := rows[start:end]) < least:
                continue
            where = _above(rows, range(start, end), match) if source is fresh else _named(source, fresh, latest)
            pointer = stand_in(gone, f"{what} as {where}", fresh.number, None if source is fresh else source.number)
            if source is named:  # the pointer before it has named the source and the id
                pointer.text = marker(f"{what} as {where if source is fresh else 'there'}")
            elif fresh.call.several_ranges:  # `recover` takes the files' own numbers, which rows do not have
                pointer.text = marker(f"{what} as {where}; recover {result_id(fresh.number)}")
            if LEAST_RATIO * len(pointer.text) <= size(gone):
                pointed += [*rows[at:start], pointer]
                at, named = end, source
    return pointed + rows[at:] if at else rows


def _spans(rows: list[Row], fresh: Passage, match: Match) -> Iterator[tuple[int, int]]:
    """A log's errors, summaries and last line are said again: that they are still so is news."""
    start, end = match.start, match.end
    if fresh.call.kind in (Kind.EDIT, Kind.WRITE):
        start = max(start, 1)  # it says whether the change was made
    if not fresh.call.reading:
        closing = max((n for n in range(max(0, len(rows) - 3), len(rows)) if rows[n].text), default=end)
        end = end if closing >= end or rows[closing].glued else closing
        lines = fresh.lines[match.start : end]
        for n in sorted(errors(lines) | summaries(lines)):
            if not rows[match.start + n].glued:
                if match.start + n > start:
                    yield start, match.start + n
                start = match.start + n + 1
    if end > start:
        yield start, end


def _located(rows: list[Row], fresh: Passage, match: Match, span: range, latest: bool) -> tuple[int, str]:
    """Where the pointer starts, and the words by which a model finds its lines in the source."""
    start, end = span.start, span.stop
    first, last = fresh.line_number(start), fresh.line_number(end - 1)
    there = match.source.line_number(start + match.shift)
    # Numbers alone are enough only where no newer read has other text under them.
    if latest and first is not None and there is not None and last == first + len(span) - 1:
        return start, f"lines {first}-{last}" + ("" if first == there else f" (were {there}-{there + last - first})")
    sign = fresh.gutter(start)
    added = _SIGN_WORDS.get(sign, "") if sign != match.source.gutter(start + match.shift) else ""
    if len(rows[start].text) > (EDGE_CHARS if fresh.call.reading else LOG_EDGE_CHARS):
        return start, f"{amount(rows[start:end])}{added} from `{quotable(rows[start].text, 40)}`"
    start = 1 + next((n for n in span if len(fresh.contents[n].strip()) >= KEY_CHARS), start)
    return start, f"next {amount(rows[start:end])}{added}" if start < end else ""


def _above(rows: list[Row], span: range, match: Match) -> str:
    same = all(rows[n].text == rows[n + match.shift].text for n in span)
    return "above" if same else "above, but for time and job"


def _named(source: Passage, fresh: Passage, latest: bool) -> str:
    """The model sees no ids on whole results, so a pointer names the call."""
    call, which = source.call, "in the last" if latest else "in an earlier"
    tool = "edit" if call.kind is Kind.EDIT else quotable(call.tool, 40)
    if call.written and len(call.paths) != 1:
        return "in an earlier patch"
    if call.paths and (call.written or not call.command):
        name = "/".join(call.paths[0].replace("\\", "/").split("/")[-2:])
        return f"{which} {tool} of {'it' if call.paths == fresh.call.paths else quotable(name, 80)}"
    if call.command and call.command == fresh.call.command:
        return f"{which} run of this"
    return f"in the earlier `{quotable(call.summary, 50)}`" if call.summary else f"in an earlier {tool}"
