"""`dopt-tui`."""

import gc
import os
import sys
import threading
from contextlib import nullcontext
from pathlib import Path

import click

from dopt.core.base.display import inert
from dopt.core.base.errors import DoptError
from dopt.core.hosts.registry import hosts_with

START_S = 2


def _collect_garbage_from_now_on() -> None:
    gc.collect()
    gc.freeze()
    gc.enable()


@click.command(
    epilog=f"HOST is one of: {', '.join(hosts_with('launcher'))}.",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="dopt-tui")
@click.option("--demo", is_flag=True, help="Play three sample agents. Your own data is not touched.")
@click.option("--session", metavar="ID", help="Stay on this session. Default: the newest.")
@click.option("--theme", metavar="NAME", help="dark, light, contrast, terminal, or one of your own.")
@click.option("--language", type=click.Choice(["en", "zh"], case_sensitive=False), help="Default: by locale.")
def main(demo: bool, session: str | None, theme: str | None, language: str | None) -> None:
    """Watch and control the agents that run with dopt: their bill, savings, context and reasoning tier.

    Start an agent in another terminal with `dopt run HOST`. Press ? for help.
    """
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        sys.exit("dopt-tui: this needs a terminal; in a script, use `dopt status` or `dopt stats --json`")
    if not os.environ.get("NO_COLOR"):  # an empty one means colour, but not to Textual
        os.environ.pop("NO_COLOR", None)
    from dopt.core.demo import playing

    try:
        here = Path.cwd()
    except FileNotFoundError:
        sys.exit("dopt-tui: the current folder has been deleted; change to another")
    with playing() if demo else nullcontext(here) as folder:
        gc.disable()  # the start makes many objects and little garbage
        from dopt.tui.app import DoptApp  # only now, so that the demo's player starts meanwhile

        starting = threading.Timer(START_S, _collect_garbage_from_now_on)
        starting.daemon = True
        starting.start()
        try:
            app = DoptApp(str(folder), demo=demo, session=None if demo else session, theme=theme, language=language)
        except DoptError as error:
            sys.exit(f"dopt-tui: {inert(str(error))}")
        app.run()
    sys.exit(app.return_code)
