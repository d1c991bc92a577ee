"""Tells whether a call went back for something that the agent had been shown, and whether dopt had taken that out."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import PureWindowsPath

from dopt.core.ageing.entry import HistoryEntry
from dopt.core.ageing.later_calls import files_written, is_same_file
from dopt.core.calls.describe import Call
from dopt.core.calls.outputs import readable
from dopt.core.hosts.profile import Kind
from dopt.core.store.harms import HarmKind
from dopt.core.store.results import Age

EARLIER_CALLS = 4  # about one file, that are compared with a new one
_SEARCHED_CALLS = 500
_LEAST_LINE_CHARS, _LEAST_LINES = 12, 3
_GUTTER = re.compile(r"\A\s*\d+[\t→:|]")
_MISMATCH = re.compile(
    r"(?:string|text|str|context|lines?)\b.{0,40}not (?:found|appear|match)|(?:not|failed to) (?:find|match)|no match",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class EarlierCall:
    """As it stood when a later call was made."""

    entry: HistoryEntry
    had_aged: bool


@dataclass(frozen=True)
class Setback:
    kind: HarmKind
    is_harm: bool  # else the agent had the text in view, and would have done the same without dopt


def earlier_calls(entry: HistoryEntry, newest_first: Iterable[HistoryEntry]) -> list[EarlierCall]:
    """The latest that read or wrote one of a call's files."""
    paths = [PureWindowsPath(path) for path in entry.call.paths]
    found: list[EarlierCall] = []
    for old in islice(newest_first, _SEARCHED_CALLS if paths else 0):
        if old.step < entry.step and not old.is_error and _touches(old.call, paths):
            found.append(EarlierCall(old, old.age is not Age.FRESH))
            if len(found) == EARLIER_CALLS:
                break
    return found


def setback_of(
    host: str, entry: HistoryEntry, earlier: list[EarlierCall], original: Callable[[HistoryEntry], str]
) -> Setback | None:
    call = entry.call
    if call.kind is Kind.RECOVER:
        return Setback("recovery", is_harm=True)
    if call.kind is Kind.EDIT:
        text = original(entry)
        if not ((entry.is_error or "fail" in text[:200].lower()) and _MISMATCH.search(text[:1000])):
            return None
        reads = [old for old in earlier if old.entry.call.kind is not Kind.EDIT]
        return Setback("failed_edit", is_harm=bool(reads) and all(old.had_aged for old in reads))
    if not (earlier and _is_read(call)) or entry.is_error:
        return None
    wanted = _lines(host, call, original(entry))
    in_view: set[str] = set()
    aged: set[str] = set()
    for old in earlier:
        if files_written(old.entry.call):  # reading a file again after a change is no lapse
            break
        (aged if old.had_aged else in_view).update(_lines(host, old.entry.call, original(old.entry)))
    enough = max(len(wanted) / 2, _LEAST_LINES)
    if len(wanted & (aged | in_view)) < enough:
        return None
    return Setback("reread", is_harm=len(wanted & aged - in_view) >= enough)


def _is_read(call: Call) -> bool:
    return call.kind is Kind.READ or (call.kind is Kind.SHELL and call.reading and not call.searches)


def _touches(call: Call, paths: list[PureWindowsPath]) -> bool:
    named = [*call.paths, *files_written(call)] if any(path.name in call.command for path in paths) else call.paths
    return any(
        name.endswith(path.name) and is_same_file(PureWindowsPath(name), path) for name in named for path in paths
    )


def _lines(host: str, call: Call, text: str) -> set[str]:
    lines = (_GUTTER.sub("", line).strip() for line in readable(host, call, text).split("\n"))
    return {line for line in lines if len(line) >= _LEAST_LINE_CHARS}
