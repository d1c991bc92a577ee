"""Stands between the event loop and the engine, so that no failure or delay of the engine's holds up a request."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import TypeVar

from dopt.core.base import error_log
from dopt.core.base.errors import DoptError
from dopt.core.base.home import home
from dopt.core.base.markers import MARKER
from dopt.core.billing.tokens import flat
from dopt.core.engine import events
from dopt.core.engine.engine import Engine
from dopt.core.engine.replies import Fallback, ItemEdit, Reply, ToolList
from dopt.core.hosts.codex.proxy.conversation import Continuation, Conversation, LaunchOptions
from dopt.core.hosts.codex.proxy.editing import edited
from dopt.core.hosts.codex.proxy.limits import limits_in
from dopt.core.hosts.codex.proxy.polls import as_poll, with_wait
from dopt.core.hosts.codex.proxy.request import STOPPED, CodexRequest, Json, arguments_of
from dopt.core.hosts.codex.proxy.stream import StreamedResponse

T = TypeVar("T")

WAIT_S = 5.0


@dataclass(frozen=True)
class SentRequest:
    """A thread's last request and its edits, which are repeated if the engine does not answer for the next."""

    request: CodexRequest | None = None
    edits: dict[int, ItemEdit] = field(default_factory=dict)
    tool_list: ToolList = field(default_factory=ToolList)
    marks: list[int] = field(default_factory=list)
    is_stored: bool = False  # the engine has it in this very form


class Editor:
    def __init__(self, engine: Engine, options: LaunchOptions, listed: Callable[[], bool]) -> None:
        self._engine, self._options, self._listed = engine, options, listed
        self._thread = ThreadPoolExecutor(1)  # one, so that events keep their order
        self._busy_since = math.inf
        self._conversations: dict[str, Conversation] = {}
        self._sent: dict[str, SentRequest] = {}

    async def edit(self, headers: Mapping[str, str], raw: bytes) -> tuple[bytes, CodexRequest | None]:
        """The body to send, and the request if its answer is to be followed."""
        try:
            request = CodexRequest(headers, raw)
        except ValueError:
            return raw, None
        try:
            sent = await self._edits_for(request)
            if request.is_turn:
                self._sent[request.thread] = sent
            is_billed = request.is_turn or request.kind == "compaction"
            return edited(request, sent.edits, sent.tool_list, sent.marks), request if is_billed else None
        except Exception as error:  # whatever it was, the host's own request is right
            _report(error)
            return raw, None

    async def fallbacks(self, request: CodexRequest) -> AsyncIterator[tuple[Fallback, bytes]]:
        """Other forms of a request that the provider has refused, each with its body."""
        event = events.Refused(session=request.thread, id=request.id)
        for fallback in (await self._run(lambda: self._engine.handle(event)) or {}).get("fallbacks", ()):
            marks = self._sent.get(request.thread, SentRequest()).marks if fallback["has_marks"] else ()
            yield fallback, edited(request, _by_position(fallback["edits"]), fallback["tool_list"], marks)

    def accepted(self, request: CodexRequest, fallback: Fallback) -> None:
        self._sent[request.thread] = SentRequest(request, _by_position(fallback["edits"]), fallback["tool_list"])
        self._tell(events.Resent(session=request.thread, id=request.id, form=fallback["name"], was_refused=True))

    async def to_run(self, request: CodexRequest, call: Json) -> Json:
        """The model's call, as Codex is to get it."""
        if poll := as_poll(call):
            wait_s = await self._run(lambda: self._conversations[request.thread].longer_wait_s(request, poll))
            return with_wait(call, round(1000 * wait_s)) if wait_s else call
        return call | {"name": STOPPED + call["name"]} if await self._stops(request, call) else call

    async def _stops(self, request: CodexRequest, call: Json) -> bool:
        """Without the engine's word, a call is stopped if it holds a marker that this very history has."""
        verdict = await self._run(lambda: self._conversations[request.thread].stops(call))
        if verdict is None:
            shown = flat(list(self._sent.get(request.thread, SentRequest()).edits.values()))
            return any(marker in shown for marker in MARKER.findall(flat(arguments_of(call))))
        return verdict

    def answered(self, request: CodexRequest, response: StreamedResponse) -> None:
        if not self._stuck:
            self._thread.submit(self._guarded, lambda: self._conversations[request.thread].answered(request, response))

    def limits_reported(self, request: CodexRequest, headers: Mapping[str, str]) -> None:
        if not self._stuck and (windows := limits_in(headers)):
            self._tell(events.Limits(session=request.thread, windows=windows))

    async def close(self) -> None:
        await self._run(lambda: None)  # so that the last answer is counted
        self._thread.shutdown(wait=False)

    async def _edits_for(self, request: CodexRequest) -> SentRequest:
        thread, last = request.thread, self._sent.get(request.thread, SentRequest())
        conversation = self._conversations.setdefault(thread, Conversation(self._engine, self._options, thread))
        since, deadline, listed = _continuation(request, last), time.time() + WAIT_S, self._listed()
        was_stuck = self._stuck
        reply: Reply = await self._run(lambda: conversation.request(request, since, deadline, listed=listed)) or {}
        if "edits" not in reply:
            if request.is_turn and not was_stuck:  # the engine may yet store edits that this request does not have
                self._tell(events.Resent(session=thread, id=request.id))
            return replace(last, request=request, edits=_before(since.sent, last.edits), is_stored=False)
        edits = _before(0 if reply.get("resend") else since.base, last.edits) | _by_position(reply["edits"])
        marks = reply["mark_positions"]["after"] if "mark_positions" in reply else []
        return SentRequest(
            request, edits, reply.get("tool_list", last.tool_list), marks, is_stored="error" not in reply
        )

    def _tell(self, event: events.Event) -> None:
        self._thread.submit(self._guarded, lambda: self._engine.handle(event))

    @property
    def _stuck(self) -> bool:
        return time.monotonic() - self._busy_since > WAIT_S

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


def _continuation(request: CodexRequest, last: SentRequest) -> Continuation:
    if last.request is None:
        return Continuation()
    earlier = last.request
    pairs = enumerate(zip(request.items, earlier.items, strict=False))
    same = next((at for at, (new, old) in pairs if new != old), min(len(request.items), len(earlier.items)))
    # After a summary only a new turn's last message was typed: before it are older ones, and the summary itself.
    newest = len(request.items) - 1 if request.turn != earlier.turn else len(request.items)
    return Continuation(
        earlier.id, same if last.is_stored else 0, same, 0 if request.window == earlier.window else newest
    )


def _before(position: int, edits: dict[int, ItemEdit]) -> dict[int, ItemEdit]:
    return {at: edit for at, edit in edits.items() if at < position}


def _by_position(edits: dict[str, ItemEdit]) -> dict[int, ItemEdit]:
    return {int(at): edit for at, edit in edits.items()}


def _report(error: Exception) -> None:
    if isinstance(error, DoptError):
        error_log.record(home(), str(error))
    else:
        error_log.record(home(), f"dopt's proxy failed: {type(error).__name__}", error)
