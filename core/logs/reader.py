"""What a host's `log_reader.py` must provide: a subclass of `LogReader`, under the name `READER`."""

import os
import sqlite3
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from dopt.core.hosts import registry
from dopt.core.logs.entries import Json, LogEntry, LoggedRequest, LogHeader


class LogReader:
    """Turns one log's rows into entries, each with the subagent that it belongs to, or "" for the log's own agent."""

    host = ""
    usage_words: tuple[bytes, ...] = (b'"usage"',)  # each line that `requests` needs holds one of these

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

    @staticmethod
    def requests(row: Json, carried: Json) -> Iterator[LoggedRequest]:
        """The requests that a row bills. Of a request that comes more than once, the largest usage counts.

        `carried` is for what the log's later rows need of this one. It is stored as JSON between readings.
        """
        raise NotImplementedError

    def read(self, row: Json) -> Iterator[tuple[str, LogEntry]]:
        raise NotImplementedError

    def finish(self) -> Iterator[tuple[str, LogEntry]]:
        """The entries that are still held back after the last row."""
        return iter(())


class DatabaseReader(LogReader):
    """For a host that keeps all its sessions in SQLite. `dopt.core.logs.database` opens the file."""

    tables: tuple[str, ...] = ()  # those that it reads, by which the database is known

    @staticmethod
    def folders() -> list[Path]:
        return []

    @staticmethod
    def databases() -> list[Path]:
        raise NotImplementedError

    @staticmethod
    def sessions(database: sqlite3.Connection) -> Iterator[tuple[str, int, float]]:
        """Each session's id, its size in bytes, and when it last changed."""
        raise NotImplementedError

    @staticmethod
    def session_rows(database: sqlite3.Connection, session: str) -> Iterator[tuple[Json | None, int]]:
        """Rows for `header` and `read`, each with its size in bytes. None stands for one that is damaged."""
        raise NotImplementedError

    @staticmethod
    def usage_rows(database: sqlite3.Connection, carried: Json) -> Iterator[Json | None]:
        """Rows for `requests`: at least those that changed since `carried` was last given."""
        raise NotImplementedError


@cache
def readers() -> tuple[type[LogReader], ...]:
    return tuple(registry.load(name, "log_reader").READER for name in registry.hosts_with("log_reader"))


def database_readers() -> list[type[DatabaseReader]]:
    return [reader for reader in readers() if issubclass(reader, DatabaseReader)]


def host_folder(variable: str, default: str) -> Path:
    """A host's own folder, which an environment variable may move."""
    return Path(os.environ.get(variable) or default).expanduser()
