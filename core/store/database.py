"""Opens the store, brings it up to date, and runs statements on it from any thread."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from dopt.core.base.errors import DoptError
from dopt.core.base.home import home, private_folder
from dopt.core.store import disk
from dopt.core.store.schema import MIGRATIONS

T = TypeVar("T")
BUSY_S = 2.0
MIN_SQLITE = (3, 34)
# What SQLite reports when it cannot make the file through which connections share the log's index.
_NO_SHARED_MEMORY = ("SQLITE_IOERR_SHMSIZE", "SQLITE_IOERR_SHMOPEN", "SQLITE_IOERR_SHMMAP", "SQLITE_FULL")


class StoreError(DoptError):
    """The store is locked, full, read-only, damaged or too new."""


class VersionError(StoreError):
    """Nothing is wrong with the file: a newer dopt has migrated it, or SQLite is too old."""


def store_path() -> Path:
    return home() / "store.db"


def require_sqlite() -> None:
    if sqlite3.sqlite_version_info < MIN_SQLITE:
        raise VersionError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and dopt needs {'.'.join(map(str, MIN_SQLITE))} or "
            "later; install dopt again with `uv tool install --managed-python`, whose Python has its own"
        )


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

    `path` None is a store in memory. With other `migrations` it is a database of another layout.
    """

    def __init__(
        self, path: Path | None, *, busy_s: float = BUSY_S, migrations: Sequence[Sequence[str]] = MIGRATIONS
    ) -> None:
        self.path = path
        self._migrations = migrations
        self._busy_s = busy_s
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._inode = 0
        self._exclusive = False  # the connection locks out every other, so it is closed after each use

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
            if self.is_nearly_full():  # keep the log short: if it cannot be emptied, not even a purge can run
                with suppress(StoreError):
                    self.checkpoint(wait=False)
            self.query("BEGIN IMMEDIATE")
            try:
                yield
                self.query("COMMIT")
            finally:
                if self._connection and self._connection.in_transaction:
                    self.query("ROLLBACK")

    def checkpoint(self, *, wait: bool = True) -> None:
        """Copy the write-ahead log into the store. `wait`: for other connections, so as to empty the log too."""
        self.query(f"PRAGMA wal_checkpoint({'TRUNCATE' if wait else 'PASSIVE'})")

    def is_nearly_full(self) -> bool:
        return bool(self.path and disk.is_nearly_full(self.path.parent))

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
            finally:
                if self._exclusive and self._connection and not self._connection.in_transaction:
                    self.close()

    def _open(self) -> sqlite3.Connection:
        if self._connection:
            return self._connection
        require_sqlite()
        if self.path and not self.path.exists():
            private_folder(self.path.parent)
            self.path.touch(mode=0o600)  # SQLite gives its side files the same mode
        try:
            return self._connect(exclusive=False)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname not in _NO_SHARED_MEMORY:
                raise
            return self._connect(exclusive=True)  # this needs no room on the disk, so originals can still be read

    def _connect(self, *, exclusive: bool) -> sqlite3.Connection:
        self._exclusive = False  # not yet, or the statements that prepare the connection would close it
        connection = self._connection = sqlite3.connect(
            self.path or ":memory:", timeout=self._busy_s, isolation_level=None, check_same_thread=False
        )
        try:
            self._inode = self.path.stat().st_ino if self.path else 0
            if exclusive:
                connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            self._prepare(connection)
        except BaseException:
            self.close()
            raise
        self._exclusive = exclusive
        return connection

    def _prepare(self, connection: sqlite3.Connection) -> None:
        # NORMAL: in WAL mode a commit outlives a killed process, at no fsync.
        connection.executescript(
            "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = FAST; "
            f"PRAGMA wal_autocheckpoint = {disk.MAX_LOG_PAGES}"
        )
        if self._version(connection) == len(self._migrations):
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
            for step in self._migrations[self._version(connection) :]:
                for statement in step:
                    connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {len(self._migrations)}")

    def _version(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > len(self._migrations):
            raise VersionError(
                f"the store {self.path} has format {version}, from a newer dopt; this one reads up to "
                f"{len(self._migrations)} and has left it as it is. Upgrade dopt, or set DOPT_HOME to another folder"
            )
        return version
