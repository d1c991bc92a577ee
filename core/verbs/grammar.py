"""Each verb's arguments and help. The command line and a line of text are parsed by these same commands."""

import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import click

from dopt.core.base.errors import DoptError
from dopt.core.config.modes import DEPTHS, GRADES, MODES
from dopt.core.protocol.tiers import TIERS
from dopt.core.verbs import catalogue as catalogue_verbs
from dopt.core.verbs import records, savings, signals, tiers
from dopt.core.verbs import stats as stats_verbs
from dopt.core.verbs import status as status_verbs
from dopt.core.verbs import statusline as statusline_verb
from dopt.core.verbs import trial as trial_verb
from dopt.core.verbs.scope import Answer, Scope

VERBS: dict[str, click.Command] = {}


def verb(run: Callable[..., Answer]) -> None:
    """Register a verb. Its command gives the answer, and whether JSON was asked for."""

    @click.pass_obj
    def callback(scope: Scope, /, session: str | None, as_json: bool, **given: Any) -> tuple[Answer, bool]:
        return run(replace(scope, name=session) if session else scope, **given), as_json

    command = click.command(context_settings={"ignore_unknown_options": run.__name__ == "level"})(run)  # level -1
    command.callback = callback
    command.params += [
        click.Option(["--session"], metavar="ID", help="A session's id or a prefix. Default: the newest running here."),
        click.Option(["--json", "as_json"], is_flag=True, help="Answer in JSON."),
    ]
    VERBS[run.__name__] = command


def optional_argument(name: str, *offered: str, metavar: str | None = None) -> Callable[[Any], Any]:
    """An optional argument that the verb checks, with words for the shell to complete."""
    return click.argument(
        name,
        required=False,
        metavar=metavar,
        shell_complete=lambda _context, _parameter, start: [each for each in offered if each.startswith(start)],
    )


@verb
def status(scope: Scope) -> Answer:
    """Show the tier, tools, shell and ledger, and any notices."""
    return status_verbs.status(scope)


@verb
@optional_argument("tier", *(tier.name for tier in TIERS))
def level(scope: Scope, tier: str | None) -> Answer:
    """Set the reasoning tier: 0-4, or off, light, standard, deep, multi-agent."""
    return tiers.level(scope, tier)


@verb
def levels(scope: Scope) -> Answer:
    """List what each tier adds, and what it costs."""
    return tiers.levels(scope)


@verb
@optional_argument("threshold", "off", metavar="[N|off]")
def rearm(scope: Scope, threshold: str | None) -> Answer:
    """Send the protocol again: now, or every N messages."""
    return tiers.rearm(scope, threshold)


@verb
@optional_argument("name", *MODES, *GRADES, "all")
@optional_argument("switch", "on", "off", metavar="[on|off]")
def modes(scope: Scope, name: str | None, switch: str | None) -> Answer:
    """List the savings, or turn a mode, a grade or all of them on or off."""
    return savings.modes(scope, name, switch)


@verb
@optional_argument("name", *DEPTHS, metavar=f"[{'|'.join(DEPTHS)}]")
def depth(scope: Scope, name: str | None) -> Answer:
    """Set how aggressively text is shortened."""
    return savings.depth(scope, name)


@verb
def age(scope: Scope) -> Answer:
    """Age old history at the next step."""
    return savings.age(scope)


@verb
@click.argument("action", required=False, type=click.Choice(["hide", "show"]))
@click.argument("names", nargs=-1)
@click.option("--yes", is_flag=True, help="Confirm hiding the unused tools, or a core tool.")
def catalogue(scope: Scope, action: str | None, names: tuple[str, ...], yes: bool) -> Answer:
    """List the host's tools with their cost, or hide some.

    `hide unused` hides those that were never called, but for core tools. `show all` brings every tool back.
    """
    return catalogue_verbs.catalogue(scope, action, names, yes=yes)


@verb
@click.option("--reset", is_flag=True, help="Clear the all-time figures.")
@click.option("--yes", is_flag=True, help="Confirm the reset.")
def stats(scope: Scope, reset: bool, yes: bool) -> Answer:
    """Show the bill and the savings, for the session and all time."""
    return stats_verbs.reset(scope, confirmed=yes) if reset else stats_verbs.stats(scope)


@verb
@click.option(
    "--by",
    type=click.Choice(["day", "week", "project", "model", "host"], case_sensitive=False),
    default="day",
    help="What a row is. Default: day.",
)
@click.option("--since", metavar="DATE", help="From this day on: 2026-03-01, today, or 7d for the last seven days.")
@click.option("--csv", "as_csv", is_flag=True, help="Answer in CSV.")
def report(scope: Scope, by: Any, since: str | None, as_csv: bool) -> Answer:
    """Show all spending, with dopt or without, from the hosts' logs."""
    from dopt.core.verbs.report import report  # it loads every host's log reader

    return report(scope, by, since, as_csv=as_csv)


@verb
def misses(scope: Scope) -> Answer:
    """List cache misses, each with its cause and cost."""
    return signals.misses(scope)


@verb
def limits(scope: Scope) -> Answer:
    """Show how much of your plan's limits is used."""
    return signals.limits(scope)


@verb
@click.option("--resume", is_flag=True, help="End the session's back-off now.")
def harm(scope: Scope, resume: bool) -> Answer:
    """Show signs that the agent lacked what dopt took out."""
    return signals.harm(scope, resume=resume)


@verb
def alerts(scope: Scope) -> Answer:
    """List alerts: the daily budget, plan limits and a back-off."""
    return signals.alerts(scope)


@verb
@click.argument("action", required=False, type=click.Choice(["on", "off", "reset"], case_sensitive=False))
@click.option(
    "--share", metavar="PERCENT", type=click.IntRange(10, 50), help="Of new sessions to hold out. Default: 50."
)
@click.option("--yes", is_flag=True, help="Confirm the reset.")
def trial(scope: Scope, action: str | None, share: int | None, yes: bool) -> Answer:
    """Run some sessions with savings off, and compare the real bills."""
    return trial_verb.trial(scope, action, share, yes=yes)


@verb
@click.option("--stdin", is_flag=True, help="Take the session from the JSON that a host gives its status line.")
def statusline(scope: Scope, stdin: bool) -> Answer:
    """Print one line for a prompt, tmux or a status bar."""
    if stdin and click.get_current_context().parent is None:  # here stdin may be the bridge
        raise DoptError("--stdin works only on the command line")
    return statusline_verb.statusline(scope, sys.stdin.buffer.read() if stdin else None)


@verb
@click.option("--limit", default=30, show_default=True, type=click.IntRange(1, 10**9), help="How many.")
def sessions(scope: Scope, limit: int) -> Answer:
    """List known sessions, newest first."""
    return status_verbs.sessions(scope, limit)


@verb
@click.argument("action", required=False, type=click.Choice(["show", "remove"]))
@click.argument("name", required=False)
def tools(scope: Scope, action: str | None, name: str | None) -> Answer:
    """List, show or remove custom tools."""
    return records.tools(scope, action, name)


@verb
@click.argument("action", type=click.Choice(["reset"]))
def shell(scope: Scope, action: str) -> Answer:
    """Reset the agent's persistent shell."""
    return records.reset_shell(scope)


@verb
@click.option("--export", is_flag=True, help="Print every entry as JSON lines.")
def ledger(scope: Scope, export: bool) -> Answer:
    """Audit the agent's claims."""
    return records.ledger(scope, as_jsonl=export)


@verb
@click.argument("query", nargs=-1)
@click.option("--forget", metavar="KEY", help="Remove a note.")
def memory(scope: Scope, query: tuple[str, ...], forget: str | None) -> Answer:
    """Show, search or forget this project's notes."""
    return records.memory(scope, " ".join(query), forget)


@verb
@click.argument("name", required=False, metavar="[ID]")
@click.option("--lines", metavar="A-B", help="Only these lines.")
@click.option("--grep", metavar="PATTERN", help="Only matching lines; with no ID, of the whole session.")
def recover(scope: Scope, name: str | None, lines: str | None, grep: str | None) -> Answer:
    """Print a stored result in full, such as r12; r12.in is its call's arguments."""
    return records.recover(scope, name, lines, grep)
