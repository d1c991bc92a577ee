"""OpenCode loads dopt's plugin from its inline config, which `dopt run` sets for the one run."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from dopt.core.attach import plugin
from dopt.core.attach.launch import HostCommand, Launch
from dopt.core.base.errors import DoptError
from dopt.core.hosts.opencode import installer

_INLINE = "OPENCODE_CONFIG_CONTENT"
_NO_AGENT = {"-h", "--help", "-v", "--version"}
# With any other first word it starts an agent. `attach` is only a screen for a server that runs elsewhere.
_OTHER_COMMANDS = (
    "agent attach auth completion db debug export import mcp models plugin providers session stats uninstall upgrade"
)
_TOKEN = re.compile(r'//[^\n]*|/\*(?:.*?\*/|.*)|("(?:[^"\\]|\\.)*+"?|\S)', re.DOTALL)


@contextmanager
def attach(launch: Launch) -> Iterator[HostCommand]:
    env = {_INLINE: with_plugin(os.environ.get(_INLINE, ""), plugin.packaged_url("opencode"))}
    # Given any plugin, OpenCode first fetches a package that ours does not use. Offline, it retries for a minute.
    if not (installer.config_folder() / "node_modules").exists():
        env["npm_config_fetch_retries"] = "0"
    env |= plugin.variables(launch, {name: os.environ.get(name, "") for name in env})
    other = _NO_AGENT.intersection(launch.args) or set(launch.args[:1]).intersection(_OTHER_COMMANDS.split())
    yield HostCommand([launch.executable, *launch.args], env, attaches=not other)


@contextmanager
def probe(launch: Launch) -> Iterator[HostCommand]:
    """Printing the config loads every plugin."""
    with attach(replace(launch, args=("debug", "config"))) as command:
        env = plugin.probe_variables(launch) if installer.find() else dict(command.env)
        offline = {
            "npm_config_offline": "true",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
        }
        yield HostCommand(command.argv, env | offline)


def with_plugin(config: str, url: str) -> str:
    """The user's config with one more plugin. It is not parsed, as it may hold comments and `{env:NAME}`."""
    tokens = [token for token in _TOKEN.finditer(config) if token[1]]
    if not tokens:
        return json.dumps({"plugin": [url]})
    if tokens[0][1] != "{" or len(tokens) < 2:
        raise DoptError(f"{_INLINE} must hold a JSON object")
    depth, opening, entry = 0, 0, f'"plugin": [{json.dumps(url)}]'
    for at, token in enumerate(tokens[:-3]):
        if token[1] in ("{", "["):
            depth += 1
        elif token[1] in ("}", "]"):
            depth -= 1
        if depth == 1 and [each[1] for each in tokens[at : at + 3]] == ['"plugin"', ":", "["]:
            opening, entry = at + 2, json.dumps(url)
    comma, end = "" if tokens[opening + 1][1] in ("}", "]") else ",", tokens[opening].end()
    return f"{config[:end]}{entry}{comma}{config[end:]}"
