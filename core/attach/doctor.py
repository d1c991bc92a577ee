"""The checks of `dopt doctor`. Each says what it found and, if that is bad, how to fix it."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from dopt.core.attach.installs import Install, find_install, is_our_python, is_outdated, using_home
from dopt.core.attach.launch import find_host
from dopt.core.attach.probe import probe_host
from dopt.core.attach.versions import why_too_old
from dopt.core.base import error_log
from dopt.core.base.errors import DoptError
from dopt.core.base.home import home
from dopt.core.config.file import config_path, load_config
from dopt.core.config.model import Config
from dopt.core.hosts.registry import hosts_with
from dopt.core.store import settings
from dopt.core.store.database import Store, StoreError, VersionError, store_path


@dataclass(frozen=True)
class Finding:
    topic: str
    state: Literal["ok", "notice", "failed"]
    text: str
    fix: str = ""


def check(hosts: Sequence[str] = ()) -> Iterator[Finding]:
    """A host that is named must be there; with none named, those that are there are checked."""
    config = load_config()
    yield from _config(config)
    yield _store()
    yield _shell(config)
    if failure := error_log.latest(home()):
        yield Finding("fault", "notice", str(failure))
    for name in hosts or hosts_with("launcher"):
        yield _host(name, wanted=bool(hosts))


def _config(config: Config) -> Iterator[Finding]:
    for problem in config.problems:
        yield Finding("config", "failed", problem, "Correct or delete that line; until then its default is used.")
    if not config.problems:
        yield Finding("config", "ok", f"{config_path()}{'' if config_path().exists() else ' is absent: defaults'}")


def _store() -> Finding:
    path = store_path()
    fix = (
        "Free disk space, make the folder writable, or stop what has it locked. If it is damaged, move it away "
        "with its -wal and -shm files: stored originals and totals then start anew."
    )
    try:
        with closing(Store(path)) as store:
            if (verdict := store.query("PRAGMA quick_check(1)")[0][0]) != "ok":
                return Finding("store", "failed", f"{path} is damaged: {verdict}", fix)
            for value in (True, None):
                settings.write(store, "doctor", "writable", value)
    except StoreError as error:
        return Finding("store", "failed", str(error), "" if isinstance(error, VersionError) else fix)
    if os.name == "posix" and path.stat().st_mode & 0o044 and home().stat().st_mode & 0o011:
        return Finding("store", "failed", f"other users can read {path}", f"Run `chmod 700 '{home()}'`.")
    return Finding("store", "ok", f"{path} is sound and writable")


def _shell(config: Config) -> Finding:
    name = config.shell_program
    if name is None and config.shell == "auto":
        return Finding("shell", "notice", "off, as pwsh is not on PATH", "Install PowerShell 7 to get dopt's shell.")
    if name is None:
        return Finding("shell", "ok", "off")
    if found := shutil.which(name):
        return Finding("shell", "ok", found)
    return Finding("shell", "failed", f"{name} is not on PATH", f'Install it, or set shell = "off" in {config_path()}.')


def _host(name: str, *, wanted: bool) -> Finding:
    try:
        install = find_install(name)
    except DoptError as error:
        return Finding(name, "failed", str(error))
    if install and is_outdated(name, install):
        text = "its install is out of date: dopt has been upgraded or moved since"
        return Finding(name, "failed", text, f"Run `dopt install {name}`.")
    try:
        executable = find_host(name)
    except DoptError as error:
        if install:
            return Finding(name, "notice", f"dopt is installed, but cannot be tried: `{name}` is not on PATH")
        return Finding(name, "failed", str(error)) if wanted else Finding(name, "notice", "not on PATH")
    if reason := why_too_old(name, executable):
        return Finding(name, "failed", reason, f"Update {executable}.")
    return _attachment(name, executable, install)


def _attachment(name: str, executable: str, install: Install | None) -> Finding:
    """With a temporary home, so that no session is left in the user's store."""
    with tempfile.TemporaryDirectory(prefix="dopt-", ignore_cleanup_errors=True) as folder, using_home(Path(folder)):
        try:
            probe_host(name, executable)
        except DoptError as error:
            failure = error_log.latest(home())
            first = f"Run `dopt install {name}` again. Then" if install else "First"
            fix = f"{first} see that `{name}` starts by itself with plugins on."
            return Finding(name, "failed", f"{error}; {failure.message}" if failure else str(error), fix)
    if install is None:
        return Finding(name, "ok", f"attaches under `dopt run {name}`")
    if install.python and not is_our_python(install.python):
        text = f"attaches by the install of another dopt, in {install.python}"
        return Finding(name, "notice", text, f"To use this one, run `dopt install {name}`.")
    return Finding(name, "ok", "attaches by its install")
