"""DeepSeek Harness has one patch file for all its profiles. An install is one line in it."""

import json
import os
import re
from pathlib import Path

from dopt.core.attach import edits, plugin
from dopt.core.attach.installs import Install
from dopt.core.base.errors import DoptError

_MARK = "# added by `dopt install dsh`"
_OUR_LINE = re.compile(rf"^.*{re.escape(_MARK)}.*\n?", re.MULTILINE)
_FIRST_VALUE = re.compile(r"^(?!---[ \t]*(?:#|\r?$)|%)([ \t]*)([^#\s].*)", re.MULTILINE)
_EMPTY_LIST = re.compile(r"\[[ \t]*\][ \t]*")


def find() -> Install | None:
    line = _OUR_LINE.search(edits.read(_patch()))
    return plugin.recorded_in(line[0]) if line else None


def is_current() -> bool:
    return _installed_row() in edits.read(_patch()) and plugin.is_copy_current("dsh")


def install() -> list[Path]:
    return plugin.install("dsh", _patch(), _add_row, _remove_row)


def uninstall() -> list[Path]:
    return plugin.uninstall("dsh", _patch(), _remove_row)


def patch_row(name: str, url: str) -> str:
    entry = {"id": name, "name": url, "config": plugin.settings()}
    return f"- insert: [{json.dumps(entry, ensure_ascii=False)}]"


def dsh_home() -> Path:
    return Path(os.environ.get("DSH_HOME", "").strip() or "~/.dsh").expanduser().absolute()


def _add_row(text: str) -> str:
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
    if text and not text.endswith("\n"):
        text += end
    return f"{text}{indent}{_installed_row()}  {_MARK}{end}"


def _remove_row(text: str) -> str:
    if _MARK not in text:
        return text
    rest = _OUR_LINE.sub("", text)
    return rest if _FIRST_VALUE.search(rest) else rest + ("[]\r\n" if "\r\n" in text else "[]\n")  # it must hold a list


def _installed_row() -> str:
    return patch_row("dopt", plugin.installed_url("dsh"))


def _patch() -> Path:
    return dsh_home() / "cordis.patch.yml"
