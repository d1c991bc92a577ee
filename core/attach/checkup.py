"""The checks of `dopt doctor`. Each says what it found and, if that is bad, how to mend it."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Literal

from dopt.core.attach.lasting import installable
from dopt.core.attach.launch import find_host
from dopt.core.attach.trial import try_host
from dopt.core.base import error_log
from dopt.core.base.errors import DoptError
from dopt.core.base.home import home
from dopt.core.config.file import config_path, load_config
from dopt.core.config.model import Config
from dopt.core.hosts.registry import hosts_with
from dopt.core.store import settings
from dopt.core.store.database import NewerStoreError, Store, StoreError, store_path


@dataclass(frozen=True)
class Finding:
    topic: str
    state: Literal["ok", "note", "failed"]
    text: str
    mend: str = ""


def check(hosts: Sequence[str] = ()) -> Iterator[Finding]:
    """A host that is named must be there; with none named, those that are there are checked."""
    config = load_config()
    yield from _config(config)
    yield _store()
    yield _shell(config)
    if failure := error_log.latest(home()):
        yield Finding("fault", "note", str(failure))
    for name in hosts or hosts_with("launcher"):
        with _throw_away_home():
            finding = _host(name, wanted=bool(hosts))
        yield finding


def _config(config: Config) -> Iterator[Finding]:
    for problem in config.problems:
        yield Finding("config", "failed", problem, "Correct or delete that line; until then its default is used.")
    if not config.problems:
        yield Finding("config", "ok", f"{config_path()}{'' if config_path().exists() else ' is absent: defaults'}")


def _store() -> Finding:
    path = store_path()
    mend = (
        "Free disk space, make the folder writable, or stop what has it locked. If it is damaged, move it away "
        "with its -wal and -shm files: stored originals and totals then start anew."
    )
    try:
        with closing(Store(path)) as store:
            if (verdict := store.query("PRAGMA quick_check(1)")[0][0]) != "ok":
                return Finding("store", "failed", f"{path} is damaged: {verdict}", mend)
            for value in (True, None):
                settings.write(store, "doctor", "writable", value)
    except StoreError as error:
        return Finding("store", "failed", str(error), "" if isinstance(error, NewerStoreError) else mend)
    if os.name == "posix" and path.stat().st_mode & 0o044 and home().stat().st_mode & 0o011:
        return Finding("store", "failed", f"other users can read {path}", f"Run `chmod 700 '{home()}'`.")
    return Finding("store", "ok", f"{path} is sound and writable")


def _shell(config: Config) -> Finding:
    if (name := config.shell_program) is None:
        return Finding("shell", "ok", "off")
    if found := shutil.which(name):
        return Finding("shell", "ok", found)
    return Finding("shell", "failed", f"{name} is not on PATH", f'Install it, or set shell = "off" in {config_path()}.')


def _host(name: str, *, wanted: bool) -> Finding:
    try:
        installed = bool((host := installable(name)) and host.installed())
    except DoptError as error:
        return Finding(name, "failed", str(error))
    try:
        executable = find_host(name)
    except DoptError as error:
        if installed:
            return Finding(name, "note", f"dopt is installed, but cannot be tried: `{name}` is not on PATH")
        return Finding(name, "failed", str(error)) if wanted else Finding(name, "note", "not on PATH")
    try:
        try_host(name, executable)
    except DoptError as error:
        why = (failure := error_log.latest(home())) and failure.message
        first = f"Run `dopt install {name}` again, in case dopt or its Python has moved. Then" if installed else "First"
        mend = f"{first} see that `{name}` starts by itself with plugins on, in a version that docs/hosts.md lists."
        return Finding(name, "failed", f"{error}; {why}" if why else str(error), mend)
    return Finding(name, "ok", "attaches by its install" if installed else f"attaches under `dopt run {name}`")


@contextmanager
def _throw_away_home() -> Iterator[None]:
    """A trial leaves no session in the user's store."""
    before = os.environ.get("DOPT_HOME", "")
    with tempfile.TemporaryDirectory(prefix="dopt-", ignore_cleanup_errors=True) as folder:
        os.environ["DOPT_HOME"] = folder
        try:
            yield
        finally:
            os.environ["DOPT_HOME"] = before
