"""Finds a shell's background jobs, whose output goes into the same stream as that of its commands."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import psutil


class BackgroundJobs:
    """Make it once the shell has started, and before its first command."""

    def __init__(self, keeper: int, leader: int, pipe_inode: int) -> None:
        self._keeper, self._leader = keeper, leader
        self._pipe = f"pipe:[{pipe_inode}]"
        self._not_jobs = set(psutil.pids())  # so that each of the machine's processes is looked at only once

    def may_print(self, pids: set[int]) -> bool:
        """Ask between commands, with all the machine's pids: whatever the shell has started is then a job."""
        jobs = {pid for pid in pids - self._not_jobs if self._is_job(pid)}
        self._not_jobs = pids - jobs
        return any(self._holds_output(pid) for pid in jobs)

    def _is_job(self, pid: int) -> bool:
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if process.status() == psutil.STATUS_ZOMBIE:
                return False
            if sys.platform != "win32" and os.getsid(pid) == self._leader:
                return True
            return any(parent.pid == self._keeper for parent in process.parents())
        return False

    def _holds_output(self, pid: int) -> bool:
        """Only Linux shows that a job's output was redirected. Where it cannot be seen, the job may print."""
        try:
            return any(str(link.readlink()) == self._pipe for link in Path(f"/proc/{pid}/fd").iterdir())
        except OSError:
            return True
