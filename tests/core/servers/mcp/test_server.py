import asyncio
import os
import signal
import subprocess
import sys

import psutil
import pytest
from mcp import Client, StdioServerParameters, types

from dopt.core.config.model import Config
from dopt.core.engine.engine import Engine
from dopt.core.verbs.line import run_line
from dopt.core.verbs.scope import Scope
from tests.rig.rig import wait_until

ALL = ["recover", "shell_run", "shell_reset", "claim", "custom_tool", "analyst_brief"]
LOG = "for n in $(seq 700); do echo unit_$((n * 7919 % 1009)) built with $((n * 31 % 97)) flags; done"


def client(*args, **options):
    argv = ["-m", "dopt.core", "mcp", *args]
    return Client(StdioServerParameters(command=sys.executable, args=argv, env=dict(os.environ)), **options)


async def names(connected):
    return [tool.name for tool in (await connected.list_tools()).tools]


async def text(connected, tool, /, **arguments):
    result = await connected.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return "\n".join(block.text for block in result.content)


async def test_by_default_it_serves_every_tool_and_marks_those_that_run_commands(workspace):
    async with client() as connected:
        tools = (await connected.list_tools()).tools
        assert [tool.name for tool in tools] == ALL and "dopt protocol 1" in connected.instructions
        assert [tool.name for tool in tools if tool.annotations.destructive_hint] == ["shell_run", "custom_tool"]
        await text(connected, "shell_run", command="word=你好")
        assert f"你好 {workspace}" in await text(connected, "shell_run", command='echo "$word $PWD"')
        log = await text(connected, "shell_run", command=LOG)
        assert "recover r3" in log and log.count("built") < 350
        assert (await text(connected, "recover", id="r3")).count("built") == 700
        assert "c1" in await text(connected, "claim", action="add", text="It works", channel="guessed")
        assert "why" in await text(connected, "analyst_brief", question="why is the build slow?")
        schema = {"type": "object", "properties": {"who": {"type": "string"}}, "required": ["who"]}
        saved = {"name": "greet", "description": "Greets.", "parameters": schema, "command": "echo hi {{who}}"}
        await text(connected, "custom_tool", action="save", **saved)
        assert (await connected.list_tools()).tools[-1].annotations.destructive_hint
        assert "hi $(you)" in await text(connected, "greet", who="$(you)")
        for tool, arguments in (("recover", {"id": "r999"}), ("nonesuch", {}), ("shell_run", {"command": 5})):
            assert (await connected.call_tool(tool, arguments)).is_error

        slow = asyncio.create_task(connected.call_tool("shell_run", {"command": "touch on; sleep 99"}))
        await asyncio.to_thread(wait_until, (workspace / "on").exists)
        slow.cancel()
        assert "你好" in await asyncio.wait_for(text(connected, "shell_run", command="echo $word"), 30)


async def test_a_change_of_tier_is_announced_to_an_older_client(workspace, store):
    changed = asyncio.Event()

    async def heard(message):
        if isinstance(message, types.ToolListChangedNotification):
            changed.set()

    async with client("--level", "0", mode="legacy", message_handler=heard) as connected:
        assert await names(connected) == ["recover"] and not connected.instructions
        assert (await connected.call_tool("shell_run", {"command": "true"})).is_error
        run_line(Scope(store, Config(), str(workspace)), "level 2")
        await asyncio.wait_for(changed.wait(), 30)
        assert await names(connected) == ALL
        assert "dopt protocol 2" in await text(connected, "claim", action="audit")
        assert "dopt protocol" not in await text(connected, "claim", action="audit")


async def test_a_change_of_tier_reaches_a_subscriber_and_this_workspaces_originals_are_open(workspace, store):
    engine = Engine(store, Config())
    engine.handle({"event": "start", "session": "other", "host": "mcp", "workspace": str(workspace)})
    engine.handle({"event": "result", "session": "other", "call_id": "c", "text": "kept \ud800 text"})
    engine.close()
    async with asyncio.timeout(60), client() as connected, connected.listen(tools_list_changed=True) as changes:
        assert await text(connected, "recover", id="r1") == "kept ? text"
        run_line(Scope(store, Config(), str(workspace)), "level 0")
        await anext(aiter(changes))
        assert await names(connected) == ["recover"]


@pytest.mark.parametrize("end", ["input", signal.SIGTERM])
async def test_a_running_command_ends_with_the_server(workspace, end):
    async with client() as connected:
        call = asyncio.create_task(
            connected.call_tool("shell_run", {"command": "echo $$ > pid.new; mv pid.new pid; sleep 99"})
        )
        await asyncio.to_thread(wait_until, (workspace / "pid").exists)
        started = psutil.Process().children(recursive=True)
        if end != "input":
            next(each for each in started if "mcp" in each.cmdline()).send_signal(end)
        call.add_done_callback(lambda done: done.cancelled() or done.exception())
    shell = int((workspace / "pid").read_text())
    wait_until(lambda: not psutil.pid_exists(shell))


def test_a_wrong_tier_is_named():
    done = subprocess.run([sys.executable, "-m", "dopt.core", "mcp", "--level", "x"], capture_output=True, text=True)
    assert done.returncode == 1 and "'x'" in done.stderr and not done.stdout
