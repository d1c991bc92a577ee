"""What `dopt install`, `uninstall` and `doctor` need of a host's module."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol, runtime_checkable

from dopt.core.attach.launch import HostCommand, Launch
from dopt.core.hosts import registry


class Triable(Protocol):
    def trial(self, launch: Launch) -> AbstractContextManager[HostCommand]:
        """A run that reaches no model, and makes `launch.attached` exist once the adapter has heard from the engine.

        If dopt is installed it goes through the install, and else as `dopt run` does. It is killed once attached.
        """


@runtime_checkable
class Installable(Protocol):
    def install(self) -> list[Path]:
        """Attach for good, in place of an earlier install. Gives the files that changed."""

    def uninstall(self) -> list[Path]:
        """Gives the files that changed."""

    def installed(self) -> bool: ...


def triable(name: str) -> Triable:
    host: Triable = registry.load(name, "launcher")
    return host


def installable(name: str) -> Installable | None:
    """None for a host that cannot start dopt by itself."""
    host = triable(name)
    return host if isinstance(host, Installable) else None
