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
    def __init__(self, listener: socket.socket, orders: ProxySettings) -> None:
        self.ready = threading.Event()
        self._silent_ticks = 0  # not a time: while the launcher is suspended it hears no beat
        self.process = subprocess.Popen(
            [sys.executable, "-I", "-m", "dopt.core.hosts.codex.proxy"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # the terminal is the host's
            pass_fds=() if sys.platform == "win32" else (listener.fileno(),),
            start_new_session=True,  # Ctrl-C is the host's too
        )
        assert self.process.stdin
        shared: str | int
        if sys.platform == "win32":
            shared = listener.share(self.process.pid).hex()
        else:
            shared = listener.fileno()
        with suppress(OSError), self.process.stdin as pipe:
            pipe.write(json.dumps([asdict(orders), shared]).encode())
        threading.Thread(target=self._listen, daemon=True).start()

    def tick(self) -> bool:
        """Whether it still works."""
        self._silent_ticks += 1
        patience = FROZEN_S if self.ready.is_set() else START_S
        return self.process.poll() is None and self._silent_ticks * _TICK_S < patience

    def stop(self, grace_s: float) -> None:
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(grace_s)
        self.process.kill()
        self.process.wait()

    def _listen(self) -> None:
        assert self.process.stdout
        with self.process.stdout as beats:
            while beats.read(1):
                self._silent_ticks = 0
                self.ready.set()


@contextmanager
def supervised(orders: ProxySettings) -> Iterator[int]:
    """Gives the port once the proxy answers on it."""
    with socket.create_server(("127.0.0.1", 0), backlog=128) as listener:
        first = _Proxy(listener, orders)
        while not first.ready.wait(_TICK_S):
            if not first.tick():
                first.stop(0)
                raise DoptError("dopt's proxy did not start")
        done = threading.Event()
        keeper = threading.Thread(target=_keep, args=(first, listener, orders, done), daemon=True)
        keeper.start()
        try:
            yield listener.getsockname()[1]
        finally:
            done.set()
            keeper.join()


def _keep(proxy: _Proxy, listener: socket.socket, orders: ProxySettings, done: threading.Event) -> None:
    crashes: list[float] = []
    while not done.wait(_TICK_S):
        if not proxy.tick():
            proxy.stop(0)
            crashes = [*(at for at in crashes if time.monotonic() - at < CRASH_SPAN_S), time.monotonic()]
            if len(crashes) >= CRASHES:
                orders = replace(orders, bare=True)
                error_log.record(home(), "dopt's proxy keeps failing, so it now only passes Codex's requests on")
            if len(crashes) > CRASHES:
                done.wait(1)
            with suppress(OSError):
                proxy = _Proxy(listener, orders)
    proxy.stop(STOP_S)
