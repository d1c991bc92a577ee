"""The last failure that left an agent's text unchanged. It is kept outside the store, which may be the cause."""

import time
import traceback
from contextlib import suppress
from pathlib import Path

from dopt.core.home import private_folder

SHOWN_FOR_S = 600
_SIZE = 4096


def reserve(folder: Path) -> None:
    """Take the file's disk space early: a full disk is one of the failures to record."""
    with suppress(OSError):
        if not _path(folder).exists():
            _path(private_folder(folder)).touch(mode=0o600)
            _path(folder).write_bytes(b" " * _SIZE)


def record(folder: Path, message: str, bug: Exception | None = None) -> None:
    reserve(folder)
    trace = "".join(traceback.format_tb(bug.__traceback__)[-8:]) if bug else ""
    text = f"{' '.join(message.split())[:400]}\n{trace}".encode(errors="replace")
    with suppress(OSError), _path(folder).open("r+b") as file:
        file.write(text[:_SIZE].ljust(_SIZE))


def recent(folder: Path) -> str | None:
    with suppress(OSError):
        at = _path(folder).stat().st_mtime
        message = _path(folder).read_text(encoding="utf-8", errors="replace").partition("\n")[0].strip()
        if message and time.time() - at < SHOWN_FOR_S:
            return f"at {time.strftime('%H:%M:%S', time.localtime(at))} text went out unchanged: {message}"
    return None


def _path(folder: Path) -> Path:
    return folder / "last-fault.txt"
