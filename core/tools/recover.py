"""Gives back what dopt took out of the context: an original, some of its lines, or a search of them all."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from dopt.core.base.errors import DoptError
from dopt.core.base.markers import INPUT, marker, result_number
from dopt.core.billing.tokens import flat
from dopt.core.calls.describe import Call, describe
from dopt.core.calls.file_parts import FilePart, parts_read
from dopt.core.calls.outputs import first_line, readable, unwrap
from dopt.core.calls.outputs import lines as lines_of
from dopt.core.protocol.own_tools import own_tool
from dopt.core.session.state import load_state
from dopt.core.store import results, sessions
from dopt.core.store.database import Store
from dopt.core.store.results import CallContent, Result

MAX_HITS, MAX_HIT_CHARS = 200, 1000
SEARCH_S = 5
_Search = Callable[[str], int | None]  # the column of a line's first match
_RANGE = re.compile(r"\s*L?(\d{1,9})?\s*(?:([-–:,]|\.\.)\s*L?(\d{1,9})?)?\s*")


class _Line(NamedTuple):
    number: int | None  # None for other output amid the ranges of files
    text: str
    part: FilePart | None = None  # where a command printed several


def recover(store: Store, session: str | None, name: object, lines: object = None, pattern: object = None) -> str:
    """`session`: who asks, and so whose originals are open; None is the user, to whom all are."""
    search = _compile(str(pattern)) if pattern not in (None, "") else None
    if name in (None, ""):
        if not (search and session):
            raise DoptError("give the id from a [dopt: …] marker, or a pattern to search for")
        return _listed(_search_all(store, session, search), pattern)
    wants_input = str(name).strip().endswith(INPUT)
    result = _find(store, session, str(name).strip().removesuffix(INPUT))
    if not (search or lines or wants_input):
        return results.original(store, result.number).text
    rows = _rows(store, result, wants_input)
    if lines:
        rows = _in_range(rows, lines, str(name))
    return _listed(_hits(rows, search, ""), pattern) if search else _joined(rows)


def _find(store: Store, session: str | None, name: str) -> Result:
    number = result_number(name)
    result = results.find(store, number) if number is not None else None
    if result and (session is None or _may_read(store, session, result.session)):
        return result
    if session and name.isascii() and (result := results.by_call(store, session, name)):
        return result
    raise DoptError(
        f"no original has the id {name[:80]!a}: it is mistyped, expired or purged. "
        "Do not retry; run the command or read the file again"
    )


def _may_read(store: Store, session: str, owner: str) -> bool:
    """Another conversation's results stay closed: the user's rules may keep from this one what that one read."""
    if owner in sessions.lineage(store, session):
        return True
    ours, theirs = sessions.find(store, session), sessions.find(store, owner)
    is_same_harness = (
        ours and theirs and ours.workspace and (ours.host, ours.workspace) == (theirs.host, theirs.workspace)
    )
    return bool(is_same_harness) and not load_state(store, session).can.one_conversation


def _rows(store: Store, result: Result, wants_input: bool) -> list[_Line]:
    """Numbered as markers and digests number them."""
    original = results.original(store, result.number)
    if wants_input:
        fields = original.arguments if isinstance(original.arguments, dict) else {"arguments": original.arguments}
        return _counted("\n".join(f"{key}:\n{flat(value)}" for key, value in fields.items()).split("\n"), 1)
    owner = sessions.find(store, result.session)
    host = owner.host if owner else ""
    call = describe(host, result.tool, original.arguments)
    by_files = _by_files(host, call, original) if call.several_ranges else []
    return by_files or _counted(lines_of(host, call, original.text), first_line(host, call, original.text))


def _counted(texts: list[str], first: int) -> list[_Line]:
    return [_Line(number, text) for number, text in enumerate(texts, first)]


def _by_files(host: str, call: Call, original: CallContent) -> list[_Line]:
    """Empty if it cannot be told which lines of which files the command printed."""
    text = readable(host, call, original.text)
    parts = parts_read(host, call, original.arguments, unwrap(host, call, original.text, False), text)
    rows = [_Line(None, line) for line in text.split("\n")]
    for part in parts:
        for row, number in zip(part.rows, part.numbers, strict=False):
            rows[row] = _Line(number, rows[row].text, part if len(parts) > 1 else None)
    return rows if parts[0].rows else []


def _in_range(rows: list[_Line], lines: object, name: str) -> list[_Line]:
    numbers = [row.number for row in rows if row.number is not None]
    first, last = _range(lines, min(numbers), max(numbers), name)
    if found := [row for row in rows if row.number is not None and first <= row.number <= last]:
        return found
    raise DoptError(f"{name} holds other parts of the file, not lines {lines}: read those from the file")


def _joined(rows: list[_Line]) -> str:
    """Lines of several ranges must not read as one piece."""
    texts = []
    for part, group in groupby(rows, lambda row: row.part):
        members = list(group)
        if part:
            place = f"{part.path.replace(']', ')')} lines {members[0].number}-{members[-1].number}"
            texts.append(marker(place.lstrip()))
        texts += [row.text for row in members]
    return "\n".join(texts)


def _range(lines: object, start: int, end: int, name: str) -> tuple[int, int]:
    found = _RANGE.fullmatch(str(lines).strip("[]"))
    if not found or not (found[1] or found[3]):
        raise DoptError(f"lines must be a range such as 10-40, not {str(lines)[:80]!r}")
    first = int(found[1] or start)
    last = int(found[3] or end) if found[2] else first
    if first > end or last < max(first, start):
        raise DoptError(f"{name} has lines {max(start, 1)}-{end}, not {lines}")
    return max(first, start), last


def _compile(pattern: str) -> _Search:
    """As editors search: case matters only if the pattern has capitals, and what is no regex is literal text."""
    import regex  # unlike `re` it can give up, and a model's pattern may backtrack without end

    flags = regex.IGNORECASE if pattern == pattern.lower() else 0
    try:
        compiled = regex.compile(f"{pattern}|{regex.escape(pattern)}", flags)
    except (regex.error, RecursionError, OverflowError):
        compiled = regex.compile(regex.escape(pattern), flags)
    give_up = time.monotonic() + SEARCH_S

    def search(row: str) -> int | None:
        try:
            found = compiled.search(row, timeout=max(give_up - time.monotonic(), 0))
        except TimeoutError:
            raise DoptError(f"the search took more than {SEARCH_S} s: give a simpler pattern, or an id") from None
        return found.start() if found else None

    return search


def _hits(rows: list[_Line], search: _Search, prefix: str) -> Iterator[str]:
    for number, row, part in rows:
        if (column := search(row)) is not None:
            if len(row) > MAX_HIT_CHARS:
                start = max(column - MAX_HIT_CHARS // 2, 0)
                row = f"{row[start : start + MAX_HIT_CHARS]} {marker(f'part of a line of {len(row)} characters')}"
            path = f"{part.path}:" if part and part.path else ""
            yield f"{prefix}{path}{'' if number is None else number}: {row}"


def _search_all(store: Store, session: str, search: _Search) -> Iterator[str]:
    for result in results.of_session(store, session):
        if own_tool(result.tool) != "recover":
            yield from _hits(_rows(store, result, False), search, f"{result.id}:")


def _listed(hits: Iterable[str], pattern: object) -> str:
    shown: list[str] = []
    for hit in hits:
        if len(shown) == MAX_HITS:
            return "\n".join([*shown, marker(f"more than {MAX_HITS} lines match; narrow the pattern or give lines")])
        shown.append(hit)
    return "\n".join(shown) or f"No line matches {str(pattern)[:200]!r}."
