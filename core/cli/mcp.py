"""dopt mcp."""

import os
import signal

import click


@click.command()
@click.option("--level", metavar="TIER", help="0 lists only recover. Default: the configured tier, but at least 1.")
def mcp(level: str | None) -> None:
    """Serve dopt's tools to any MCP client, on stdio."""
    import anyio

    from dopt.core.engine.live import live_engine
    from dopt.core.protocol.tiers import parse_level
    from dopt.core.servers.mcp.server import ToolServer

    tier = None if level is None else parse_level(level)
    with live_engine() as engine:

        def leave(number: int, _frame: object) -> None:
            engine.close()
            os._exit(128 + number)  # the thread that reads stdin cannot be stopped

        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, leave)
        anyio.run(ToolServer(engine, tier).serve)
