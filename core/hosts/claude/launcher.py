"""Claude Code: a mod that starts `dopt bridge` itself, the same under `dopt run` and once installed."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from dopt.core.attach import adapter_copy
from dopt.core.attach.launch import HostCommand, Launch
from dopt.core.hosts.claude import installer
from dopt.core.hosts.claude.mod import mod_files

_NO_AGENT_FLAGS = {"-h", "--help", "-v", "--version"}
_SUBCOMMANDS = (
    "accept-program agents attach auth auto-mode doctor gateway import install kill logs mcp plugin plugins purge "
    "respawn rm setup-token stop ultrareview update upgrade"
)
_AWAIT_A_PROMPT = ("-p", "--input-format=stream-json", "--output-format=stream-json", "--verbose")


@contextmanager
def attach(launch: Launch) -> Iterator[HostCommand]:
    """The host writes beside a mod that it loads, so it gets a copy. That takes the place of an installed one."""
    if launch.args and (launch.args[0] in _SUBCOMMANDS.split() or _NO_AGENT_FLAGS.intersection(launch.args)):
        yield HostCommand([launch.executable, *launch.args], attaches=False)
        return
    adapter_copy.write(launch.folder / "mod", mod_files())
    yield HostCommand([launch.executable, f"--plugin-dir={launch.folder / 'mod'}", *launch.args], _variables(launch))


@contextmanager
def probe(launch: Launch) -> Iterator[HostCommand]:
    launch = replace(launch, args=(*_AWAIT_A_PROMPT, "--no-session-persistence"))
    if installer.find():
        yield HostCommand([launch.executable, *launch.args], _variables(launch))
    else:
        with attach(launch) as command:
            yield command


def _variables(launch: Launch) -> dict[str, str]:
    return {"DOPT_RUN": json.dumps({"level": launch.level, "attached": str(launch.attached)})}
