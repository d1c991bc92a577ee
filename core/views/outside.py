"""Agents that run without dopt, replayed from their logs into stores that go when the viewer does."""

import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from dopt.core.logs.discover import LogFile, recent_logs
from dopt.core.store import sessions
from dopt.core.store.database import Store

RECENT_S = 24 * 3600
MAX_LOGS = 20
REST_S, REST_FACTOR = 5, 10  # a growing log is replayed again after this long, and this many times its last replay
WITH_DOPT = 3  # the replayer's exit code for a log that dopt has already worked on


@dataclass(frozen=True)
class Replay:
    store: Store | None  # None: it failed
    error: str
    with_dopt: bool
    modified: float
    again_at: float


class Outside:
    """The engine and its prices weigh as much as a whole dashboard, so each replay is a process of its own."""

    def __init__(self) -> None:
        self.replays: dict[Path, Replay] = {}
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._process: subprocess.Popen[str] | None = None
        self._retired: Store | None = None
        self._turn = threading.Lock()
        self._closed = False

    def logs(self, known: Store) -> list[LogFile]:
        """The newest first, without those of the sessions in `known`."""
        ours = {path for path, replay in list(self.replays.items()) if replay.with_dopt}
        found = (log for log in recent_logs(RECENT_S) if log.path not in ours and not sessions.find(known, log.session))
        return list(found)[:MAX_LOGS]

    def due(self, path: Path) -> bool:
        last = self.replays.get(path)
        return not last or (_modified(path) not in (0, last.modified) and time.monotonic() >= last.again_at)

    def replay(self, path: Path) -> None:
        """Takes about as long as `dopt measure` would. Until it ends, the last replay stays readable."""
        with self._turn:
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
            said = self._process.communicate()[1].strip().rpartition("\n")[2]
            code, now = self._process.returncode, time.monotonic()
            # A reader may still be in the store that this one replaces, so that one goes at the next replay.
            if self._retired and self._retired.path:
                self._retired.close()
                self._retired.path.unlink(missing_ok=True)
            self._retired = self.replays[path].store if path in self.replays else None
            error = (said or f"the replay of {path} ended with code {code}") if code else ""
            rest_s = max(REST_S, REST_FACTOR * (now - started))
            self.replays[path] = Replay(
                None if code else Store(target), error, code == WITH_DOPT, modified, now + rest_s
            )

    def close(self) -> None:
        self._closed = True
        while not self._turn.acquire(timeout=0.02):
            if self._process:
                self._process.kill()
        for store in filter(None, [self._retired, *(replay.store for replay in self.replays.values())]):
            store.close()
        if self._folder:
            self._folder.cleanup()
        self._turn.release()


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0
