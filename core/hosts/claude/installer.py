"""Claude Code loads a mod from its skills folder by itself, so none of its settings is edited.

The copy of the adapter is that folder itself, since a mod cannot import from anywhere else.
"""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from dopt.core.attach import adapter_copy, edits
from dopt.core.attach.installs import Install
from dopt.core.base.errors import DoptError
from dopt.core.base.home import home
from dopt.core.hosts.claude.mod import MANIFEST, SETUP, mod_files

_CONSTANT = re.compile(r"^export const (\w+) = (.*)", re.MULTILINE)


def find() -> Install | None:
    constants = dict(_CONSTANT.findall(edits.read(_folder() / SETUP)))
    if "DOPT" not in constants:
        return None
    with suppress(ValueError, LookupError, TypeError):
        python = Path(json.loads(constants["DOPT"])[0])
        return Install(python, Path(json.loads(constants["HOME"])) if "HOME" in constants else _unrecorded_home())
    return Install(None, None)


def is_current() -> bool:
    return adapter_copy.is_current(_folder(), mod_files())


def install() -> list[Path]:
    folder, files = _folder(), mod_files()
    if folder.exists() and not find():
        raise DoptError(f"{folder} is not dopt's, so it was left as it is; move it away first")
    if is_current():
        return []
    # As an edit, so that the folders made for it are remembered.
    edits.apply(folder / MANIFEST, lambda _: files[MANIFEST].decode(), lambda _: "")
    adapter_copy.write(folder, files)
    return [folder]


def uninstall() -> list[Path]:
    if not find():
        return []
    folder = _folder()
    # With only the manifest left, undoing that edit also removes the folders that were made for it.
    with adapter_copy.reported("remove", folder):
        for each in [*folder.iterdir(), *(folder / MANIFEST.parent).glob("*")]:  # the host has added its own
            if each in (folder / MANIFEST, folder / MANIFEST.parent):
                continue
            if each.is_dir() and not each.is_symlink():
                adapter_copy.remove(each)
            else:
                each.unlink()
    edits.undo(folder / MANIFEST, lambda _: "")
    adapter_copy.remove(folder)
    return [folder]


def _unrecorded_home() -> Path | None:
    """Version 0.1 recorded none. A DOPT_HOME that knows nothing of the install may be set just for this command."""
    return home() if edits.has_receipt(_folder() / MANIFEST) or not os.environ.get("DOPT_HOME") else None


def _folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser() / "skills" / "dopt"
