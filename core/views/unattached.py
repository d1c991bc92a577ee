"""Agents that run without dopt, replayed from their logs into temporary stores."""

import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from dopt.core.store import sessions
from dopt.core.store.database import Store

if TYPE_CHECKING:
    from dopt.core.logs.discover import LogFile

RECENT_S = 24 * 3600
ACTIVE_S = 1800  # a log says nothing of whether its agent still runs, so one this fresh counts as running
MAX_LOGS = 20
REPLAY_GAP_S, REPLAY_GAP_FACTOR = 5, 10  # the least gap between replays: in seconds, and in replay times
BACKGROUND_GAPS = 12  # so many times longer for a log that is only a row of the table
WITH_DOPT = 3  # the replayer's exit code for a log that dopt has already worked on


@dataclass(frozen=True)
class Replay:
    store: Store | None  # None: it failed
    error: str
    with_dopt: bool
    modified: float
    ended_at: float
    gap_s: float  # before the next


class UnattachedSessions:
    """Each replay runs in its own process: the engine and its price list would double the dashboard's memory."""

    def __init__(self) -> None:
        self.replays: dict[Path, Replay] = {}
        self.found: list[LogFile] = []  # by the last call of `logs`
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._process: subprocess.Popen[str] | None = None
        self._previous_store: Store | None = None
        self._lock = threading.Lock()
        self._closed = False

    def logs(self, known: Store) -> list["LogFile"]:
        """The newest first, without those of the sessions in `known`."""
        from dopt.core.logs.discover import (
            recent_logs,
        )  # with every host's reader, which the first paint can do without

        ran_with_dopt = {path for path, replay in list(self.replays.items()) if replay.with_dopt}
        found = (
            log
            for log in recent_logs(RECENT_S)
            if log.path not in ran_with_dopt and not sessions.find(known, log.session)
        )
        self.found = list(found)[:MAX_LOGS]
        return self.found

    def active(self, also: Path | None = None) -> list["LogFile"]:
        """Of the logs last found, those that are being written, and `also`. They keep their order."""
        return [
            log
            for log in sorted(self.found, key=lambda log: log.path)
            if (time.time() - log.modified < ACTIVE_S or log.path == also)
            and not ((replay := self.replays.get(log.path)) and replay.with_dopt)
        ]

    def due(self, path: Path, *, in_background: bool = False) -> bool:
        if (last := self.replays.get(path)) is None:
            return True
        gap_s = last.gap_s * BACKGROUND_GAPS if in_background else last.gap_s
        return _modified(path) not in (0, last.modified) and time.monotonic() >= last.ended_at + gap_s

    def replay(self, path: Path) -> None:
        """Takes about as long as `dopt measure` would. Until it ends, the last replay stays readable."""
        with self._lock:
            if self._closed or not self.due(path):
                return
            self._folder = self._folder or tempfile.TemporaryDirectory(prefix="dopt-logs-", ignore_cleanup_errors=True)
            started, modified = time.monotonic(), _modified(path)
            target = Path(self._folder.name) / f"{time.monotonic_ns()}.db"
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "dopt.core.views.replayer", str(path), str(target)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                errors="replace",
            )
            last_error_line = self._process.communicate()[1].strip().rpartition("\n")[2]
            code, now = self._process.returncode, time.monotonic()
            # A reader may still be in the store that this one replaces, so it is deleted one replay later.
            if self._previous_store and self._previous_store.path:
                self._previous_store.close()
                self._previous_store.path.unlink(missing_ok=True)
            self._previous_store = self.replays[path].store if path in self.replays else None
            error = (last_error_line or f"the replay of {path} ended with code {code}") if code else ""
            gap_s = max(REPLAY_GAP_S, REPLAY_GAP_FACTOR * (now - started))
            self.replays[path] = Replay(None if code else Store(target), error, code == WITH_DOPT, modified, now, gap_s)

    def close(self) -> None:
        self._closed = True
        while not self._lock.acquire(timeout=0.02):
            if self._process:
                self._process.kill()
        for store in filter(None, [self._previous_store, *(replay.store for replay in self.replays.values())]):
            store.close()
        if self._folder:
            self._folder.cleanup()
        self._lock.release()


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0
