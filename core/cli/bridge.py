"""dopt bridge."""

import signal
import sys

import click


@click.command()
def bridge() -> None:
    """Attach any harness: JSON events on stdin, one reply a line on stdout."""
    from dopt.core.attach.installs import refresh_installs
    from dopt.core.attach.old_adapter import OldAdapterGuard
    from dopt.core.engine.live import live_engine
    from dopt.core.servers.bridge import serve

    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    refresh_installs()
    with live_engine() as engine:
        serve(OldAdapterGuard(engine), sys.stdin.buffer, sys.stdout.buffer)
