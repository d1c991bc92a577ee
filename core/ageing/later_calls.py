"""Tracks what later calls have done to each result: edited its file, replaced it, or repeated it."""

import json
import re
from collections import defaultdict
from pathlib import PureWindowsPath

from dopt.core.ageing.entry import HistoryEntry
from dopt.core.ageing.lasting import SHORT_CHARS, is_whole_list
from dopt.core.calls.describe import Call
from dopt.core.calls.shell_syntax import simple_commands
from dopt.core.hosts.profile import Kind
from dopt.core.store.results import CallContent

_MAY_WRITE = re.compile(r"(?<!2)>|\b(?:sed|perl|tee) ")
_IN_PLACE = re.compile(r"-\w{0,2}i|--in-place")


class LaterCalls:
    """Each set holds results' numbers."""

    def __init__(self) -> None:
        self.edited: set[int] = set()  # one of its files has changed since
        self.repeated: set[int] = set()  # the same read was made again
        self.replaced: set[int] = set()  # repeated, or its file or to-do list was written anew
        self._by_file_name: defaultdict[str, list[tuple[PureWindowsPath, HistoryEntry]]] = defaultdict(list)
        self._last_write: HistoryEntry | None = None
        self._newest: dict[tuple[str, int], tuple[int, int]] = {}  # of each call: its result's number and size

    def add(self, entry: HistoryEntry, original: CallContent) -> None:
        call = entry.call
        if entry.is_error:
            return
        for path in map(PureWindowsPath, files_written(call)):
            for old_path, old in self._by_file_name[path.name]:
                if is_same_file(path, old_path):
                    self.edited.add(old.number)
                if call.kind is Kind.WRITE and path == old_path and len(old.call.paths) == 1:
                    self.replaced.add(old.number)
        if call.kind is Kind.WRITE:
            self._last_write = entry
        elif call.kind is Kind.INSTRUCTION and (write := self._last_write):
            if (plan := write.call.written.strip()) and plan in original.text:  # a host quotes the plan on approval
                self.replaced.add(write.number)
        elif call.kind is Kind.TODO and is_whole_list(original.arguments):
            self._made_again(entry, "", 1)
        elif call.reading and call.paths and call.kind in (Kind.READ, Kind.SHELL):
            arguments = call.command or json.dumps(original.arguments, sort_keys=True)
            self._made_again(entry, arguments + _folder(original.arguments), len(original.text))
            if call.kind is Kind.READ and len(original.arguments) == 1 and not entry.pointers:
                self._read_whole(entry)
        for path in map(PureWindowsPath, call.paths):
            self._by_file_name[path.name].append((path, entry))

    def _read_whole(self, entry: HistoryEntry) -> None:
        """It replaces the edits that led to it, and earlier reads that are no larger: the host may have cut it."""
        for _, old in self._by_file_name[PureWindowsPath(entry.call.paths[0]).name]:
            if old.call.paths == entry.call.paths and SHORT_CHARS < entry.text.chars >= old.whole.chars:
                self.replaced.add(old.number)

    def _made_again(self, entry: HistoryEntry, arguments: str, chars: int) -> None:
        key = (entry.call.tool, hash(arguments))
        number, old_chars = self._newest.get(key, (0, 0))
        if chars * 2 <= old_chars:  # a host may answer only that the file is unchanged
            return
        self._newest[key] = (entry.number, chars)
        if number and not entry.pointers:
            self.replaced.add(number)
        if number and entry.call.kind is not Kind.TODO:
            self.repeated.add(number)


def files_written(call: Call) -> list[str]:
    if call.kind in (Kind.EDIT, Kind.WRITE):
        return list(call.paths)
    files = []
    for simple in simple_commands(call.command) if _MAY_WRITE.search(call.command) else ():
        program, *rest = simple.words or [""]
        if program == "tee" or (program in ("sed", "perl") and any(map(_IN_PLACE.match, rest))):
            files += rest
        files.append(simple.written)
    return list(filter(None, files))


def _folder(arguments: object) -> str:
    return str(arguments.get("workdir") or arguments.get("cwd") or "") if isinstance(arguments, dict) else ""


def is_same_file(one: PureWindowsPath, other: PureWindowsPath) -> bool:
    """A relative path is taken for any path that ends in it."""
    shared = min(len(one.parts), len(other.parts))
    return one.parts[-shared:] == other.parts[-shared:]
