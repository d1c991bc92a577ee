"""Keeps a proxy on one port for as long as the host runs.

The launcher holds the listening socket. When the proxy dies or freezes, the host's next attempt waits there for the new
one, and no stranger can take the port.
"""

import json
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace

from dopt.core.base import error_log
from dopt.core.base.errors import DoptError
from dopt.core.base.home import home
from dopt.core.hosts.codex.proxy.settings import ProxySettings

START_S, FROZEN_S, STOP_S = 30.0, 10.0, 5.0
CRASHES, CRASH_SPAN_S = 3, 60  # so many within that time, and the next proxy only passes requests on
_TICK_S = 0.05


class _Proxy:
    def __init__(self, listener: socket.socket, settings: ProxySettings) -> None:
        self.ready = threading.Event()
        self._silent_ticks = 0  # not a time: while the launcher is suspended it hears no heartbeat
        argv = [sys.executable, "-I", "-m", "dopt.core.hosts.codex.proxy"]
        pipe, null = subprocess.PIPE, subprocess.DEVNULL
        # The terminal is the host's, and so is Ctrl-C.
        if sys.platform == "win32":
            flags = subprocess.CREATE_NEW_PROCESS_GROUP
            self.process = subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=null, creationflags=flags)
        else:
            self.process = subprocess.Popen(
                argv, stdin=pipe, stdout=pipe, stderr=null, pass_fds=[listener.fileno()], start_new_session=True
            )
        threading.Thread(target=self._talk, args=(listener, settings), daemon=True).start()

    def tick(self) -> bool:
        """Whether it still works."""
        self._silent_ticks += 1
        limit_s = FROZEN_S if self.ready.is_set() else START_S
        return self.process.poll() is None and self._silent_ticks * _TICK_S < limit_s

    def stop(self, grace_s: float) -> None:
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(grace_s)
        self.process.kill()
        self.process.wait()

    def _talk(self, listener: socket.socket, settings: ProxySettings) -> None:
        """The proxy tells its own pid: on Windows, a virtual environment's python.exe only starts the real one."""
        assert self.process.stdin and self.process.stdout
        with self.process.stdout as output:
            with suppress(OSError, StopIteration), self.process.stdin as pipe:
                pid = next(int(line) for line in output if line.strip().isdigit())
                pipe.write(json.dumps([asdict(settings), _handle_for(listener, pid)]).encode())
            while output.read(1):  # heartbeats
                self._silent_ticks = 0
                self.ready.set()


def _handle_for(listener: socket.socket, pid: int) -> str | int:
    """What that process needs to open the socket."""
    if sys.platform == "win32":
        return listener.share(pid).hex()
    return listener.fileno()


@contextmanager
def supervised(settings: ProxySettings) -> Iterator[int]:
    """Gives the port once the proxy answers on it."""
    with socket.create_server(("127.0.0.1", 0), backlog=128) as listener:
        first = _Proxy(listener, settings)
        while not first.ready.wait(_TICK_S):
            if not first.tick():
                first.stop(0)
                raise DoptError("dopt's proxy did not start")
        done = threading.Event()
        watcher = threading.Thread(target=_restart_on_failure, args=(first, listener, settings, done), daemon=True)
        watcher.start()
        try:
            yield listener.getsockname()[1]
        finally:
            done.set()
            watcher.join()


def _restart_on_failure(proxy: _Proxy, listener: socket.socket, settings: ProxySettings, done: threading.Event) -> None:
    crashes: list[float] = []
    while not done.wait(_TICK_S):
        if not proxy.tick():
            proxy.stop(0)
            crashes = [at for at in crashes if time.monotonic() - at < CRASH_SPAN_S]
            crashes.append(time.monotonic())
            if len(crashes) >= CRASHES:
                settings = replace(settings, relay_only=True)
                error_log.record(home(), "dopt's proxy keeps failing, so it now only passes Codex's requests on")
            if len(crashes) > CRASHES:
                done.wait(1)
            with suppress(OSError):
                proxy = _Proxy(listener, settings)
    proxy.stop(STOP_S)
