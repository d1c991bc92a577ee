"""OpenCode loads every file in its plugins folder. An install is one small file there."""

import os
from pathlib import Path

from dopt.core.attach.loader_file import LoaderFile


def config_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config").expanduser().absolute() / "opencode"


_LOADER = LoaderFile(
    "opencode",
    lambda: config_folder() / "plugins" / "dopt.js",
    "export const Dopt = host => import(plugin).then(dopt => dopt.Dopt(host, settings), () => ({}))",
)
find, is_current, install, uninstall = _LOADER.find, _LOADER.is_current, _LOADER.install, _LOADER.uninstall
