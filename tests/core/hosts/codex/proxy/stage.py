"""The proxy in this process, between a stand-in for Codex and a scripted upstream, both on loopback."""

import json
import os
import socket
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import aiohttp
from aiohttp import web

from dopt.core.config.file import load_config
from dopt.core.engine.engine import Engine
from dopt.core.hosts.codex.proxy.peer import PeerCheck
from dopt.core.hosts.codex.proxy.server import serving
from dopt.core.hosts.codex.proxy.settings import ProxySettings
from dopt.core.hosts.codex.proxy.upstream import Upstream
from dopt.core.store.database import Store, store_path
from dopt.core.verbs.line import run_line
from dopt.core.verbs.scope import Scope

HOST_TOOLS = [{"type": "function", "name": name, "parameters": {}} for name in ("exec_command", "view_image")]
LOG = "\n".join(f"compiling unit_{n * 7919 % 1009}.c with flags set {n * 31 % 97}" for n in range(700))


def message(role, text, name=None):
    item = {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}
    return item | ({"id": name} if name else {})


def exchange(name, output, command="make"):
    arguments = json.dumps({"cmd": command})
    return [
        {"type": "function_call", "id": f"fc_{name}", "call_id": name, "name": "exec_command", "arguments": arguments},
        {"type": "function_call_output", "id": f"fco_{name}", "call_id": name, "output": output},
    ]


def opening(workspace=None):
    place = [message("user", f"<environment_context><cwd>{workspace}</cwd></environment_context>")] if workspace else []
    return [message("developer", "Deferred: mcp__dopt"), *place, message("user", "Build it.", "msg_1")]


def events(*items, usage=None):
    usage = usage or {"input_tokens": 1000, "input_tokens_details": {"cached_tokens": 600}, "output_tokens": 20}
    each = [{"type": "response.output_item.done", "item": item} for item in items]
    each.append({"type": "response.completed", "response": {"usage": usage}})
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in each).encode()


def body_of(items, **more):
    """With spaces, which the proxy would not write."""
    return json.dumps({"model": "gpt-5.5", "stream": True, "tools": HOST_TOOLS, "input": items} | more).encode()


class Stage:
    def __init__(self, folder):
        self.folder, self.received, self.stack = folder, [], AsyncExitStack()
        self.store = Store(store_path())
        folder.mkdir(exist_ok=True)
        (folder / "listed").touch()
        (folder / "host").write_text(str(os.getpid()))

    async def answer(self, request):
        """Tests put their own in its place."""
        return web.Response(body=events(), content_type="text/event-stream")

    async def start(self, **settings):
        """Again: a new proxy and engine on the same store."""
        await self.stack.aclose()
        self.engine = Engine(Store(store_path()), load_config())
        self.stack.callback(self.engine.store.close)
        self.stack.callback(self.engine.close)
        listener = self.stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        settings = ProxySettings(
            os.getpid(), str(self.folder), "codex", **{"base_url": f"{self.upstream}/v1"} | settings
        )
        self.peers = PeerCheck(os.getpid(), self.folder / "host")
        await self.stack.enter_async_context(serving(listener, settings, self.peers, self.engine))
        self.origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.url = self.origin + Upstream(settings.base_url).path_prefix

    def post(self, raw, thread="t1", window=0, about=None, **headers):
        about = json.dumps({"request_kind": "turn", "turn_id": "1"} | (about or {}))
        sent = {"thread-id": thread, "x-codex-window-id": f"{thread}:{window}", "x-codex-turn-metadata": about}
        sent |= {name.replace("_", "-"): value for name, value in headers.items()}
        return self.client.post(f"{self.url}/responses", data=raw, headers=sent)

    async def send(self, items, **how):
        """Gives the body that the upstream got."""
        async with self.post(body_of(items), **how) as response:
            assert response.status == 200
            self.streamed = await response.read()
        return json.loads(self.received[-1].raw)

    def dopt(self, line):
        answer = run_line(Scope(self.store, load_config(), str(Path.cwd())), line)
        assert not answer.is_error, answer.text
        return answer.data


@asynccontextmanager
async def staged(folder):
    stage = Stage(folder)

    async def upstream(request):
        request.raw = await request.content.read()
        stage.received.append(request)
        return await stage.answer(request)

    runner = web.ServerRunner(
        web.Server(upstream, auto_decompress=False, handler_cancellation=True), shutdown_timeout=0.1
    )
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    stage.upstream = f"http://127.0.0.1:{runner.addresses[0][1]}"
    try:
        async with aiohttp.ClientSession(auto_decompress=False) as stage.client, stage.stack:
            await stage.start()
            yield stage
    finally:
        await runner.cleanup()
        stage.store.close()
