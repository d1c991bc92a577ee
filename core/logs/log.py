"""One session's log, of any known host: a file, or a session in a database, named as DATABASE/SESSION."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from dopt.core.base.errors import DoptError
from dopt.core.base.markers import OPENING
from dopt.core.hosts.registry import profile_of
from dopt.core.logs.database import SessionRows, is_database
from dopt.core.logs.entries import WRONG_SHAPE, LogEntry, LoggedResult, LoggedStep, LoggedTools, LogHeader
from dopt.core.logs.reader import LogReader, readers
from dopt.core.logs.rows import JsonLines
from dopt.core.protocol.own_tools import own_tool

HEADER_WITHIN_LINES = 500
_OUR_MARKER = re.compile(rf"{re.escape(OPENING)} [^\]\n]{{0,400}}\br\d+\b[^\]\n]{{0,400}}\]")


class NotALog(DoptError):
    pass


class EmptyLog(NotALog):
    """A host opened it, and wrote no conversation."""


class SessionLog:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._reader_class, self.header = _recognise(path)
        self.host = self._reader_class.host
        self.rows = _rows_of(path)
        self.torn_lines = self.unknown_lines = 0
        self.with_dopt = False  # the session ran with dopt attached; final once all is read

    def __iter__(self) -> Iterator[tuple[str, LogEntry]]:
        """Each entry with its subagent, or "" for the log's own agent."""
        reader = self._reader_class()
        self.rows.bytes_read = self.torn_lines = self.unknown_lines = 0
        for row in self.rows:
            if row is None:
                self.torn_lines += 1
                continue
            try:
                for agent, entry in reader.read(row):
                    self.with_dopt |= reader.with_dopt or _shows_dopt(entry)
                    yield agent, entry
            except WRONG_SHAPE:
                self.unknown_lines += 1
        for agent, entry in reader.finish():
            self.with_dopt |= reader.with_dopt or _shows_dopt(entry)
            yield agent, entry


def is_log(path: Path) -> bool:
    try:
        return bool(_recognise(path))
    except DoptError:
        return False


def _rows_of(path: Path) -> JsonLines | SessionRows:
    return SessionRows(path) if is_database(path.parent) else JsonLines(path)


def _recognise(path: Path) -> tuple[type[LogReader], LogHeader]:
    only_metadata = True
    for row in islice(_rows_of(path), HEADER_WITHIN_LINES):
        if not row:
            only_metadata = False
            continue
        for reader in readers():
            with suppress(*WRONG_SHAPE):
                if header := reader.header(row):
                    return reader, reader.header_of_file(header, path)
        only_metadata = only_metadata and any(reader.is_metadata(row) for reader in readers())
    if only_metadata:
        raise EmptyLog(f"{path}: holds no conversation")
    hosts = ", ".join(profile_of(reader.host).title for reader in readers() if reader.folders())
    raise NotALog(f"{path}: not a session log of {hosts} (JSON lines in UTF-8)")


def _shows_dopt(entry: LogEntry) -> bool:
    if isinstance(entry, LoggedResult):
        return OPENING in entry.text and bool(_OUR_MARKER.search(entry.text))
    if isinstance(entry, LoggedStep):
        return any("dopt" in call["name"] and own_tool(call["name"]) for call in entry.calls)
    return isinstance(entry, LoggedTools) and any(
        own_tool(name) in ("recover", "analyst_brief") for name in entry.chars
    )
