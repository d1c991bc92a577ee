"""The proxy's process: it serves on the launcher's socket, and lives as long as the launcher or the host."""

import asyncio
import os
import signal
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import psutil
from aiohttp import web

from dopt.core.hosts.codex.proxy.peer import PeerCheck
from dopt.core.hosts.codex.proxy.relay import Relay, refusal
from dopt.core.hosts.codex.proxy.settings import ProxySettings
from dopt.core.hosts.codex.proxy.upstream import Upstream

if TYPE_CHECKING:
    from dopt.core.engine.engine import Engine

HEARTBEAT_S = 0.5
TOOLS_PATH = "/mcp"


@asynccontextmanager
async def serving(
    listener: socket.socket, settings: ProxySettings, peers: PeerCheck, engine: "Engine | None"
) -> AsyncIterator[None]:
    upstream, folder = Upstream(settings.base_url, settings.accounts_url, settings.variables), Path(settings.folder)
    editor = tools = None
    if engine:
        from dopt.core.hosts.codex.proxy.conversation import LaunchOptions
        from dopt.core.hosts.codex.proxy.editor import Editor
        from dopt.core.hosts.codex.proxy.tools import ToolEndpoint

        tools = served = ToolEndpoint(engine, folder / "listed", settings.codex, shell=settings.shell)
        options = LaunchOptions(folder.name, settings.level, settings.shell, settings.compacts_at_tokens)
        editor = Editor(engine, options, lambda: served.listed)
    relay, prefix, own = Relay(upstream, editor), upstream.path_prefix, listener.getsockname()
    attached = folder / "attached"

    async def answer(asked: web.BaseRequest) -> web.StreamResponse:
        peer = asked.transport and asked.transport.get_extra_info("peername")
        if not (peer and peers.admits(peer, own)):
            response = refusal(403, "only the Codex that `dopt run` started may use this proxy")
            response.force_close()
            return response
        if not (settings.probe or attached.exists()):
            with suppress(OSError):  # the folder goes with the launcher
                attached.touch()
        if asked.path == TOOLS_PATH and tools:
            return await tools.answer(asked)
        if not asked.raw_path.startswith(f"{prefix}/"):
            return refusal(404, "no such path")
        if settings.probe:
            if asked.method == "POST" and tools and tools.listed:
                attached.touch()
            return refusal(400, "this run only checks that dopt is attached")
        return await relay.forward(asked, asked.raw_path.removeprefix(prefix))

    sizes = {"max_field_size": 1 << 20, "max_line_size": 1 << 20, "read_bufsize": 4 << 20}
    server = web.Server(answer, access_log=None, auto_decompress=False, handler_cancellation=True, **sizes)  # type: ignore[arg-type]
    runner = web.ServerRunner(server, shutdown_timeout=0.2)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        yield
    finally:
        await runner.cleanup()
        await relay.close()
        if editor:
            await editor.close()


async def serve(listener: socket.socket, settings: ProxySettings, engine: "Engine | None") -> None:
    """Each heartbeat on stdout shows the launcher that the event loop still turns."""
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(stop.set))
    if sys.platform != "win32":
        os.set_blocking(sys.stdout.fileno(), False)  # a suspended launcher reads nothing
    launcher, peers = psutil.Process(settings.launcher), PeerCheck(settings.launcher, Path(settings.folder) / "host")
    async with serving(listener, settings, peers, engine):
        while not stop.is_set() and (_is_alive(launcher) or _is_alive(peers.host)):
            with suppress(OSError):
                os.write(sys.stdout.fileno(), b".")
            with suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), HEARTBEAT_S)


def run(listener: socket.socket, settings: ProxySettings) -> None:
    with ExitStack() as stack:
        engine = None
        if not settings.relay_only:
            from dopt.core.engine.live import live_engine

            engine = stack.enter_context(live_engine(quiet=True))
        loop = asyncio.new_event_loop()  # asyncio.run would wait for a shell command that is still running
        loop.run_until_complete(serve(listener, settings, engine))


def _is_alive(process: psutil.Process | None) -> bool:
    with suppress(psutil.Error):
        return bool(process and process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False
