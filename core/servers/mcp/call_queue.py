"""Runs an MCP client's calls on the engine, so that each can be cancelled by itself."""

import asyncio
from collections import defaultdict
from typing import Any

from dopt.core.engine import events
from dopt.core.engine.engine import Engine
from dopt.core.engine.replies import Reply

_RETRY_S = 0.05


class CallQueue:
    """The engine's `cancel` stops every call of a session, so it is given only one at a time."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._tasks: set[asyncio.Task[Reply]] = set()

    async def call(self, session: str, fields: dict[str, Any], cancelled: asyncio.Event | None = None) -> Reply:
        """Cancelling the caller's task does the same as setting `cancelled`."""
        cancelled = cancelled or asyncio.Event()
        task = asyncio.create_task(self._in_turn(session, fields, cancelled))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        try:
            return await asyncio.shield(task)
        finally:
            cancelled.set()

    async def _in_turn(self, session: str, fields: dict[str, Any], cancelled: asyncio.Event) -> Reply:
        async with self._locks[session]:
            if cancelled.is_set():
                return {"text": "Cancelled before it ran.", "is_error": True}
            event = {"event": "call", "session": session, **fields}
            running = asyncio.get_running_loop().run_in_executor(None, self._engine.handle, event)
            try:
                while not (await asyncio.wait([running], timeout=_RETRY_S))[0]:
                    if cancelled.is_set():  # repeated, because a cancel may arrive before the command has started
                        self._engine.handle(events.Cancel(session=session))
            finally:
                if not running.done():  # the server is stopping
                    self._engine.handle(events.Cancel(session=session))
            return running.result()
