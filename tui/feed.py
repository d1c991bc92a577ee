"""The dashboard's way to the store: threads to read and write in, and word of each change."""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, TypeVar

from dopt.core.base.errors import DoptError
from dopt.core.base.home import home
from dopt.core.config.model import Config
from dopt.core.store import sessions
from dopt.core.store.database import Store, store_path
from dopt.core.verbs.scope import Answer, Scope
from dopt.core.views.following import NextSessionScope, follow
from dopt.core.views.unattached import UnattachedSessions

T = TypeVar("T")
POLL_S = 10.0
GAP_S = 0.4  # between redraws, however many events come
LOG_GAP_S, MAX_LOG_GAP_S, LOG_SCAN_GAPS = 5.0, 60.0, 300  # between two looks for logs; the last in times of a look
TODAY_GAP_S = 120
SETTLE_MS = 40  # SQLite writes a commit before it shows it to readers


@dataclass(frozen=True)
class Target:
    """Whose figures are shown. `first` is the newest session at the start, for as long as that one runs."""

    kind: Literal["first", "newest", "next", "session", "log"] = "first"
    name: str = ""  # a session's id
    log: Path = Path()


class Feed:
    """Reads and writes have a thread and a connection each, so a locked store holds up neither screen nor keys."""

    def __init__(self, folder: str, config: Config) -> None:
        self.folder, self.config, self.target = folder, config, Target()
        self.store, self._writer = Store(store_path()), Store(store_path())
        self.shown: Scope | None = None  # of the figures on screen, while they are the target's
        self.was_deleted = False
        self._reading, self._writing = ThreadPoolExecutor(1, "dopt-read"), ThreadPoolExecutor(1, "dopt-write")
        self._wanted, self._urgent = asyncio.Event(), asyncio.Event()
        self._stop, self._rewatch = threading.Event(), threading.Event()
        self._watcher: threading.Thread | None = None
        self.outside, self._last = UnattachedSessions(), ""

    async def watch_logs(self) -> None:
        """Keep finding and replaying the logs of agents without dopt, for under 1% of a core while none grows."""
        await asyncio.sleep(GAP_S)  # the first paint comes before the imports that this needs
        from dopt.core.views.history import refresh_today_in_another_process

        counted, count_at = self.outside.found, 0.0  # the logs as they are in today's spending
        while True:
            with suppress(DoptError):  # the store's troubles are reported by the refresh
                known, scan_s = self.outside.found, await asyncio.to_thread(self._find_logs)
                if self.outside.found != known:
                    self.want(now=False)
                for log in self.outside.active():
                    if self.outside.due(log.path, in_background=True):
                        await self.replay(log.path)
                if self.outside.found != counted and time.monotonic() >= count_at:
                    counted, count_at = self.outside.found, time.monotonic() + TODAY_GAP_S
                    await refresh_today_in_another_process()
                await asyncio.sleep(min(scan_s * LOG_SCAN_GAPS, MAX_LOG_GAP_S))
            await asyncio.sleep(LOG_GAP_S)

    async def replay(self, log: Path) -> None:
        await asyncio.to_thread(self.outside.replay, log)
        self.want(now=False)

    def select(self, target: Target) -> None:
        if target != self.target:
            self.target, self.shown = target, None
        self.want()

    def want(self, *, now: bool = True) -> None:
        self._wanted.set()
        if now:
            self._urgent.set()

    async def run(self, refresh: Callable[[], Awaitable[None]]) -> None:
        """Refresh on every change, and every ten seconds without one."""
        self._watcher = threading.Thread(target=self._watch, args=(asyncio.get_running_loop(),), daemon=True)
        self._watcher.start()
        while True:
            self._wanted.clear()
            self._urgent.clear()
            rested = asyncio.get_running_loop().time() + GAP_S
            await refresh()
            for event, until in ((self._urgent, rested), (self._wanted, rested + POLL_S - GAP_S)):
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(until):
                        await event.wait()

    async def read(self, reader: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._reading.submit(reader))

    def write(self, verb: Callable[[Scope], Answer]) -> Awaitable[Answer]:
        """Starts at once, and in the order asked. It acts on the session that the user was looking at."""
        shown, target = self.shown, self.target

        def act() -> Answer:
            if self._writer.replaced():
                self._writer.close()
            try:
                return verb(replace(shown or self.scope(target), store=self._writer, config=self.config))
            except DoptError as error:
                return Answer(str(error), is_error=True)
            except Exception as error:  # as for a read: say so, and stay open
                return Answer(f"dopt failed: {error!r}", is_error=True)

        return asyncio.wrap_future(self._writing.submit(act))

    def scope(self, target: Target) -> Scope:
        if self.store.replaced():
            self.store.close()
            self.was_deleted = True
            self._rewatch.set()
        if target.kind == "log":
            replay = self.outside.replays[target.log]
            if replay.store is None:
                raise DoptError(replay.error)
            return Scope(replay.store, self.config, self.folder, sessions.newest(replay.store, 1)[0].id)
        if target.kind == "session":
            return Scope(self.store, self.config, self.folder, target.name)
        if target.kind == "next":
            return NextSessionScope(self.store, self.config, self.folder)
        scope = follow(self.store, self.config, self.folder, self._last, stays=target.kind == "first")
        self._last = scope.name or self._last
        return scope

    def close(self) -> None:
        self._stop.set()
        self._rewatch.set()
        self.outside.close()
        self._writing.shutdown()
        self._reading.shutdown(cancel_futures=True)
        if self._watcher:
            self._watcher.join()
        self.store.close()
        self._writer.close()

    def _find_logs(self) -> float:
        """Gives the CPU time that it took, which grows with the number of logs."""
        started = time.thread_time()
        self.outside.logs(self.store)
        return time.thread_time() - started

    def _watch(self, loop: asyncio.AbstractEventLoop) -> None:
        self._stop.wait(GAP_S)  # the first paint comes before these imports
        from watchfiles import watch

        from dopt.core.report.index import index_path

        folder = home()
        indexes = (str(folder / "memory"), str(index_path()))  # a read writes there, and must not ask for another

        def tell() -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(lambda: self.want(now=False))

        while not self._stop.is_set():
            tell()
            started = False
            try:
                for changes in watch(
                    folder,
                    watch_filter=lambda _, path: not path.startswith(indexes),
                    debounce=SETTLE_MS,
                    step=SETTLE_MS,
                    stop_event=self._rewatch,
                    rust_timeout=1000,
                    yield_on_timeout=True,
                ):
                    # The first empty batch covers what was written before the watch began.
                    if changes or not started:
                        tell()
                    started = True
            except (OSError, RuntimeError):  # no folder, or no watches left: look every second
                self._stop.wait(1)
            self._rewatch.clear()
