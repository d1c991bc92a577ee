"""OpenCode loads every file in its plugins folder. An install is one small file there."""

import json
import os
from pathlib import Path

from dopt.core.attach import edits, plugin
from dopt.core.attach.installs import Install
from dopt.core.base.errors import DoptError

_MARK = "// Added by `dopt install opencode`."


def find() -> Install | None:
    text = edits.read(_loader())
    return plugin.recorded_in(text) if _MARK in text else None


def is_current() -> bool:
    return edits.read(_loader()) == _add("") and plugin.is_copy_current("opencode")


def install() -> list[Path]:
    return plugin.install("opencode", _loader(), _add, _remove)


def uninstall() -> list[Path]:
    return plugin.uninstall("opencode", _loader(), _remove)


def config_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config").expanduser().absolute() / "opencode"


def _add(text: str) -> str:
    if text:
        raise DoptError(f"{_loader()} is not dopt's, so it was left as it is; rename it first")
    return (
        f"{_MARK} If dopt is gone, it does nothing.\n"
        f"const settings = {json.dumps(plugin.settings())}\n"
        f"const plugin = {json.dumps(plugin.installed_url('opencode'))}\n"
        "export const Dopt = host => import(plugin).then(dopt => dopt.Dopt(host, settings), () => ({}))\n"
    )


def _remove(text: str) -> str:
    return "" if _MARK in text else text


def _loader() -> Path:
    return config_folder() / "plugins" / "dopt.js"
