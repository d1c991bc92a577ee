"""The index: one row of figures for each request that was ever seen, and how far each log has been read.

It holds no text of a conversation. A request stays in it when its log is deleted.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Any

from dopt.core.base.home import home
from dopt.core.base.project import project_of
from dopt.core.billing.bill import usd_of
from dopt.core.billing.meter import Usage
from dopt.core.billing.prices import price_list_stamp, prices_of
from dopt.core.config.model import PriceOverride
from dopt.core.logs.entries import Json, LoggedRequest
from dopt.core.report.new_rows import Bookmark
from dopt.core.store.database import Store, pack, storable, unpack
from dopt.core.store.spending import SpendingRecord

BUSY_S = 30
_ROWS_AT_ONCE = 5000
_MIGRATIONS = (
    (
        # `logged` 0: only dopt's store has it. `host_usd`: the source's own figure, for a model with no known price.
        """CREATE TABLE requests (
            key INTEGER PRIMARY KEY, at REAL NOT NULL, host TEXT NOT NULL, model TEXT NOT NULL, folder INTEGER NOT NULL,
            input REAL NOT NULL, cache_read REAL NOT NULL, cache_write REAL NOT NULL, cache_write_1h REAL NOT NULL,
            output REAL NOT NULL, host_usd REAL, usd REAL, prompt REAL NOT NULL, logged INTEGER NOT NULL)""",
        "CREATE INDEX requests_by_time ON requests (at)",
        "CREATE INDEX requests_not_logged ON requests (at) WHERE NOT logged",
        # The project is kept, because it cannot be found once a worktree is removed.
        """CREATE TABLE folders (
            number INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, project TEXT NOT NULL, was_gone INTEGER NOT NULL,
            repository INTEGER NOT NULL)""",
        """CREATE TABLE logs (
            path BLOB PRIMARY KEY, stamp TEXT NOT NULL, offset INTEGER NOT NULL, checksum INTEGER NOT NULL,
            carried BLOB NOT NULL) WITHOUT ROWID""",
        "CREATE TABLE facts (name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID",
    ),
)
_USAGE = "input, cache_read, cache_write, cache_write_1h, output"
# Of the copies of a request, the one with the most tokens counts; of equal ones the earliest, which is the original.
_ADD = f"""INSERT INTO requests VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (key) DO UPDATE SET
    (at, model, folder, {_USAGE}, host_usd, usd, prompt) = (min(at, excluded.at), excluded.model, excluded.folder,
        excluded.input, excluded.cache_read, excluded.cache_write, excluded.cache_write_1h, excluded.output,
        excluded.host_usd, excluded.usd, excluded.prompt)
    WHERE (excluded.prompt + excluded.output, -excluded.at) > (prompt + output, -at)"""


@dataclass(frozen=True)
class LogPosition:
    stamp: str = ""  # changes whenever the file does
    bookmark: Bookmark = field(default_factory=Bookmark)
    carried: Json = field(default_factory=dict)  # by the host's reader


def index_path() -> Path:
    return home() / "report.db"


def delete_index() -> None:
    for path in home().glob(f"{index_path().name}*"):
        path.unlink(missing_ok=True)


class SpendingIndex:
    """`path` None is an index in memory."""

    def __init__(self, path: Path | None, overrides: Mapping[str, PriceOverride], *, busy_s: float = BUSY_S) -> None:
        self.database = Store(path, busy_s=busy_s, migrations=_MIGRATIONS)
        self._overrides = overrides
        self._folders: dict[tuple[str, int], int] = {}

    def close(self) -> None:
        self.database.close()

    def stamps(self) -> dict[str, str]:
        return {unpack(path): stamp for path, stamp in self.database.query("SELECT path, stamp FROM logs")}

    def position(self, path: str) -> LogPosition:
        rows = self.database.query("SELECT stamp, offset, checksum, carried FROM logs WHERE path = ?", pack(path))
        return LogPosition(rows[0][0], Bookmark(*rows[0][1:3]), json.loads(rows[0][3])) if rows else LogPosition()

    def set_position(self, path: str, position: LogPosition) -> None:
        values = (pack(path), position.stamp, *astuple(position.bookmark), json.dumps(position.carried))
        self.database.query("REPLACE INTO logs VALUES (?, ?, ?, ?, ?)", *values)

    def forget_logs(self, paths: Iterable[str]) -> None:
        """Their requests stay."""
        self.database.many("DELETE FROM logs WHERE path = ?", [(pack(path),) for path in paths])

    def fact(self, name: str) -> Any:
        rows = self.database.query("SELECT value FROM facts WHERE name = ?", name)
        return json.loads(rows[0][0]) if rows else None

    def set_fact(self, name: str, value: object) -> None:
        self.database.query("REPLACE INTO facts VALUES (?, ?)", name, json.dumps(value))

    def add_logged(self, host: str, requests: Iterable[LoggedRequest]) -> None:
        """Adding a request again changes nothing."""
        self.database.many(_ADD, [(*self._row(host, each), each.usage.prompt, True) for each in requests])

    def add_metered(self, record: SpendingRecord) -> None:
        usage = Usage(record.input, record.cache_read, record.cache_write, record.cache_write_1h, record.output)
        request = LoggedRequest(astuple(record), record.at, record.model, usage, record.workspace, record.usd or 0)
        self.database.query(_ADD, *self._row(record.host, request), record.prompt_tokens, False)

    def update_prices(self) -> None:
        """Price every request again if the config's prices or the price list have changed."""
        prices = [price_list_stamp(), {name: each.model_dump() for name, each in self._overrides.items()}]
        if self.fact("prices") == prices:
            return
        with self.database.transaction():
            select = f"SELECT key, at, model, host_usd, {_USAGE} FROM requests WHERE key > ? ORDER BY key LIMIT ?"
            last = -1
            while rows := self.database.query(select, last, _ROWS_AT_ONCE):
                priced = [(self._usd(model, Usage(*used), at, usd), key) for key, at, model, usd, *used in rows]
                self.database.many("UPDATE requests SET usd = ? WHERE key = ?", priced)
                last = rows[-1][0]
            self.set_fact("prices", prices)

    def _row(self, host: str, request: LoggedRequest) -> tuple[object, ...]:
        digest = hashlib.blake2b(repr((host, request.identity)).encode(), digest_size=8).digest()
        usage, model, host_usd = request.usage, storable(request.model), request.host_usd or None
        usd = self._usd(model, usage, request.at, host_usd)
        folder = self._folder(request.workspace, request.repository)
        return (int.from_bytes(digest) >> 1, request.at, host, model, folder, *vars(usage).values(), host_usd, usd)

    def _usd(self, model: str, usage: Usage, at: float, host_usd: float | None) -> float | None:
        if not usage.prompt + usage.output:  # an older store kept only the cost
            return host_usd
        usd = usd_of(usage, prices_of(model, round(usage.prompt), self._overrides, at))
        return host_usd if usd is None else usd

    def _folder(self, path: str, repository: int) -> int:
        if (path, repository) not in self._folders:
            stored = storable(path)
            project = storable(str(project_of(stored))) if Path(stored).is_absolute() else stored
            self.database.query(
                "INSERT INTO folders VALUES (NULL, ?, ?, ?, ?) "
                "ON CONFLICT (path) DO UPDATE SET repository = excluded.repository WHERE excluded.repository",
                stored,
                project,
                not os.path.lexists(stored),
                repository,
            )
            self._folders[path, repository] = self.database.query("SELECT number FROM folders WHERE path = ?", stored)[
                0
            ][0]
        return self._folders[path, repository]
