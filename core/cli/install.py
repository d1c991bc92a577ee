"""dopt install and dopt uninstall."""

import shutil

import click

from dopt.core.cli.host_choice import HostChoice


@click.command()
@click.argument("host", type=HostChoice())
def install(host: str) -> None:
    """Attach to an agent for good, also in its desktop, web and IDE front ends.

    The rest of the agent's config stays as it is. The install is kept up to date when you upgrade dopt.
    """
    from dopt.core.attach import installs
    from dopt.core.attach.versions import why_too_old

    changed = installs.install(host)
    for path in changed:
        click.echo(f"wrote {path}")
    if (executable := shutil.which(host)) and (reason := why_too_old(host, executable)):
        click.echo(f"dopt: {reason}. The install works once you have updated it.", err=True)
    elif changed:
        click.echo(f"dopt attaches to {host} from its next start. `dopt doctor {host}` checks it.")
    else:
        click.echo(f"dopt is installed in {host} already.")


@click.command()
@click.argument("host", type=HostChoice())
def uninstall(host: str) -> None:
    """Undo `dopt install`. Stored sessions stay until `dopt purge`."""
    from dopt.core.attach import installs

    changed = installs.uninstall(host)
    for path in changed:
        click.echo(f"{'restored' if path.exists() else 'removed'} {path}")
    click.echo(f"{host} runs without dopt from its next start." if changed else f"dopt is not installed in {host}.")
