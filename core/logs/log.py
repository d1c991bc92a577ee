"""One log file of any known host."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from dopt.core.base.errors import DoptError
from dopt.core.base.markers import OPENING
from dopt.core.hosts.claude.log_reader import ClaudeCode
from dopt.core.hosts.codex.log_reader import Codex
from dopt.core.hosts.dsh.log_reader import Dsh
from dopt.core.hosts.pi.log_reader import Pi
from dopt.core.logs.entries import Catalogue, Format, Header, LogEntry, Returned, Step
from dopt.core.logs.rows import Rows
from dopt.core.protocol.own_tools import own_tool

FORMATS: tuple[type[Format], ...] = (ClaudeCode, Codex, Dsh, Pi)
HEADER_WITHIN_LINES = 500
_MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError)  # what reading a row of another shape raises
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_OUR_MARKER = re.compile(rf"{re.escape(OPENING)} [^\]\n]{{0,400}}\br\d+\b[^\]\n]{{0,400}}\]")


class NotALog(DoptError):
    pass


class EmptyLog(NotALog):
    """A host opened it, and wrote no conversation."""


class SessionLog:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._format, self.header = _recognised(path)
        self.host = self._format.host
        self.rows = Rows(path)
        self.torn_lines = self.unknown_lines = 0
        self.with_dopt = False  # the session ran with dopt attached; final once all is read

    def __iter__(self) -> Iterator[tuple[str, LogEntry]]:
        """Each entry with its subagent, or "" for the log's own agent."""
        reader = self._format()
        self.rows.bytes_read = self.torn_lines = self.unknown_lines = 0
        for row in self.rows:
            if row is None:
                self.torn_lines += 1
                continue
            try:
                for agent, entry in reader.read(row):
                    self.with_dopt |= reader.with_dopt or _shows_dopt(entry)
                    yield agent, entry
            except _MISSHAPEN:
                self.unknown_lines += 1
        for agent, entry in reader.finish():
            self.with_dopt |= reader.with_dopt or _shows_dopt(entry)
            yield agent, entry


def is_log(path: Path) -> bool:
    try:
        return bool(_recognised(path))
    except DoptError:
        return False


def _recognised(path: Path) -> tuple[type[Format], Header]:
    only_bookkeeping = True
    for row in islice(Rows(path), HEADER_WITHIN_LINES):
        for known in FORMATS if row else ():
            with suppress(*_MISSHAPEN):
                if header := known.header(row or {}):
                    name = path.name.partition(".")[0]
                    # A continued session begins with a copy of rows that still carry the old one's id.
                    renamed = known is ClaudeCode and not header.parent and _UUID.fullmatch(name)
                    return known, replace(header, session=name) if renamed else header
        only_bookkeeping &= bool(row and "type" in row and row.keys() & {"sessionId", "leafUuid", "snapshot"})
    if only_bookkeeping:
        raise EmptyLog(f"{path}: holds no conversation")
    raise NotALog(f"{path}: not a session log of Claude Code, Codex, DSH or pi (JSON lines in UTF-8)")


def _shows_dopt(entry: LogEntry) -> bool:
    if isinstance(entry, Returned):
        return OPENING in entry.text and bool(_OUR_MARKER.search(entry.text))
    if isinstance(entry, Step):
        return any("dopt" in call["name"] and own_tool(call["name"]) for call in entry.calls)
    return isinstance(entry, Catalogue) and any(own_tool(name) in ("recover", "analyst_brief") for name in entry.chars)
