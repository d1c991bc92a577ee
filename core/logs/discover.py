"""Where the hosts keep their logs."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from dopt.core.base.errors import DoptError
from dopt.core.logs.log import SessionLog

_ENDINGS = tuple(f".jsonl{packing}" for packing in ("", ".gz", ".zst", ".zstd"))
_BESIDE_LOGS = (".meta.json", "sessions-index.json", ".lock")  # the hosts' own, and not worth a word


@dataclass(frozen=True)
class LogFile:
    path: Path
    host: str
    session: str  # as the host names it
    workspace: str
    modified: float


def log_folders() -> list[Path]:
    def home(variable: str, default: str) -> Path:
        return Path(os.environ.get(variable) or default).expanduser()

    codex = home("CODEX_HOME", "~/.codex")
    return [
        home("CLAUDE_CONFIG_DIR", "~/.claude") / "projects",
        codex / "sessions",
        codex / "archived_sessions",
        home("DSH_HOME", "~/.dsh") / "sessions",
        home("PI_CODING_AGENT_DIR", "~/.pi/agent") / "sessions",
    ]


def logs_under(folder: Path | str, passed_over: list[str]) -> Iterator[tuple[str, os.stat_result]]:
    """Files that are named like logs, at any depth; `passed_over` is told of the rest.

    Links to folders are not followed: they can form a loop.
    """
    try:
        entries = list(os.scandir(folder))
    except OSError as error:
        passed_over.append(f"{folder}: {error.strerror}")
        return
    for entry in entries:
        with suppress(OSError):  # it was deleted meanwhile
            if entry.is_dir(follow_symlinks=False):
                yield from logs_under(entry.path, passed_over)
            elif entry.name.lower().endswith(_ENDINGS) and entry.is_file():
                yield entry.path, entry.stat()
            elif not (entry.name.endswith(_BESIDE_LOGS) or entry.name.startswith(".") or "tool-results" in entry.path):
                passed_over.append(
                    f"{entry.path}: passed over, as it is not named like a log (*.jsonl, plain or packed)"
                )


def recent_logs(since_s: float) -> list[LogFile]:
    """Sessions whose log was written in the last `since_s` seconds, the newest first, without subagents."""
    oldest, found = time.time() - since_s, []
    for folder in log_folders():
        for path, stat in logs_under(folder, []):
            with suppress(DoptError):
                if stat.st_mtime >= oldest and not (log := _opened(path, stat.st_ino)).header.parent:
                    found.append(LogFile(log.path, log.host, log.header.session, log.header.workspace, stat.st_mtime))
    return sorted(found, key=lambda log: -log.modified)


@lru_cache(maxsize=4096)
def _opened(path: str, _inode: int) -> SessionLog:
    """Logs only grow, so a header that was found once holds."""
    return SessionLog(Path(path))
