"""One of Codex's threads: the events that its requests and answers make. It all runs on the engine's thread."""

from dataclasses import dataclass
from pathlib import Path

from dopt.core.base.errors import DoptError
from dopt.core.engine import events
from dopt.core.engine.engine import Engine
from dopt.core.engine.replies import Reply
from dopt.core.hosts.codex.profile import FAST_TIERS
from dopt.core.hosts.codex.proxy.editing import NAMESPACE
from dopt.core.hosts.codex.proxy.items import items_from
from dopt.core.hosts.codex.proxy.polls import PollCall, last_empty_wait_ms
from dopt.core.hosts.codex.proxy.request import CALLS, CodexRequest, Json, arguments_of, tool_name
from dopt.core.hosts.codex.proxy.stream import StreamedResponse
from dopt.core.logs.entries import catalogue, text_of
from dopt.core.session.state import Abilities
from dopt.core.store import settings

_NO_TOOLS = "Codex has not loaded dopt's tools, so nothing lossy is done; start it again with `dopt run codex`"


@dataclass(frozen=True)
class LaunchOptions:
    """What holds for every thread of one launch."""

    run: str  # the same after the proxy is restarted
    level: int | None = None
    shell: bool = False
    compacts_at_tokens: int = 0


@dataclass(frozen=True)
class Continuation:
    """How a request stands to the one before it."""

    follows: str = ""
    base: int = 0
    sent: int = 0
    typed_from: int = 0


class Conversation:
    def __init__(self, engine: Engine, options: LaunchOptions, thread: str) -> None:
        self._engine, self._options, self._thread = engine, options, thread
        self._has_tools: bool | None = None  # whether Codex can call ours; None before `start`
        self._catalogued: list[Json] = []

    def request(self, request: CodexRequest, since: Continuation, deadline: float, *, listed: bool) -> Reply:
        """`listed`: Codex has fetched the list of our tools."""
        has_tools = listed and NAMESPACE.encode() in request.plain
        if has_tools != self._has_tools and (request.is_turn or self._has_tools is None):
            self._start(request, has_tools)

        def from_position(base: int) -> events.Request:
            return events.Request(
                session=self._thread,
                deadline=deadline,
                id=request.id,
                items=items_from(request.items, base, since.typed_from),
                follows=since.follows,
                base=base,
                sent=since.sent,
                model=request.model,
                side=not request.is_turn,
                summary=request.window,
                tools_at=request.catalogue_at,
            )

        reply = self._engine.handle(from_position(since.base))
        return self._engine.handle(from_position(0)) | {"resend": True} if reply.get("resend") else reply

    def answered(self, request: CodexRequest, response: StreamedResponse) -> None:
        if self._has_tools is None:
            return
        items = response.items if request.is_turn else []  # a summary is billed, but is not the agent's answer
        calls = [
            events.ToolCall(id=item["call_id"], name=tool_name(item), arguments=arguments_of(item))
            for item in items
            if item.get("type") in CALLS
        ]
        text = "\n".join(text_of(item["content"]) for item in items if item.get("role"))
        usage = events.ReportedUsage(**vars(response.usage)) if response.usage else None
        fast = request.body.get("service_tier") in FAST_TIERS
        if request.is_turn and request.tools != self._catalogued:
            self._catalogued = request.tools
            sizes = [events.ToolSize(name=name, chars=chars) for name, chars in catalogue(request.tools).chars.items()]
            self._engine.handle(events.Catalogue(session=self._thread, tools=sizes))
        self._engine.handle(
            events.Assistant(session=self._thread, text=text, calls=calls, model=request.model, usage=usage, fast=fast)
        )

    def stops(self, call: Json) -> bool:
        check = events.Check(session=self._thread, tool=tool_name(call), arguments=arguments_of(call))
        return "deny" in self._engine.handle(check)

    def longer_wait_s(self, request: CodexRequest, poll: PollCall) -> float | None:
        last_s = last_empty_wait_ms(request.items, poll.target) / 1000
        event = events.Poll(session=self._thread, asked_s=poll.wait_ms / 1000, last_empty_s=last_s)
        return self._engine.handle(event).get("wait_s") if last_s else None

    def _start(self, request: CodexRequest, has_tools: bool) -> None:
        options, store, scope = self._options, self._engine.store, settings.of_harness(self._thread)
        # The tier of `dopt run --level` is set once, so that a restart of the proxy does not undo a later choice.
        is_new_run = settings.read(store, scope).get("run") != options.run
        can = Abilities(
            recover=has_tools,
            shell=has_tools and options.shell,
            tools=has_tools,
            rewrite_notes=True,
            marks=not request.has_login,  # ChatGPT's backend refuses them
            hide_at_once=False,
            inject_at_start=False,
            declare_tools=has_tools,
        )
        start = events.Start(
            session=self._thread,
            host="codex",
            model=request.model,
            workspace=request.workspace or str(Path.cwd()),
            parent=request.parent,
            level=options.level if is_new_run and not request.parent else None,
            compacts_at_tokens=options.compacts_at_tokens,
            can=can,
        )
        if error := self._engine.handle(start).get("error"):
            raise DoptError(error)
        self._has_tools = has_tools
        settings.write(store, scope, "run", options.run)
        if not has_tools:
            self._engine.handle(events.Notice(session=self._thread, topic="tools", text=_NO_TOOLS))
