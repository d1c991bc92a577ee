"""dopt install and dopt uninstall."""

import shutil
from pathlib import Path

import click

from dopt.core.base.errors import DoptError
from dopt.core.cli.host_choice import HostChoice
from dopt.core.hosts import registry


@click.command()
@click.argument("host", type=HostChoice())
@click.option(
    "--organisation",
    "--organization",
    "folder",
    metavar="FOLDER",
    type=click.Path(file_okay=False, path_type=Path),
    help="For an administrator: write dopt to FOLDER for all users, and print the managed settings that load it.",
)
def install(host: str, folder: Path | None) -> None:
    """Attach to an agent for good, also in its desktop, web and IDE front ends.

    The rest of the agent's config stays as it is. The install is kept up to date when you upgrade dopt.
    """
    from dopt.core.attach import installs
    from dopt.core.attach.versions import why_too_old

    if folder:
        if host not in registry.hosts_with("organisation"):
            raise DoptError(f"{host} needs no install for an organisation; each user runs `dopt run {host}`")
        settings = registry.load(host, "organisation").write_for_organisation(folder)
        click.echo(f"dopt: wrote {folder}. Add this to the managed settings of {host}:", err=True)
        click.echo(settings)
        return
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
