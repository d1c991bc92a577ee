"""`dopt mcp`: one engine session for one client, on stdio."""

import os
from importlib.metadata import version
from pathlib import Path
from typing import Any

import anyio
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

from dopt.core.base.errors import DoptError
from dopt.core.engine import events
from dopt.core.engine.engine import Engine
from dopt.core.engine.replies import Reply
from dopt.core.protocol.own_tools import ToolDefinition
from dopt.core.servers.mcp.call_queue import CallQueue
from dopt.core.servers.mcp.listing import call_result, listed
from dopt.core.session.choices import choices_of
from dopt.core.session.state import Abilities
from dopt.core.store import settings

POLL_S = 1.0
# A server cannot see the client's history, so it could not know that text is still there, nor change it.
_ABILITIES = Abilities(add_tools=True, age=False, dedupe=False, one_conversation=False)


class ToolServer:
    def __init__(self, engine: Engine, level: int | None) -> None:
        """With no `level` it is the one in force here, but at least 1: whoever adds this server wants its tools."""
        self._engine, self._session = engine, f"mcp-{os.urandom(6).hex()}"
        self._calls = CallQueue(engine)
        self._bus = InMemorySubscriptionBus()
        self._client: ServerSession | None = None
        self._lock = anyio.Lock()
        self._protocol = ""  # not yet sent
        self._tools: list[ToolDefinition] = []
        chosen = choices_of(engine.store, engine.config, [settings.of_next(str(Path.cwd().resolve()))]).level
        self._level = max(chosen, 1) if level is None else level

    async def serve(self) -> None:
        reply = self._engine.handle(
            events.Start(
                session=self._session, host="mcp", workspace=str(Path.cwd()), level=self._level, can=_ABILITIES
            )
        )
        if "error" in reply:
            raise DoptError(reply["error"])
        self._tools = reply["tools"]
        server: Server[Any] = Server(
            "dopt",
            version=version("dopt-tui"),
            instructions=reply.get("inject"),
            on_list_tools=self._list,
            on_call_tool=self._call,
            on_subscriptions_listen=ListenHandler(self._bus),
        )
        async with stdio_server() as (reading, writing), anyio.create_task_group() as tasks:
            tasks.start_soon(self._watch)
            options = server.create_initialization_options(NotificationOptions(tools_changed=True))
            await server.run(reading, writing, options)
            tasks.cancel_scope.cancel()

    async def _list(self, context: ServerRequestContext[Any], _params: object) -> types.ListToolsResult:
        self._client = context.session
        await self._step()
        return types.ListToolsResult(tools=[types.Tool.model_validate(listed(tool)) for tool in self._tools])

    async def _call(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        self._client = context.session
        await self._step()
        reply = await self._calls.call(self._session, {"tool": params.name, "arguments": params.arguments or {}})
        await self._update_tools(reply)
        result = call_result(reply)
        if self._protocol:  # a server's instructions are read only once
            result["content"].append({"type": "text", "text": self._protocol})
            self._protocol = ""
        return types.CallToolResult.model_validate(result)

    async def _watch(self) -> None:
        """The tier may be changed from outside at any time."""
        seen = self._choices()
        while True:
            await anyio.sleep(POLL_S)
            if (now := await anyio.to_thread.run_sync(self._choices)) != seen:
                seen = now
                await self._step()

    def _choices(self) -> object:
        try:
            return choices_of(self._engine.store, self._engine.config, [settings.of_session(self._session)])
        except DoptError:
            return None

    async def _step(self) -> None:
        async with self._lock:
            reply = await anyio.to_thread.run_sync(self._engine.handle, events.Step(session=self._session))
            self._protocol = reply.get("inject", self._protocol)
            await self._update_tools(reply)

    async def _update_tools(self, reply: Reply) -> None:
        if "tools" in reply:
            self._tools = reply["tools"]
            await self._bus.publish(ToolsListChanged())  # for clients that subscribe
            if self._client:
                await self._client.send_tool_list_changed()
