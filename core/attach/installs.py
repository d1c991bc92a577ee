"""Installs: which dopt each one starts, and keeping them up to date after an upgrade."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from dopt.core.base.errors import DoptError
from dopt.core.base.home import home
from dopt.core.hosts import registry


@dataclass(frozen=True)
class Install:
    """What an install has recorded."""

    python: Path | None  # None: it has been edited beyond reading
    home: Path | None  # None: not known


class Installer(Protocol):
    """A host's `installer` module."""

    def find(self) -> Install | None:
        """The host's install, whichever version of dopt made it."""

    def is_current(self) -> bool:
        """Whether `install` would change nothing."""

    def install(self) -> list[Path]:
        """Attach for good, in place of an earlier install. Gives the host's files that changed."""

    def uninstall(self) -> list[Path]:
        """Gives the host's files that changed."""


def installer_of(host: str) -> Installer:
    if host not in registry.hosts_with("installer"):
        raise DoptError(f"{host} has no install: {registry.profile_of(host).why_no_install}. Use `dopt run {host}`.")
    installer: Installer = registry.load(host, "installer")
    return installer


def find_install(host: str) -> Install | None:
    return installer_of(host).find() if host in registry.hosts_with("installer") else None


def install(host: str) -> list[Path]:
    found = installer_of(host).find()
    if found and found.home and found.home != home():
        uninstall(host)
    return installer_of(host).install()


def uninstall(host: str) -> list[Path]:
    """The record of how to undo an install is in the home that it was made with."""
    found = installer_of(host).find()
    with using_home(found.home if found else None):
        return installer_of(host).uninstall()


def is_outdated(host: str, found: Install) -> bool:
    """False for the install of another dopt on this machine, which keeps it up to date itself."""
    if found.python is None or (found.python.exists() and not is_our_python(found.python)):
        return False
    with using_home(found.home):
        return not installer_of(host).is_current()


def refresh_installs() -> list[str]:
    """Bring this home's installs up to date. Gives a line for the user on each that was outdated.

    An upgrade runs no code of dopt's, so this is done when a sidecar starts and, for an install that can no longer
    start one, by dopt's commands.
    """
    lines = []
    for host in registry.hosts_with("installer"):
        with suppress(DoptError):  # an unreadable config is for `dopt doctor` to report
            found = find_install(host)
            if found and found.home == home() and is_outdated(host, found):
                lines.append(_refresh(host))
    return lines


@contextmanager
def using_home(folder: Path | None) -> Iterator[None]:
    """Also for the processes that are started meanwhile. None: the present home."""
    if folder is None or folder == home():
        yield
        return
    before = os.environ.get("DOPT_HOME", "")
    os.environ["DOPT_HOME"] = str(folder)
    try:
        yield
    finally:
        os.environ["DOPT_HOME"] = before


def _refresh(host: str) -> str:
    try:
        installer_of(host).install()
    except DoptError as error:
        return f"its install in {host} is out of date: {error}. Fix that, then run `dopt install {host}`."
    return f"updated its install in {host}; restart the agent if it is running"


def is_our_python(python: Path) -> bool:
    """An environment has several names for its Python, and several environments link to one program."""
    ours = Path(sys.executable)
    return python.parent.resolve() == ours.parent.resolve() and python.resolve() == ours.resolve()
