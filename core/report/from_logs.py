"""Adds to the index what the hosts have logged since it last looked."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dopt.core.logs import database
from dopt.core.logs.discover import logs_under
from dopt.core.logs.entries import WRONG_SHAPE, Json, LoggedRequest
from dopt.core.logs.reader import DatabaseReader, LogReader, readers
from dopt.core.report.index import LogPosition, SpendingIndex
from dopt.core.report.new_rows import NewRows

_REQUESTS_AT_ONCE = 20_000  # in one transaction: fewer are slower, and more keep other processes waiting


@dataclass(frozen=True)
class _FoundLog:
    reader: type[LogReader]
    path: str
    stamp: str
    modified: float


def take_from_logs(index: SpendingIndex) -> list[str]:
    """Gives a line for each log that cannot be read."""
    stamps, problems = index.stamps(), list[str]()
    batch: list[tuple[_FoundLog, LogPosition, list[LoggedRequest]]] = []
    waiting = 0
    for log in sorted(_logs(problems), key=lambda log: log.modified):
        if stamps.pop(log.path, None) == log.stamp:
            continue
        try:
            position, requests = _read(log, index.position(log.path))
        except FileNotFoundError:
            continue
        except OSError as error:
            problems.append(f"{log.path}: {error.strerror}")
        except database.UnreadableDatabase as error:
            problems.append(str(error))
        else:
            batch.append((log, position, requests))
            if (waiting := waiting + len(requests) + 1) > _REQUESTS_AT_ONCE:
                _store(index, batch)
                batch, waiting = [], 0
    if batch:
        _store(index, batch)
    index.forget_logs(path for path in stamps if not os.path.lexists(path))
    return problems


def _logs(problems: list[str]) -> Iterator[_FoundLog]:
    for reader in readers():
        for folder in reader.folders():
            for path, stat in logs_under(folder, [], unreadable=problems):
                yield _FoundLog(reader, path, _stamp(stat), stat.st_mtime)
        for file in reader.databases() if issubclass(reader, DatabaseReader) else ():
            stats = []
            for each in (file, Path(f"{file}-wal")):
                with suppress(OSError):
                    stats.append(each.stat())
            if stats:
                yield _FoundLog(reader, str(file), " ".join(map(_stamp, stats)), max(stat.st_mtime for stat in stats))


def _stamp(stat: os.stat_result) -> str:
    return f"{stat.st_ino} {stat.st_size} {stat.st_mtime_ns}"


def _read(log: _FoundLog, position: LogPosition) -> tuple[LogPosition, list[LoggedRequest]]:
    found: dict[object, LoggedRequest] = {}
    if issubclass(log.reader, DatabaseReader):
        is_same_file = position.stamp.split()[:1] == log.stamp.split()[:1]
        carried = position.carried if is_same_file else {}
        with database.opened(Path(log.path)) as opened:
            _collect(log, log.reader.usage_rows(opened, carried), carried, found)
        return LogPosition(log.stamp, carried=carried), list(found.values())
    rows = NewRows(Path(log.path), position.bookmark, log.reader.usage_words)
    carried = position.carried if rows.resumed else {}
    _collect(log, rows, carried, found)
    _collect(log, [rows.unfinished], dict(carried), found)
    return LogPosition(log.stamp, rows.bookmark, carried), list(found.values())


def _collect(log: _FoundLog, rows: Iterable[Json | None], carried: Json, found: dict[object, LoggedRequest]) -> None:
    """Keeps each request's first time and its largest usage."""
    for row in filter(None, rows):
        try:
            for request in log.reader.requests(row, carried):
                if not (tokens := request.usage.prompt + request.usage.output):
                    continue
                request.at = request.at or log.modified
                earlier = found.setdefault(request.identity, request)
                if earlier is not request and tokens > earlier.usage.prompt + earlier.usage.output:
                    request.at = min(request.at, earlier.at)
                    found[request.identity] = request
        except WRONG_SHAPE:
            continue


def _store(index: SpendingIndex, batch: list[tuple[_FoundLog, LogPosition, list[LoggedRequest]]]) -> None:
    with index.database.transaction():
        for log, position, requests in batch:
            index.add_logged(log.reader.host, requests)
            index.set_position(log.path, position)
