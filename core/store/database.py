"""Opens the store, brings it up to date, and runs statements on it from any thread."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from dopt.core.base.errors import DoptError
from dopt.core.base.home import home, private_folder
from dopt.core.store.schema import MIGRATIONS

T = TypeVar("T")
BUSY_S = 2.0


class StoreError(DoptError):
    """The store is locked, full, read-only, damaged or too new."""


class NewerStoreError(StoreError):
    """A newer dopt has migrated the store."""


def store_path() -> Path:
    return home() / "store.db"


def pack(text: str) -> bytes:
    """Text as a BLOB, which unlike TEXT keeps NULs and lone surrogates."""
    return text.encode(errors="surrogatepass")


def unpack(blob: bytes) -> str:
    return blob.decode(errors="surrogatepass")


def storable(text: str) -> str:
    """Text fit for a TEXT column."""
    return text.replace("\0", " ").encode(errors="replace").decode()


class Store:
    """One connection, opened on first use and again after `close`. Every failure is a StoreError.

    `path` None is a store in memory.
    """

    def __init__(self, path: Path | None, *, busy_s: float = BUSY_S) -> None:
        self.path = path
        self._busy_s = busy_s
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._inode = 0

    def query(self, statement: str, *values: object) -> list[Any]:
        """Run one statement and give its rows as tuples. Outside a transaction it commits by itself."""
        return self._run(lambda connection: connection.execute(statement, values).fetchall())

    def insert(self, table: str, row: dict[str, object], *, replace: bool = False) -> int:
        """Add a row, given by column. Gives its rowid."""
        verb = "REPLACE" if replace else "INSERT"
        statement = f"{verb} INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' for _ in row)})"
        return self._run(lambda connection: connection.execute(statement, list(row.values())).lastrowid or 0)

    def many(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        self._run(lambda connection: connection.executemany(statement, rows))

    def script(self, statements: str) -> None:
        """Run statements to their end, outside any transaction."""
        self._run(lambda connection: connection.executescript(statements))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. A transaction inside another is part of it."""
        with self._lock:
            if self._connection and self._connection.in_transaction:
                yield
                return
            self.query("BEGIN IMMEDIATE")
            try:
                yield
                self.query("COMMIT")
            finally:
                if self._connection and self._connection.in_transaction:
                    self.query("ROLLBACK")

    def replaced(self) -> bool:
        """Whether the open file has been deleted or swapped, so that what is written to it is lost."""
        if not (self.path and self._connection):
            return False
        try:
            return self.path.stat().st_ino != self._inode
        except OSError:
            return True

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    def _run(self, action: Callable[[sqlite3.Connection], T]) -> T:
        with self._lock:
            try:
                return action(self._open())
            except (sqlite3.Error, OSError) as error:
                raise StoreError(f"cannot use the store {self.path}: {error}") from error

    def _open(self) -> sqlite3.Connection:
        if self._connection:
            return self._connection
        if self.path and not self.path.exists():
            private_folder(self.path.parent)
            self.path.touch(mode=0o600)  # SQLite gives its side files the same mode
        self._connection = sqlite3.connect(
            self.path or ":memory:", timeout=self._busy_s, isolation_level=None, check_same_thread=False
        )
        try:
            self._inode = self.path.stat().st_ino if self.path else 0
            self._prepare(self._connection)
        except BaseException:
            self.close()
            raise
        return self._connection

    def _prepare(self, connection: sqlite3.Connection) -> None:
        # NORMAL: in WAL mode a commit outlives a killed process, at no fsync.
        connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = FAST")
        if self._version() == len(MIGRATIONS):
            return
        give_up = time.monotonic() + self._busy_s
        while True:
            try:
                connection.executescript("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:  # a change of journal mode ignores the busy timeout
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                    raise
                time.sleep(0.005)
        with self.transaction():
            for step in MIGRATIONS[self._version() :]:
                for statement in step:
                    connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _version(self) -> int:
        version: int = self.query("PRAGMA user_version")[0][0]
        if version > len(MIGRATIONS):
            raise NewerStoreError(
                f"the store {self.path} has format {version}, from a newer dopt; this one reads up to "
                f"{len(MIGRATIONS)} and has left it as it is. Upgrade dopt, or set DOPT_HOME to another folder"
            )
        return version
