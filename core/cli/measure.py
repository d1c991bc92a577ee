"""dopt measure: what dopt would have saved in recorded sessions."""

import json
import os
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dopt.core.base.display import counted, inert, percent
from dopt.core.base.errors import DoptError
from dopt.core.config.file import load_config
from dopt.core.config.model import Config
from dopt.core.config.modes import DEPTHS
from dopt.core.hosts.registry import canonical_name, hosts_with, profile_of

if TYPE_CHECKING:
    from dopt.core.logs.discover import LogSize
    from dopt.core.measure.survey import Survey, SurveyOptions

MISSED_TARGET = 2
MIN_BUDGET_CHARS = 200
_MAX_WARNINGS = 10
_READABLE = ", ".join(profile_of(host).title for host in hosts_with("log_reader"))


@click.command(epilog=f"Reads the logs of: {_READABLE}.")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@click.option("--json", "json_file", metavar="FILE", help="Also write every figure to FILE; - prints them instead.")
@click.option("--max-lines", type=click.IntRange(1), default=100, metavar="N", help="Limit the report. Default: 100.")
@click.option("--target", metavar="PERCENT", help="Exit with 2 if less of the whole bill is saved.")
@click.option("--depth", type=click.Choice(list(DEPTHS), case_sensitive=False), help="Default: the config's.")
@click.option(
    "--budget", "budgets", metavar="[TOOL=]CHARS", multiple=True, help="The size at which command output is cut."
)
@click.option("--model", "models", metavar="[HOST=]MODEL", multiple=True, help="Replay as if with this model.")
@click.option("--no-elide", is_flag=True, help="Do not cut long command output.")
@click.option("--no-ageing", "--no-aging", is_flag=True, help="Never age history.")
@click.option("--only", metavar="TOOL", multiple=True, help="Work on this tool alone. May be repeated.")
@click.option("--include-live", is_flag=True, help="Include sessions that are still running.")
@click.option("--compare-placement", is_flag=True, help="Compare with rewriting history once, late in a session.")
def measure(
    *,
    paths: tuple[Path, ...],
    json_file: str | None,
    max_lines: int,
    target: str | None,
    depth: str | None,
    budgets: tuple[str, ...],
    models: tuple[str, ...],
    no_elide: bool,
    no_ageing: bool,
    only: tuple[str, ...],
    include_live: bool,
    compare_placement: bool,
) -> None:
    """Show where past sessions' money went, and what dopt would have saved.

    Replays your agents' own logs through dopt's engine. A PATH is a log, a folder of them or a database;
    with none, each host's own folder is searched. Nothing is stored or sent.
    """
    from dopt.core.measure.figures import figures_of
    from dopt.core.measure.report import omissions
    from dopt.core.measure.survey import SurveyOptions

    target_percent = None if target is None else _percentage(target)
    config = _config_from_options(depth, budgets, off={"elide": no_elide, "ageing": no_ageing})
    tools = frozenset(name.lower() for names in only for name in names.replace(",", " ").split())
    options = SurveyOptions(
        config, tools, compare_placement, include_live or bool(paths), _attached_sessions(), _models(models, config)
    )
    files = _files(paths)
    if json_file not in (None, "-"):
        _check_output(Path(str(json_file)), files)
    found = _survey_with_progress(files, options)
    _warn(found.unreadable)
    report = figures_of(found, options)
    if not found.sessions:
        raise DoptError(" ".join(["no session to measure.", *omissions(report)]))
    if unseen := tools - {tool.lower() for _, tool in found.called}:
        raise DoptError(f"--only: no call to {min(unseen)!r} in these logs; there are: {', '.join(report['tools'])}")
    if json_file == "-":
        click.echo(json.dumps(report, indent=2))
    else:
        _print(report, max_lines)
        if json_file:
            _write(Path(json_file), report)
    if target_percent is not None and (net := report["headline"]["net_percent"] or 0) < target_percent:
        _warn([f"{net:g}% is below the target of {percent(target_percent)}"])
        sys.exit(MISSED_TARGET)


def _percentage(text: str) -> float:
    try:
        if -100 <= (value := float(text.strip().removesuffix("%"))) <= 100:
            return value
    except ValueError:
        pass
    raise DoptError(f"--target must be a percentage up to 100, such as 25, not {text!r}")


def _config_from_options(depth: Any, budgets: tuple[str, ...], off: dict[str, bool]) -> Config:
    config = load_config()
    _warn(list(config.problems))
    modes = config.modes | {mode: False for mode, wanted in off.items() if wanted}
    config = config.changed(depth=depth or config.depth, modes=modes)
    for given in budgets:
        tool, _, chars = (part.strip() for part in given.rpartition("="))
        if not (chars.isdecimal() and len(chars) < 12 and int(chars) >= MIN_BUDGET_CHARS):
            raise DoptError(f"--budget must be {MIN_BUDGET_CHARS} or more, as in 3000 or Bash=3000, not {given!r}")
        config = (
            config.changed(budgets=config.budgets | {tool: int(chars)}) if tool else config.changed(budget=int(chars))
        )
    return config


def _models(given: tuple[str, ...], config: Config) -> dict[str, str]:
    from dopt.core.billing.prices import prices_of

    models = {}
    for each in given:
        host, _, model = (part.strip() for part in each.rpartition("="))
        if host and (host := canonical_name(host.lower())) not in hosts_with("log_reader"):
            raise DoptError(f"--model: {host!r} is no host; there are: {', '.join(hosts_with('log_reader'))}")
        if prices_of(model, 0, config.prices).usd_per_token is None:
            raise DoptError(f"--model: no price is known for {model!r}; the config's [prices] can give one")
        models[host] = model
    return models


def _files(paths: tuple[Path, ...]) -> "dict[Path, LogSize]":
    from dopt.core.logs.discover import log_places, logs_at

    files: dict[Path, LogSize] = {}
    skipped: list[str] = []
    for path in (path.expanduser() for path in paths or log_places()):
        if paths and not os.path.exists(path):  # noqa: PTH110 - Path's own test raises in a folder that may not be read
            raise DoptError(f"{path}: no such file or folder")
        try:
            files |= logs_at(path, skipped)
        except DoptError as error:
            _warn([str(error)])
    _warn(skipped if paths else [])
    if not files:
        places = ", ".join(map(str, paths or log_places()))
        raise DoptError(f"no logs in {places}. Name a log or a folder of them: dopt measure PATH")
    return files


def _attached_sessions() -> frozenset[str]:
    from dopt.core.store.database import Store, StoreError, store_path

    if not os.path.exists(store_path()):  # noqa: PTH110
        return frozenset()
    try:
        with closing(Store(store_path())) as store:
            return frozenset(name for (name,) in store.query("SELECT id FROM sessions"))
    except StoreError as error:
        _warn([str(error)])
        return frozenset()


def _check_output(path: Path, logs: "dict[Path, LogSize]") -> None:
    """Checked before the replay. Only here does `--json` take a file, so a user may give it a log by mistake."""
    from dopt.core.logs.database import is_database
    from dopt.core.logs.log import is_log

    if path.is_file() and (path in logs or is_log(path) or is_database(path)):
        raise DoptError(f"--json names the file to write, and {path} is a log; use --json - to print")
    if path.is_dir() or not path.parent.is_dir():
        raise DoptError(f"--json names the file to write, and {path} cannot be one; use --json - to print")


def _survey_with_progress(files: "dict[Path, LogSize]", options: "SurveyOptions") -> "Survey":
    from rich import progress
    from rich.console import Console

    from dopt.core.measure.survey import survey

    console = Console(stderr=True)
    columns = (progress.BarColumn(), progress.DownloadColumn(), progress.TimeRemainingColumn())
    with progress.Progress(
        progress.SpinnerColumn(),
        f"Replaying {counted(len(files), 'log')}",
        *columns,
        console=console,
        transient=True,
        refresh_per_second=4,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task("", total=sum(size.bytes for size in files.values()))
        return survey(files, options, lambda size: bar.advance(task, size))


def _print(report: dict[str, Any], max_lines: int) -> None:
    from rich.console import Console

    from dopt.core.measure.report import render

    console = Console(soft_wrap=True)
    for line in render(report, max_lines, max(console.width, 40) if console.is_terminal else 120):
        console.print(line)


def _write(path: Path, report: dict[str, Any]) -> None:
    try:
        path.touch(mode=0o600)  # it holds the sessions' titles
        path.write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
    except OSError as error:
        raise DoptError(f"cannot write {path}: {error.strerror}") from error


def _warn(messages: list[str]) -> None:
    more = [f"and {len(messages) - _MAX_WARNINGS} more such files"] if len(messages) > _MAX_WARNINGS else []
    for message in messages[:_MAX_WARNINGS] + more:
        click.echo(f"dopt: {inert(message)}", err=True)
