"""Serves our tools to the launched Codex, as a stateless MCP endpoint on the proxy's own port.

The tools must run in the engine that edits the history. The MCP SDK would triple that process's start-up time, for
three methods.
"""

import asyncio
import os
from pathlib import Path

import orjson
from aiohttp import web

from dopt.core.attach.shims import direct_argv
from dopt.core.engine.engine import Engine
from dopt.core.hosts.codex.proxy.editing import SERVER
from dopt.core.hosts.codex.proxy.request import Json
from dopt.core.protocol.own_tools import all_definitions
from dopt.core.servers.mcp.call_queue import CallQueue
from dopt.core.servers.mcp.listing import call_result, listed

_PROTOCOL = "2025-06-18"
_SANDBOX = "codex/sandbox-state-meta"  # as a capability, it makes Codex tell us its sandbox with each call


class ToolEndpoint:
    """Lists them all, as Codex does not list again within a turn. The edited request shows those of the tier."""

    def __init__(self, engine: Engine, record: Path, codex: str, *, shell: bool) -> None:
        self._calls, self._record, self._codex = CallQueue(engine), record, codex
        self._tools = all_definitions(engine.config.shell_program if shell else None)
        self._running: dict[tuple[str, object], asyncio.Event] = {}  # to cancel, by MCP session and request id
        self.listed = record.exists()  # the record outlasts a restart of the proxy

    async def answer(self, asked: web.BaseRequest) -> web.Response:
        if asked.method != "POST":
            return web.Response(status=405, headers={"Allow": "POST"})
        try:
            message = orjson.loads(await asked.content.read())
            method, params = message.get("method"), dict(message.get("params") or {})
        except (ValueError, TypeError, AttributeError):
            return web.Response(status=400)
        client = asked.headers.get("mcp-session-id", "")
        if method == "notifications/cancelled" and (call := self._running.get((client, params.get("requestId")))):
            call.set()
        if "id" not in message or method is None:
            return web.Response(status=202)
        reply: Json
        if method == "initialize":
            client = os.urandom(8).hex()
            capabilities: Json = {"tools": {}, "experimental": {_SANDBOX: {}}}
            server = {"name": SERVER, "version": "1"}
            reply = {"result": {"protocolVersion": _PROTOCOL, "capabilities": capabilities, "serverInfo": server}}
        elif method == "tools/list":
            self._record.touch()
            self.listed, reply = True, {"result": {"tools": list(map(listed, self._tools))}}
        elif method == "tools/call":
            reply = {"result": await self._call((client, message["id"]), params)}
        else:
            reply = {"result": {}} if method == "ping" else {"error": {"code": -32601, "message": "no such method"}}
        headers = {"Mcp-Session-Id": client} if client else {}
        return web.json_response({"jsonrpc": "2.0", "id": message["id"], **reply}, headers=headers)

    async def _call(self, name: tuple[str, object], params: Json) -> Json:
        meta = params.get("_meta") or {}
        # Not shortened here: the result comes back in the next request.
        fields = {"tool": params.get("name"), "arguments": params.get("arguments") or {}, "shorten": False}
        cancelled = self._running[name] = asyncio.Event()
        try:
            thread = str(meta.get("threadId", ""))
            return call_result(await self._calls.call(thread, fields | {"sandbox": self._sandbox(meta)}, cancelled))
        finally:
            self._running.pop(name, None)

    def _sandbox(self, meta: Json) -> list[str]:
        """The arguments that put a program in the sandbox of Codex's own commands."""
        state = meta.get("codex/sandbox-state") or meta.get(_SANDBOX)
        if not state or state.get("permissionProfile", {}).get("type") in ("disabled", "external"):
            return []
        program = meta.get("codex/sandbox-launcher", {}).get("codexExecutable", self._codex)
        return [*direct_argv([program]), "sandbox", "--sandbox-state-json", orjson.dumps(state).decode(), "--"]
