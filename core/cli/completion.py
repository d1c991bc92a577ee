"""dopt completion."""

import click
from click.shell_completion import get_completion_class


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes dopt's commands in a shell.

    For bash, put `eval "$(dopt completion bash)"` in ~/.bashrc.
    """
    script = get_completion_class(shell)
    assert script is not None
    click.echo(script(context.find_root().command, {}, "dopt", "_DOPT_COMPLETE").source())
