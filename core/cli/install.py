"""dopt install and dopt uninstall."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dopt.core.base.errors import DoptError
from dopt.core.hosts.registry import hosts_with

if TYPE_CHECKING:
    from dopt.core.attach.lasting import Installable


@click.command()
@click.argument("host", type=click.Choice(hosts_with("launcher")))
def install(host: str) -> None:
    """Attach to an agent for good, also in its desktop, web and IDE front ends.

    The rest of the agent's config stays as it is. Run it again after moving dopt.
    """
    changed = _installable(host).install()
    if changed:
        click.echo(f"wrote {os.path.commonpath(changed)}")
        click.echo(f"dopt attaches to {host} from its next start. `dopt doctor {host}` checks it.")
    else:
        click.echo(f"dopt is installed in {host} already.")


@click.command()
@click.argument("host", type=click.Choice(hosts_with("launcher")))
def uninstall(host: str) -> None:
    """Undo `dopt install`. Stored sessions stay until `dopt purge`."""
    changed = _installable(host).uninstall()
    if changed:
        path = Path(os.path.commonpath(changed))
        click.echo(f"{'restored' if path.exists() else 'removed'} {path}")
    click.echo(f"{host} runs without dopt from its next start." if changed else f"dopt is not installed in {host}.")


def _installable(host: str) -> "Installable":
    from dopt.core.attach.lasting import installable

    if found := installable(host):
        return found
    raise DoptError(
        f"{host} has no install: it cannot start dopt's proxy by itself, and a config that pointed at a proxy that is "
        f"not running would stop it working. Use `dopt run {host}`."
    )
