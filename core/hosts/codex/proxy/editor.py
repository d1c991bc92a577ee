"""Stands between the event loop and the engine, so that no failure or delay of the engine's holds up a request."""

import asyncio
import math
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from dopt.core.base import error_log
from dopt.core.base.errors import DoptError
from dopt.core.base.home import home
from dopt.core.base.markers import MARKER
from dopt.core.billing.tokens import flat
from dopt.core.engine.engine import Engine
from dopt.core.hosts.codex.proxy.conversation import Conversation, LaunchOptions
from dopt.core.hosts.codex.proxy.draft import Draft
from dopt.core.hosts.codex.proxy.editing import edited
from dopt.core.hosts.codex.proxy.request import Json, Request, arguments_of
from dopt.core.hosts.codex.proxy.stream import StreamedResponse
from dopt.core.store.database import Store

T = TypeVar("T")
WAIT_S = 5.0


class Editor:
    def __init__(self, engine: Engine, terms: LaunchOptions, listed: Callable[[], bool]) -> None:
        self._engine, self._terms, self._listed = engine, terms, listed
        self._store = Store(engine.store.path)  # its own connection: a hung engine may hold the other
        self._thread = ThreadPoolExecutor(1)  # one, so that events keep their order
        self._busy_since = math.inf
        self._conversations: dict[str, Conversation] = {}

    async def edit(self, headers: Mapping[str, str], raw: bytes) -> tuple[bytes, Request | None]:
        """The body to send, and the request if its answer is to be followed."""
        try:
            request = Request(headers, raw)
        except ValueError:
            return raw, None
        try:
            conversation = await self._conversation(request)
            if request.kind != "turn" or not request.tools:  # such as a summary, which reads the same cache
                return edited(request, conversation.edits), request if request.kind == "compaction" else None
            draft, listed = Draft(request, conversation.edits, WAIT_S), self._listed()
            await self._run(lambda: conversation.prepare(draft, listed))
            edits, conversation.sent = draft.close(), request.keys[-1]
            return edited(request, edits), request
        except Exception as error:  # whatever it was, the host's own request is right
            _report(error)
            return raw, None

    async def stops(self, request: Request, call: Json) -> bool:
        """Without the engine's word, a call is stopped if it holds a note that this very history has."""
        if (conversation := self._conversations.get(request.thread)) is None:
            return False
        verdict = await self._run(lambda: conversation.stops(call))
        if verdict is None:
            shown = flat([edit.get("set") for edit in list(conversation.edits.values())])
            return any(note in shown for note in MARKER.findall(flat(arguments_of(call))))
        return verdict

    def answered(self, request: Request, answer: StreamedResponse) -> None:
        if (conversation := self._conversations.get(request.thread)) and not self._stuck:
            self._thread.submit(self._guarded, lambda: conversation.answered(request, answer))

    async def close(self) -> None:
        await self._run(self._store.close)
        self._thread.shutdown(wait=False)

    @property
    def _stuck(self) -> bool:
        return time.monotonic() - self._busy_since > WAIT_S

    async def _conversation(self, request: Request) -> Conversation:
        if self._store.replaced():  # and the originals with it, so no note may stand for them any longer
            self._store.close()
            self._conversations.clear()
        if request.thread not in self._conversations:
            conversation = Conversation(self._engine, self._store, self._terms, request.thread)
            await asyncio.wait_for(asyncio.to_thread(conversation.load, request), WAIT_S)
            self._conversations.setdefault(request.thread, conversation)
        return self._conversations[request.thread]

    async def _run(self, work: Callable[[], T]) -> T | None:
        """None if it fails or is late. While earlier work hangs, nothing more is waited for."""
        if self._stuck:
            return None
        try:
            async with asyncio.timeout(WAIT_S * 1.1):
                return await asyncio.wrap_future(self._thread.submit(self._guarded, work))
        except TimeoutError:
            _report(DoptError(f"dopt took more than {WAIT_S:g} s over a request of Codex's"))
            return None

    def _guarded(self, work: Callable[[], T]) -> T | None:
        self._busy_since = time.monotonic()
        try:
            return work()
        except Exception as error:
            _report(error)
            return None
        finally:
            self._busy_since = math.inf


def _report(error: Exception) -> None:
    if isinstance(error, DoptError):
        error_log.record(home(), str(error))
    else:
        error_log.record(home(), f"dopt's proxy failed: {type(error).__name__}", error)
