"""The HTTP API and the MCP server, through their commands."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

from mcp import Client, StdioServerParameters

from tests.benchmarks.row import Row, median_ms

DOPT = [sys.executable, "-m", "dopt.core"]
CALLS = 30


def _http(folder, env):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([*DOPT, "serve", "--port", "0"], env=env, cwd=folder, **pipes) as server:
        try:
            with closing(HTTPConnection(server.stdout.readline().strip().removeprefix("http://"))) as connection:
                headers = {"Authorization": f"Bearer {(Path(folder) / 'api-token').read_text()}"}

                def ask(method, path, body=None):
                    connection.request(method, path, body and json.dumps(body), headers)
                    response = connection.getresponse()
                    assert response.read() and response.status == 200

                command = median_ms(lambda: subprocess.run([*DOPT, "status"], env=env, capture_output=True), 3)
                state = median_ms(lambda: ask("POST", "/api", {"action": "state"}))
                yield Row("api: state", state, "ms", "dopt status", command)
                yield Row("api: stats", median_ms(lambda: ask("GET", "/stats")), "ms")
        finally:
            server.terminate()


async def _mcp(folder, env):
    started = time.perf_counter()
    async with Client(StdioServerParameters(command=DOPT[0], args=[*DOPT[1:], "mcp"], env=env, cwd=folder)) as client:
        await client.list_tools()
        ready = time.perf_counter() - started
        await client.call_tool("shell_run", {"command": "true"})
        started = time.perf_counter()
        for _ in range(CALLS):
            assert not (await client.call_tool("shell_run", {"command": "echo x"})).is_error
        call = (time.perf_counter() - started) / CALLS
    return Row("mcp: start to tool list", ready * 1000, "ms"), Row("mcp: shell_run of echo", call * 1000, "ms")


def run():
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"DOPT_HOME": folder}
        yield from _http(folder, env)
        yield from asyncio.run(_mcp(folder, env))
