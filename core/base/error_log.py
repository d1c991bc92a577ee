"""A rotating log of dopt's own failures, one JSON object a line. It is outside the store, which may be the cause.

It never holds text of the user's: of an unexpected exception it takes the type and the stack, and not the message.
"""

import json
import os
import shutil
import time
import traceback
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from dopt.core.base.home import private_folder

NAME = "errors.log"
MAX_BYTES, OLDER_FILES = 256 << 10, 2
RECENT_S = 600
_REPEAT_S = 60  # within this time, the same failure is not logged again
_RESERVE_BYTES = 64 << 10
_TAIL_BYTES = 16 << 10


@dataclass(frozen=True)
class Failure:
    at: float
    message: str

    def __str__(self) -> str:
        return f"at {time.strftime('%H:%M:%S', time.localtime(self.at))} text went out unchanged: {self.message}"


def reserve(folder: Path) -> None:
    """Set some disk space aside, which `record` gives up when the disk is full."""
    with suppress(OSError):
        if not _reserve_path(folder).exists():
            _reserve_path(private_folder(folder)).touch(mode=0o600)
            _reserve_path(folder).write_bytes(os.urandom(_RESERVE_BYTES))  # zeros might be stored as a hole


def record(folder: Path, message: str, bug: BaseException | None = None) -> None:
    """`message` must be dopt's own words. Never raises."""
    import logging.handlers  # `dopt status` only reads the log, and should not wait for this

    message = " ".join(message.split())[:400]
    if (last := latest(folder)) and last.message == message and time.time() - last.at < _REPEAT_S:
        return
    entry: dict[str, object] = {"at": time.time(), "pid": os.getpid(), "message": message}
    if bug:
        frames = traceback.extract_tb(bug.__traceback__)[-8:]
        entry["stack"] = [f"{'/'.join(Path(each.filename).parts[-2:])}:{each.lineno} {each.name}" for each in frames]
    logging.raiseExceptions = False  # stderr may be a host's screen
    with suppress(OSError):
        if shutil.disk_usage(private_folder(folder)).free < _RESERVE_BYTES:
            _reserve_path(folder).unlink(missing_ok=True)
        path = folder / NAME
        with closing(logging.handlers.RotatingFileHandler(path, "a", MAX_BYTES, OLDER_FILES, delay=True)) as handler:
            handler.emit(logging.makeLogRecord({"msg": json.dumps(entry)}))
        path.chmod(0o600)


def latest(folder: Path) -> Failure | None:
    """The last failure, if it is recent."""
    with suppress(OSError, ValueError, LookupError, TypeError), (folder / NAME).open("rb") as log:
        log.seek(max(log.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        whole_lines = log.read().rpartition(b"\n")[0]  # a full disk may have cut the last one short
        entry = json.loads(whole_lines.rpartition(b"\n")[2])
        if time.time() - entry["at"] < RECENT_S:
            return Failure(entry["at"], str(entry["message"]))
    return None


def _reserve_path(folder: Path) -> Path:
    return folder / "reserve"
