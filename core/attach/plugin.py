"""For the hosts whose plugin uses core/hosts/link/client.mjs: what that is told, and the copy that an install loads."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from dopt.core.attach import adapter_copy, edits
from dopt.core.attach.installs import Install
from dopt.core.attach.launch import ADAPTERS, DOPT, Launch
from dopt.core.base.home import home, private_folder

_ENTRY = "plugin.mjs"
_SETTINGS_START = re.compile(r'\{\s*"argv"')


def settings() -> dict[str, object]:
    """Written into an install. A desktop app has neither the PATH nor the DOPT_HOME of the user's shell."""
    return {"argv": [*DOPT, "bridge"], "home": str(home())}


def variables(launch: Launch, restore: Mapping[str, str] | None = None) -> dict[str, str]:
    """For one run. `restore` holds the user's own values of the variables that the run changes."""
    run = {"level": launch.level, "attached": str(launch.attached), "restore": restore or {}}
    return {"DOPT_LAUNCH": json.dumps(settings() | run)}


def probe_variables(launch: Launch) -> dict[str, str]:
    """For a run that must find dopt through its install."""
    return {"DOPT_LAUNCH": json.dumps({"attached": str(launch.attached)})}


def packaged_path(host: str) -> Path:
    """The plugin for one run."""
    return ADAPTERS / host / "adapter" / _ENTRY


def packaged_url(host: str) -> str:
    return packaged_path(host).as_uri()


def installed_url(host: str) -> str:
    return (_copy_folder(host) / _ENTRY).as_uri()


def recorded_in(text: str) -> Install:
    """Reads back the `settings` that an install wrote into `text`."""
    with suppress(ValueError, LookupError, TypeError):
        if start := _SETTINGS_START.search(text):
            found = json.JSONDecoder().raw_decode(text, start.start())[0]
            return Install(Path(found["argv"][0]), Path(found["home"]))
    return Install(None, None)


def is_copy_current(host: str) -> bool:
    return adapter_copy.is_current(_copy_folder(host), adapter_copy.files_of(host))


def install(host: str, config: Path, add: edits.Change, remove: edits.Change) -> list[Path]:
    """Copy the adapter, and then point the host's config at it."""
    add(remove(edits.read(config)))  # a config that cannot be added to is refused before anything is written
    with adapter_copy.reported("write", _copy_folder(host)):
        private_folder(_copy_folder(host).parent)
    is_copied = adapter_copy.write(_copy_folder(host), adapter_copy.files_of(host))
    if edits.apply(config, add, remove):
        return [config]
    return [_copy_folder(host)] if is_copied else []


def uninstall(host: str, config: Path, remove: edits.Change) -> list[Path]:
    """The copy goes too, unless another config folder of the host may still point at it."""
    if not edits.undo(config, remove):
        return []
    if not any(installed_url(host) in text for text in edits.edited_texts()):
        adapter_copy.remove(_copy_folder(host))
    return [config]


def _copy_folder(host: str) -> Path:
    return home() / "adapters" / host
