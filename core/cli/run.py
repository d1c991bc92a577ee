"""dopt run."""

import os
import signal
import sys
from contextlib import suppress

import click

from dopt.core.cli.host_choice import HostChoice


@click.command(context_settings={"allow_interspersed_args": False})
@click.option("--level", metavar="N", help="The reasoning tier to start at: 0 to 4, or its name.")
@click.argument("host", type=HostChoice())
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
def run(level: str | None, host: str, args: tuple[str, ...]) -> None:
    """Start an agent with dopt attached.

    Everything after the agent's name goes to the agent, whose config files stay as they are.
    """
    from dopt.core.attach.launch import launch
    from dopt.core.protocol.tiers import parse_level

    code = launch(host, args, None if level is None else parse_level(level))
    if code < 0:  # end as the host did, so that a calling shell sees the signal
        with suppress(OSError):
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    sys.exit(code)
