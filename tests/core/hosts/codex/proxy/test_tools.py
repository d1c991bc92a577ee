import asyncio

from mcp import Client

from tests.core.hosts.codex.proxy.stage import LOG, exchange, opening

THREAD = {"threadId": "t1"}


async def test_the_sdks_client_can_list_and_call(stage):
    await stage.send([*opening(), *exchange("c1", LOG)])
    async with Client(f"{stage.origin}/mcp") as client:
        assert [tool.name for tool in (await client.list_tools()).tools] == ["recover", "claim", "analyst_brief"]
        assert (await client.call_tool("recover", {"id": "r1"}, meta=THREAD)).content[0].text == LOG
        assert (await client.call_tool("claim", {"action": "audit"}, meta=THREAD)).is_error  # at tier 0
        stage.dopt("level 1")
        refused = await client.call_tool("shell_run", {"command": "true"}, meta=THREAD)
        assert refused.is_error and "not allowed" in refused.content[0].text


async def test_a_cancelled_call_stops_its_command(stage, workspace):
    await stage.start(shell=True, level=1)
    await stage.send(opening(workspace))
    async with asyncio.timeout(30), Client(f"{stage.origin}/mcp") as client:
        slow = asyncio.create_task(client.call_tool("shell_run", {"command": "touch on; sleep 99"}, meta=THREAD))
        while not (workspace / "on").exists():
            await asyncio.sleep(0.02)
        slow.cancel()
        assert "next" in (await client.call_tool("shell_run", {"command": "echo next"}, meta=THREAD)).content[0].text
