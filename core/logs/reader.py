"""What a host's `log_reader.py` must provide: a subclass of `LogReader`, under the name `READER`."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from dopt.core.hosts import registry
from dopt.core.logs.entries import Json, LogEntry, LogHeader


class LogReader:
    """Turns one log's rows into entries, each with the subagent that it belongs to, or "" for the log's own agent."""

    host = ""

    def __init__(self) -> None:
        self.with_dopt = False  # set on finding a sign, particular to this host, that dopt was attached

    @staticmethod
    def folders() -> list[Path]:
        """Where the host writes its logs."""
        raise NotImplementedError

    @staticmethod
    def header(row: Json) -> LogHeader | None:
        """Whose log it is, if this row shows that the log is this host's."""
        raise NotImplementedError

    @staticmethod
    def header_of_file(header: LogHeader, path: Path) -> LogHeader:
        """Correct the header by the file's name, for a host whose rows can name the wrong session."""
        return header

    @staticmethod
    def is_metadata(row: Json) -> bool:
        """Whether the host writes such a row even into a log that never gets a conversation."""
        return False

    @staticmethod
    def is_side_file(path: str) -> bool:
        """Whether the host keeps this file beside its logs, so that skipping it needs no warning."""
        return False

    def read(self, row: Json) -> Iterator[tuple[str, LogEntry]]:
        raise NotImplementedError

    def finish(self) -> Iterator[tuple[str, LogEntry]]:
        """The entries that are still held back after the last row."""
        return iter(())


@cache
def readers() -> tuple[type[LogReader], ...]:
    return tuple(registry.load(name, "log_reader").READER for name in registry.hosts_with("log_reader"))


def host_folder(variable: str, default: str) -> Path:
    """A host's own folder, which an environment variable may move."""
    return Path(os.environ.get(variable) or default).expanduser()
