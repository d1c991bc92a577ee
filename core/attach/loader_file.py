"""An install for a host that loads every script in a folder: one small file there, which loads dopt's plugin."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from dopt.core.attach import edits, plugin
from dopt.core.attach.installs import Install
from dopt.core.base.errors import DoptError


@dataclass(frozen=True)
class LoaderFile:
    """Its methods are those of an `Installer`."""

    host: str
    path: Callable[[], Path]
    export: str  # the script's last line, which may use `plugin` (a URL) and `settings`

    def find(self) -> Install | None:
        text = edits.read(self.path())
        return plugin.recorded_in(text) if self._mark in text else None

    def is_current(self) -> bool:
        return edits.read(self.path()) == self._add("") and plugin.is_copy_current(self.host)

    def install(self) -> list[Path]:
        return plugin.install(self.host, self.path(), self._add, self._remove)

    def uninstall(self) -> list[Path]:
        return plugin.uninstall(self.host, self.path(), self._remove)

    @property
    def _mark(self) -> str:
        return f"// Added by `dopt install {self.host}`."

    def _add(self, text: str) -> str:
        if text:
            raise DoptError(f"{self.path()} is not dopt's, so it was left as it is; rename it first")
        return (
            f"{self._mark} If dopt is gone, it does nothing.\n"
            f"const settings = {json.dumps(plugin.settings())}\n"
            f"const plugin = {json.dumps(plugin.installed_url(self.host))}\n"
            f"{self.export}\n"
        )

    def _remove(self, text: str) -> str:
        return "" if self._mark in text else text
