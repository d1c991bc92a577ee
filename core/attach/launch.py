"""`dopt run`: start a host with its adapter, and stay out of the way until it exits."""

import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from dopt.core.attach.shims import direct_argv
from dopt.core.attach.versions import why_too_old_cached
from dopt.core.base.errors import DoptError
from dopt.core.hosts import registry
from dopt.core.store import runs

DOPT = (sys.executable, "-I", "-m", "dopt.core")  # -I: no file of a workspace can shadow a module
ADAPTERS = Path(__file__).parent.parent / "hosts"
_SOCKET_FOLDER_BYTES = 64  # a Unix socket's whole path has 104 on macOS


@dataclass(frozen=True)
class Launch:
    """What the user asked for."""

    executable: str
    args: Sequence[str]
    level: int | None
    folder: Path  # private, short enough for a socket's path, and removed when the host exits

    @property
    def attached(self) -> Path:
        """The file whose existence shows that the adapter has reached dopt."""
        return self.folder / "attached"


@dataclass(frozen=True)
class HostCommand:
    """How to start the host."""

    argv: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)  # on top of the user's
    attaches: bool = True  # False for a run that starts no agent, such as `--version`
    reads_stdin_first: bool = False  # it starts only once its stdin has ended


class Launcher(Protocol):
    """A host's `launcher` module."""

    def attach(self, launch: Launch) -> AbstractContextManager[HostCommand]:
        """Whatever it sets up lasts until the host has exited."""

    def probe(self, launch: Launch) -> AbstractContextManager[HostCommand]:
        """A run that reaches no model, and makes `launch.attached` exist once the adapter has heard from the engine.

        If dopt is installed it goes through the install, and else as `dopt run` does. It is killed once attached.
        """


def find_host(name: str) -> str:
    """The host's program: on PATH, or else installed beside dopt."""
    found = shutil.which(name) or shutil.which(name, path=sysconfig.get_path("scripts"))
    if found is None:
        raise DoptError(f"`{name}` is not on PATH: install it first")
    return found


@contextmanager
def run_folder() -> Iterator[Path]:
    """A private temporary folder in which a Unix socket can be bound."""
    too_long = os.name == "posix" and len(os.fsencode(tempfile.gettempdir())) > _SOCKET_FOLDER_BYTES
    with tempfile.TemporaryDirectory(
        prefix="dopt-", dir="/tmp" if too_long else None, ignore_cleanup_errors=True
    ) as made:
        yield Path(made)


def launch(name: str, args: Sequence[str], level: int | None = None) -> int:
    """Run the host to its end. Gives its exit code, or minus the signal that ended it."""
    host: Launcher = registry.load(name, "launcher")
    executable = find_host(name)
    if reason := why_too_old_cached(name, executable):
        print(f"dopt: {reason}. It runs without dopt.", file=sys.stderr)
        return _wait_for(HostCommand([executable, *args]))
    with run_folder() as folder:
        asked = Launch(executable, tuple(args), level, folder)
        run = runs.Run(folder.name, name, args, time.time())
        os.environ[runs.VARIABLE] = run.id
        with host.attach(asked) as command:
            code = _wait_for(command)
        if command.attaches and not asked.attached.exists():
            print(f"dopt: never attached to {name}, which ran without it. `dopt doctor` tells why.", file=sys.stderr)
        elif command.attaches:
            from dopt.core.attach.receipt import print_receipt  # not before the host has started, which it would slow

            print_receipt(run)
    return code


def _wait_for(command: HostCommand) -> int:
    child: subprocess.Popen[bytes] | None = None
    early: list[int] = []  # signals that came while the host was being started

    def forward(number: int, _frame: object) -> None:
        if child is None:
            early.append(number)
        elif not (signal.Signals(number).name in ("SIGINT", "SIGQUIT", "SIGBREAK") and _has_keyboard()):
            child.send_signal(number)

    names = ("SIGINT", "SIGQUIT", "SIGBREAK", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")
    numbers = [number for name in names if (number := getattr(signal, name, None))]
    # A signal that our caller ignores is left so, and the host then ignores it too.
    before = {each: signal.signal(each, forward) for each in numbers if signal.getsignal(each) != signal.SIG_IGN}
    try:
        child = _start(command)
        for number in early:
            child.send_signal(number)
        return child.wait()
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _start(command: HostCommand) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(direct_argv(command.argv), env=os.environ | dict(command.env), close_fds=False)
    except OSError as error:
        raise DoptError(f"cannot start {command.argv[0]}: {error.strerror}") from None


def _has_keyboard() -> bool:
    """Whether Ctrl-C reaches the host by itself. A second copy would count as a second press, which quits."""
    if sys.platform == "win32":
        return True
    with suppress(OSError), Path("/dev/tty").open("rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
