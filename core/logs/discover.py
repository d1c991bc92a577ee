"""Where the hosts keep their logs."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from dopt.core.base.errors import DoptError
from dopt.core.logs.database import is_database, sessions_in
from dopt.core.logs.log import SessionLog
from dopt.core.logs.reader import database_readers, readers

_ENDINGS = tuple(f".jsonl{packing}" for packing in ("", ".gz", ".zst", ".zstd"))


@dataclass(frozen=True)
class LogFile:
    path: Path
    host: str
    session: str  # as the host names it
    workspace: str
    modified: float


class LogSize(NamedTuple):
    bytes: int
    modified: float


def logs_at(path: Path, skipped: list[str]) -> dict[Path, LogSize]:
    """The logs in a folder or a host's database, or else the file itself. `skipped`: as in `logs_under`."""
    if is_database(path):
        return {name: LogSize(size, modified) for name, size, modified in sessions_in(path)}
    if os.path.isfile(path):  # noqa: PTH113 - Path's own tests raise on a folder that may not be read
        return {path: LogSize(path.stat().st_size, path.stat().st_mtime)}
    return {Path(name): LogSize(stat.st_size, stat.st_mtime) for name, stat in logs_under(path, skipped)}


def log_folders() -> list[Path]:
    return [folder for reader in readers() for folder in reader.folders()]


def log_places() -> list[Path]:
    """The folders, and the databases that exist."""
    return log_folders() + [path for reader in database_readers() for path in reader.databases()]


def logs_under(
    folder: Path | str, skipped: list[str], unreadable: list[str] | None = None
) -> Iterator[tuple[str, os.stat_result]]:
    """Files that are named like logs, at any depth. A warning for each other file is appended to `skipped`.

    Links to folders are not followed: they can form a loop. A folder that cannot be read is named in
    `unreadable`, if that is given.
    """
    try:
        entries = list(os.scandir(folder))
    except FileNotFoundError:
        return
    except OSError as error:
        (skipped if unreadable is None else unreadable).append(f"{folder}: {error.strerror}")
        return
    for entry in entries:
        with suppress(OSError):  # it was deleted meanwhile
            if entry.is_dir(follow_symlinks=False):
                yield from logs_under(entry.path, skipped, unreadable)
            elif entry.name.lower().endswith(_ENDINGS) and entry.is_file():
                yield entry.path, entry.stat()
            elif not _is_side_file(entry):
                skipped.append(f"{entry.path}: passed over, as it is not named like a log (*.jsonl, plain or packed)")


def _is_side_file(entry: os.DirEntry[str]) -> bool:
    if entry.name.startswith(".") or entry.name.endswith(".lock"):
        return True
    return any(reader.is_side_file(entry.path) for reader in readers())


def recent_logs(since_s: float) -> list[LogFile]:
    """Sessions whose log was written in the last `since_s` seconds, the newest first, without subagents."""
    oldest, found = time.time() - since_s, []
    for folder in log_folders():
        for path, stat in logs_under(folder, []):
            with suppress(DoptError):
                if stat.st_mtime >= oldest and not (log := _open_log(path, stat.st_ino)).header.parent:
                    found.append(LogFile(log.path, log.host, log.header.session, log.header.workspace, stat.st_mtime))
    return sorted(found, key=lambda log: -log.modified)


@lru_cache(maxsize=4096)
def _open_log(path: str, _inode: int) -> SessionLog:
    """Cached: a log only grows, so its header never changes."""
    return SessionLog(Path(path))
