"""Reads a host's own SQLite database, and never writes to it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from dopt.core.base.errors import DoptError
from dopt.core.logs.entries import Json
from dopt.core.logs.reader import DatabaseReader, database_readers

_MAGIC = b"SQLite format 3\0"


class UnreadableDatabase(DoptError):
    pass


class SessionRows:
    """The rows of the session that a path names as DATABASE/SESSION."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.bytes_read = 0

    def __iter__(self) -> Iterator[Json | None]:
        with opened(self.path.parent) as database:
            for row, size in _reader_of(database).session_rows(database, self.path.name):
                self.bytes_read += size
                yield row


def is_database(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return file.read(len(_MAGIC)) == _MAGIC
    except OSError:
        return False


def sessions_in(path: Path) -> list[tuple[Path, int, float]]:
    """Each session's path, its size in bytes, and when it last changed."""
    with opened(path) as database:
        return [(path / name, size, at) for name, size, at in _reader_of(database).sessions(database)]


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            database.text_factory = lambda text: text.decode(errors="replace")
            yield database
    except sqlite3.Error as error:
        raise UnreadableDatabase(f"{path}: {error}") from error


def _reader_of(database: sqlite3.Connection) -> type[DatabaseReader]:
    tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    for reader in database_readers():
        if tables.issuperset(reader.tables):
            return reader
    raise sqlite3.DatabaseError("not the database of a known host")
