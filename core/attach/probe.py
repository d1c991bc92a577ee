"""Starts a real host as far as its adapter, to see whether that reaches dopt."""

import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

from dopt.core.attach.launch import HostCommand, Launch, Launcher, run_folder
from dopt.core.attach.shims import direct_argv
from dopt.core.base.errors import DoptError
from dopt.core.hosts import registry

LIMIT_S = 40
_STDERR_LINES, _STDERR_CHARS = 3, 400


def probe_host(name: str, executable: str) -> None:
    """Raises DoptError, with the end of the host's stderr, unless the adapter attaches."""
    launcher: Launcher = registry.load(name, "launcher")
    with run_folder() as folder:
        launch = Launch(executable, (), None, folder)
        with launcher.probe(launch) as command:
            ending = _run(command, launch)
        if not launch.attached.exists():
            raise DoptError(f"{name} {ending} and dopt was not attached{_stderr_summary(folder / 'stderr')}")


def _run(command: HostCommand, launch: Launch) -> str:
    empty = launch.folder / "workspace"  # a project's own config is no part of the check
    empty.mkdir()
    with (launch.folder / "stderr").open("wb") as said:
        try:
            host = psutil.Popen(
                direct_argv(command.argv),
                env=os.environ | dict(command.env) | {"PWD": str(empty)},
                cwd=empty,
                stdin=subprocess.DEVNULL if command.reads_stdin_first else subprocess.PIPE,  # else it would exit
                stdout=subprocess.DEVNULL,  # it may print a config, with its keys
                stderr=said,
            )
        except OSError as error:
            raise DoptError(f"cannot start {command.argv[0]}: {error.strerror}") from None
    with host:
        try:
            give_up = time.monotonic() + LIMIT_S
            while host.poll() is None and not launch.attached.exists() and time.monotonic() < give_up:
                time.sleep(0.05)
            return f"ran for {LIMIT_S} s" if host.poll() is None else f"ended with code {host.returncode}"
        finally:
            _stop(host)


def _stop(host: psutil.Popen) -> None:
    """Gently first, so that it lets go of its locks."""
    with suppress(psutil.Error):
        tree = [host, *host.children(recursive=True)]
        host.terminate()
        with suppress(psutil.TimeoutExpired):
            host.wait(2)
        for process in tree:
            with suppress(psutil.Error):
                process.kill()


def _stderr_summary(path: Path) -> str:
    lines = [line.strip() for line in path.read_text(encoding="utf-8", errors="replace").splitlines() if line.strip()]
    said = [line for line in lines if "dopt" in line] or lines
    return f". It said: {' '.join(said[-_STDERR_LINES:])[-_STDERR_CHARS:]}" if said else ""
