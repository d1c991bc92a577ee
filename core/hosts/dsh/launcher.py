"""DeepSeek Harness loads dopt's plugin from a patch, which `dopt run` gives it for the one run."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from dopt.core.attach import plugin
from dopt.core.attach.launch import HostCommand, Launch
from dopt.core.hosts.dsh import installer

_NO_AGENT = {"-h", "--help", "-V", "--version", "--dump-config", "--dump-default-config", "--dump-config-schema"}


@contextmanager
def attach(launch: Launch) -> Iterator[HostCommand]:
    args = list(launch.args) or ["web"]
    # The PyPI build refuses to start without the variable; this is where the other builds look.
    env = {} if os.environ.get("DSH_HOME", "").strip() else {"DSH_HOME": str(installer.dsh_home())}
    if args[0] == "plugin" or _NO_AGENT.intersection(args):
        yield HostCommand([launch.executable, *args], env, attaches=False)
        return
    patch = launch.folder / "dopt.yml"
    patch.write_text(installer.patch_row("dopt-run", plugin.packaged_url("dsh")), encoding="utf-8")
    at = 0 if args[0].startswith("-") else 1  # a profile's bare name must stay first
    yield HostCommand(
        [launch.executable, *args[:at], "--patch", str(patch), *args[at:]], env | plugin.variables(launch)
    )


@contextmanager
def probe(launch: Launch) -> Iterator[HostCommand]:
    """The `sdk` profile loads every plugin, and then waits for input."""
    waiting = replace(launch, args=("--profile", "sdk"))
    with attach(waiting) as command:
        if installer.find():
            command = HostCommand([launch.executable, *waiting.args], {**command.env, **plugin.probe_variables(launch)})
        yield replace(command, env={**command.env, "DSH_TELEMETRY_DISABLED": "1"})
