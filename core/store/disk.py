"""Keeps room on the disk for a purge: SQLite has to write to its log before it can delete anything."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

MAX_LOG_PAGES = 400  # of 4 KB. The reserve has room to copy a log of this length into the store, and then to delete.
RESERVE_BYTES = 2 << 20
_MAX_SHARE = 4  # the reserve takes at most one part in so many of the free space


def is_nearly_full(folder: Path) -> bool:
    """Whether there is too little room for a whole reserve."""
    try:
        return shutil.disk_usage(folder).free < _MAX_SHARE * RESERVE_BYTES
    except OSError:
        return False


def set_reserve_aside(folder: Path) -> None:
    path = _reserve_path(folder)
    with suppress(OSError):
        path.touch(mode=0o600)
        size = path.stat().st_size
        wanted = min(RESERVE_BYTES, (shutil.disk_usage(folder).free + size) // _MAX_SHARE)
        if size < wanted:
            with path.open("r+b") as file:
                file.seek(size)
                file.write(os.urandom(wanted - size))  # zeros might be stored as a hole


@contextmanager
def reserve_released(folder: Path) -> Iterator[None]:
    """On a disk that is nearly full, the reserve's space is free for the duration."""
    if not (is_nearly_full(folder) and _reserve_path(folder).exists()):
        yield
        return
    with suppress(OSError):
        _reserve_path(folder).unlink()
    try:
        yield
    finally:
        set_reserve_aside(folder)


def _reserve_path(folder: Path) -> Path:
    return folder / "purge-reserve"
