"""Finds a marker that the model has copied into a call, as though it were the text that it stands for."""

import re
from collections.abc import Iterator
from typing import Any

from dopt.core.base.markers import MARKER, OPENING, is_stub
from dopt.core.calls.commands import examine
from dopt.core.calls.describe import Call
from dopt.core.calls.shell_syntax import simple_commands
from dopt.core.hosts.profile import Kind
from dopt.core.protocol.own_tools import is_extra, own_tool

_LOOKING = (Kind.READ, Kind.SEARCH, Kind.LIST, Kind.RECOVER)
_REPLACED_TEXT = ("old_string", "oldString", "oldText", "old_str")  # a marker there is being taken out of a file
_LINE_NUMBER = re.compile(r"\A\s*(?:\S+:)?\d+[\t→:] ?")
_QUOTES = "'\"`"


class CopiedMarkers:
    """A line with a marker that came from a file or from the user is theirs, and may be written again."""

    def __init__(self) -> None:
        self._genuine_lines: set[str] = set()

    def learn(self, text: str) -> None:
        if OPENING in text:
            lines = (line for line in text.split("\n") if MARKER.search(line))
            self._genuine_lines.update(_LINE_NUMBER.sub("", line).strip() for line in lines)

    def find(self, call: Call, arguments: Any) -> str | None:
        if call.kind in _LOOKING:
            return None
        for value in _texts(arguments):
            lines = value.rstrip().split("\n")
            for number, line in enumerate(lines, 1):
                for found in MARKER.finditer(line) if OPENING in line else ():
                    if self._is_copy(call, line, found, is_last_line=number == len(lines)):
                        return found[0]
        return None

    def _is_copy(self, call: Call, line: str, found: re.Match[str], *, is_last_line: bool) -> bool:
        is_alone = line.strip() == found[0]
        is_patch = call.kind is Kind.EDIT and line[:1] in "+- "
        if is_patch and line.startswith("-") and not is_last_line:
            return False
        is_genuine = not self._genuine_lines.isdisjoint((line.strip(), line[1:].strip() if is_patch else ""))
        if is_stub(found[0]) and is_last_line and found.end() == len(line):  # the very shape of an aged call
            return is_alone or not is_genuine
        if is_genuine or (not is_stub(found[0]) and any(found[0] in each for each in self._genuine_lines)):
            return False
        before, after = line[found.start() - 1 : found.start()], line[found.end() : found.end() + 1]
        is_quoted = bool(before) and before in _QUOTES and after in (before, "\\")
        if call.kind is Kind.SHELL:
            return _writes_a_file(call.command) or (is_stub(found[0]) and not is_quoted)
        if is_stub(found[0]):
            return not is_quoted
        if call.kind in (Kind.WRITE, Kind.EDIT) or own_tool(call.tool) == "custom_tool":
            return True
        # A subagent can recover what a marker stands for, and a claim may quote one. Any other tool may store it.
        return is_alone and call.kind is not Kind.AGENT and not is_extra(call.tool)


def _writes_a_file(command: str) -> bool:
    """Anything but a search or a filter may; and so does any command whose output goes to a file."""
    return any(
        simple.heredoc or simple.written not in ("", "/dev/null") or not _only_looks(simple.words)
        for simple in simple_commands(command)
        if OPENING in " ".join(simple.words) or simple.heredoc
    )


def _only_looks(words: list[str]) -> bool:
    return examine(" ".join(word for word in words if OPENING not in word) + " pattern").searches


def _texts(arguments: Any) -> Iterator[str]:
    pending = [arguments]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            pending += [each for name, each in value.items() if name not in _REPLACED_TEXT]
        elif isinstance(value, list):
            pending += value
        elif isinstance(value, str) and OPENING in value:
            yield value
