"""The list of hosts. Code outside a host's folder reaches that host only through here.

A folder has a `profile.py`, and may have any of the modules in `Part`. They are imported when first needed, so that a
quick command does not load every host's launcher.
"""

import importlib
from functools import cache
from importlib.util import find_spec
from typing import Any, Literal

from dopt.core.hosts.profile import Profile

FOLDERS = (
    "claude",
    "codex",
    "copilot_cli",
    "dsh",
    "mini_swe_agent",
    "opencode",
    "pi",
)

Part = Literal["launcher", "installer", "organisation", "log_reader"]


@cache
def profiles() -> dict[str, Profile]:
    """By the host's name, which is its folder's with `-` for `_`."""
    found = (importlib.import_module(f"{__package__}.{folder}.profile").PROFILE for folder in FOLDERS)
    return {profile.name: profile for profile in found}


def profile_of(name: str) -> Profile:
    """A host that is not listed gets an empty profile."""
    return profiles().get(canonical_name(name)) or Profile(name=name, title=name)


def canonical_name(name: str) -> str:
    return next((profile.name for profile in profiles().values() if name in profile.aliases), name)


def hosts_with(part: Part) -> list[str]:
    return [name for name in profiles() if find_spec(_module_name(name, part))]


def load(name: str, part: Part) -> Any:
    """One of a host's modules. The caller gives it the type that `part` must have."""
    return importlib.import_module(_module_name(name, part))


def _module_name(name: str, part: Part) -> str:
    return f"{__package__}.{name.replace('-', '_')}.{part}"
