"""The entry point. A subcommand's module is imported only when it runs, so that each starts quickly."""

import importlib
import io
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dopt.core.base.errors import DoptError
from dopt.core.hosts.registry import hosts_with

if TYPE_CHECKING:
    from dopt.core.verbs.scope import Answer

# Each command's name, and the module of dopt.core.cli that defines it.
_ATTACHING = {"run": "run", "install": "install", "uninstall": "install", "doctor": "doctor"}
_DATA = {"measure": "measure", "purge": "purge"}
_SERVING = {"bridge": "bridge", "mcp": "mcp", "serve": "serve", "completion": "completion"}
_PROGRAMS = _ATTACHING | _DATA | _SERVING


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in self._sections().values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _PROGRAMS:
            command: click.Command = getattr(importlib.import_module(f"dopt.core.cli.{_PROGRAMS[cmd_name]}"), cmd_name)
            return command
        from dopt.core.verbs.grammar import VERBS

        return VERBS.get(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in self._sections().items():
            commands = {name: command for name in names if (command := self.get_command(ctx, name))}
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(10), each.get_short_help_str(76)) for name, each in commands.items()])

    def _sections(self) -> dict[str, list[str]]:
        from dopt.core.verbs.grammar import VERBS

        return {
            "Attach": list(_ATTACHING),
            "Inspect and control (also as /dopt inside the agent)": list(VERBS),
            "Data": list(_DATA),
            "For other programs": list(_SERVING),
        }


@click.group(
    cls=_Commands,
    epilog=f"HOST is one of: {', '.join(hosts_with('launcher'))}.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="dopt-tui")
@click.option("--session", metavar="ID", help="A session's id or a prefix. Default: the newest running here.")
@click.pass_context
def dopt(context: click.Context, session: str | None) -> None:
    """Cut a coding agent's bill without losing anything.

    Start with `dopt run HOST`, and `dopt-tui` in a second terminal. `dopt measure`
    shows what dopt would have saved in your past sessions.
    """
    # The status line is run all the time, by programs that show no stderr.
    if context.invoked_subcommand == "run" or context.invoked_subcommand not in (*_PROGRAMS, "statusline"):
        from dopt.core.attach.installs import refresh_installs

        for line in refresh_installs():
            click.echo(f"dopt: {line}", err=True)
    if context.invoked_subcommand in ("run", "install", "bridge", "mcp", "serve"):
        from dopt.core.store.database import require_sqlite

        require_sqlite()  # else the agent would start, and nothing would work
    if context.invoked_subcommand not in _PROGRAMS:
        from dopt.core.config.file import load_config
        from dopt.core.store.database import Store, store_path
        from dopt.core.verbs.scope import Scope

        context.obj = Scope(Store(store_path()), load_config(), _folder(), session)
        context.call_on_close(context.obj.store.close)
        for problem in () if context.invoked_subcommand in ("status", "statusline") else context.obj.config.problems:
            click.echo(f"dopt: {problem}", err=True)


def _folder() -> str:
    """A shell goes on running its prompt in a folder that has been deleted."""
    try:
        return str(Path.cwd())
    except FileNotFoundError:
        return os.environ.get("PWD", "")


@dopt.result_callback()
def _print(outcome: "tuple[Answer, bool] | None", session: str | None) -> None:
    if not isinstance(outcome, tuple):
        return
    import json

    from dopt.core.base.display import inert

    answer, as_json = outcome
    for warning in answer.warnings:
        click.echo(f"dopt: {inert(warning)}", err=True)
    if as_json:
        click.echo(json.dumps(answer.data, indent=2))
    elif answer.exact and not sys.stdout.isatty():
        sys.stdout.buffer.write(answer.text.encode(errors="surrogatepass"))
    else:
        click.echo(inert(answer.text))


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        dopt(prog_name="dopt")
    except DoptError as error:
        from dopt.core.base.display import inert

        sys.exit(f"dopt: {inert(str(error))}")
