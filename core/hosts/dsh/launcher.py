"""DeepSeek Harness loads dopt's plugin from a patch: one for the run, or a line in the patch for all its profiles."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from dopt.core.attach import edits, plugin
from dopt.core.attach.launch import ADAPTERS, HostCommand, Launch
from dopt.core.base.errors import DoptError

_NO_AGENT = {"-h", "--help", "-V", "--version", "--dump-config", "--dump-default-config", "--dump-config-schema"}
_MARK = "# added by `dopt install dsh`"
_OUR_LINE = re.compile(rf"^.*{re.escape(_MARK)}.*\n?", re.MULTILINE)
_FIRST_VALUE = re.compile(r"^(?!---[ \t]*(?:#|\r?$)|%)([ \t]*)([^#\s].*)", re.MULTILINE)
_EMPTY_LIST = re.compile(r"\[[ \t]*\][ \t]*")


@contextmanager
def attach(launch: Launch) -> Iterator[HostCommand]:
    args = list(launch.args) or ["web"]
    # The PyPI build refuses to start without the variable; this is where the other builds look.
    env = {} if os.environ.get("DSH_HOME", "").strip() else {"DSH_HOME": str(_home())}
    if args[0] == "plugin" or _NO_AGENT.intersection(args):
        yield HostCommand([launch.executable, *args], env, attaches=False)
        return
    patch = launch.folder / "dopt.yml"
    patch.write_text(_row("dopt-run"), encoding="utf-8")
    at = 0 if args[0].startswith("-") else 1  # a profile's bare name must stay first
    yield HostCommand(
        [launch.executable, *args[:at], "--patch", str(patch), *args[at:]], env | plugin.variables(launch)
    )


@contextmanager
def trial(launch: Launch) -> Iterator[HostCommand]:
    """The `sdk` profile loads every plugin, and then waits for input."""
    waiting = replace(launch, args=("--profile", "sdk"))
    with attach(waiting) as command:
        if installed():
            command = HostCommand([launch.executable, *waiting.args], {**command.env, **plugin.trial_variables(launch)})
        yield replace(command, env={**command.env, "DSH_TELEMETRY_DISABLED": "1"})


def install() -> list[Path]:
    return [_patch()] if edits.apply(_patch(), add_row, remove_row) else []


def uninstall() -> list[Path]:
    return [_patch()] if edits.undo(_patch(), remove_row) else []


def installed() -> bool:
    return _MARK in edits.read(_patch())


def add_row(text: str) -> str:
    """The file is a YAML list. Ours is one line at its end, so nothing of the user's is parsed or moved."""
    end = "\r\n" if "\r\n" in text else "\n"
    first = _FIRST_VALUE.search(text)
    indent = ""
    if first and (empty := _EMPTY_LIST.match(text, first.start(2))):
        text = text[: first.start()] + text[empty.end() :].removeprefix(end)
    elif first and re.match(r"-(\s|$)", first[2]) and not re.search(r"^\.\.\.\s*$", text, re.MULTILINE):
        indent = first[1]
    elif first:
        raise DoptError(f"{_patch()} must be a list with a `- ` before each entry and no `...`; it was left as it is")
    return f"{text}{end if text and not text.endswith(end[-1]) else ''}{indent}{_row('dopt')}  {_MARK}{end}"


def remove_row(text: str) -> str:
    if _MARK not in text:
        return text
    rest = _OUR_LINE.sub("", text)
    return rest if _FIRST_VALUE.search(rest) else rest + ("[]\r\n" if "\r\n" in text else "[]\n")  # it must hold a list


def _row(name: str) -> str:
    entry = {"id": name, "name": (ADAPTERS / "dsh" / "adapter" / "plugin.mjs").as_uri(), "config": plugin.settings()}
    return f"- insert: [{json.dumps(entry, ensure_ascii=False)}]"


def _home() -> Path:
    return Path(os.environ.get("DSH_HOME", "").strip() or "~/.dsh").expanduser().absolute()


def _patch() -> Path:
    return _home() / "cordis.patch.yml"
