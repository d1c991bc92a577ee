"""pi loads dopt's extension from a flag, which `dopt run` adds for the one run."""

from collections.abc import Iterator
from contextlib import contextmanager

from dopt.core.attach import plugin
from dopt.core.attach.launch import HostCommand, Launch
from dopt.core.hosts.pi import installer

_NO_AGENT = {"-h", "--help", "-v", "--version", "--export", "--list-models"}
_OTHER_COMMANDS = {"install", "remove", "uninstall", "update", "list", "config", "auth", "mcp"}
_IDLE = ("--mode", "rpc", "--no-session", "--offline")  # it starts a session, and waits for its input


@contextmanager
def attach(launch: Launch) -> Iterator[HostCommand]:
    if _NO_AGENT.intersection(launch.args) or _OTHER_COMMANDS.intersection(launch.args[:1]):
        yield HostCommand([launch.executable, *launch.args], attaches=False)
    else:
        yield HostCommand([launch.executable, *_extension(), *launch.args], plugin.variables(launch))


@contextmanager
def probe(launch: Launch) -> Iterator[HostCommand]:
    if installer.find():
        yield HostCommand([launch.executable, *_IDLE], plugin.probe_variables(launch))
    else:
        yield HostCommand([launch.executable, *_extension(), *_IDLE], plugin.variables(launch))


def _extension() -> list[str]:
    return ["--extension", str(plugin.packaged_path("pi"))]
