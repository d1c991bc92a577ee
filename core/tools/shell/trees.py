"""Finds and kills the processes that a shell has started."""

import os
import sys
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress

import psutil

_KILL_TIMEOUT_S = 3.0


def kill_tree(keeper: int, leader: int, shell: Collection[int] = (), earlier: Collection[int] = ()) -> None:
    """Kill what is below `keeper` or in the session of `leader`, until nothing is left to start more.

    The `shell` pids are spared. So are the `earlier` ones, with whatever they have started since.
    """
    deadline = time.monotonic() + _KILL_TIMEOUT_S
    refused: set[int] = set()
    while time.monotonic() < deadline:
        remaining = [found for found in _members(keeper, leader, shell, earlier) if found.pid not in refused]
        if not remaining:
            return
        for process in remaining:
            try:
                process.kill()
            except psutil.Error:
                refused.add(process.pid)
        time.sleep(0.002)


def _members(keeper: int, leader: int, shell: Collection[int], earlier: Collection[int]) -> Iterable[psutil.Process]:
    """Parents first, so that none sees its child die and goes on to its next command."""
    children, orphans = defaultdict(list), []
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            children[process.ppid()].append(process)
            # Where the keeper cannot adopt an orphan, its session still tells whose it is.
            if sys.platform != "win32" and process.ppid() == 1 and os.getsid(pid) == leader:
                orphans.append(process)
    pending = children.pop(keeper, []) + orphans
    while pending:
        process = pending.pop()
        if process.pid in earlier and process.pid not in shell:
            continue
        pending += children.pop(process.pid, [])
        with suppress(psutil.Error):
            if process.pid not in shell and process.status() != psutil.STATUS_ZOMBIE:
                yield process
