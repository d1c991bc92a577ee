"""Starts Codex with its provider's URL pointing at our proxy, for this run only."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from dopt.core.attach.launch import HostCommand, Launch
from dopt.core.base.errors import DoptError
from dopt.core.config.file import load_config
from dopt.core.config.model import Config
from dopt.core.config.modes import MODES
from dopt.core.hosts.codex import config as codex_config
from dopt.core.hosts.codex.config import CodexArguments, Table, setting
from dopt.core.hosts.codex.proxy.settings import ProxySettings
from dopt.core.hosts.codex.proxy.supervisor import supervised
from dopt.core.hosts.codex.proxy.upstream import Upstream
from dopt.core.protocol.own_tools import OWN_TOOLS
from dopt.core.session.choices import choices_of
from dopt.core.session.state import load_state
from dopt.core.store import sessions, settings
from dopt.core.store.database import Store, StoreError, store_path

_NO_AGENT = (
    "login logout mcp plugin completion update doctor sandbox debug archive unarchive delete features help "
    "migrate-rollouts migrate-nfs-db exec-server"
)
_ELSEWHERE = {"remote", "cloud", "queue", "agents", "remote-control"}  # options and subcommands
_UNATTENDED = {"dangerously-bypass-approvals-and-sandbox", "yolo"}
_TOOL_TIMEOUT_S = 86_400  # our shell has its own


@contextmanager
def attach(launch: Launch) -> Iterator[HostCommand]:
    arguments, alone = codex_config.parse_arguments(launch.args), [launch.executable, *launch.args]
    if {"help", "version"} & arguments.options.keys() or set(arguments.words[:1]) & set(_NO_AGENT.split()):
        yield HostCommand(alone, attaches=False)
        return
    with ExitStack() as stack:
        try:
            command = _attached(launch, arguments, stack)
        except (DoptError, OSError) as error:
            print(f"dopt: Codex runs without dopt: {error}", file=sys.stderr)
            command = HostCommand(alone, attaches=False)
        yield command


@contextmanager
def probe(launch: Launch) -> Iterator[HostCommand]:
    """A run whose first request ends at the proxy."""
    quiet = ("-c", "analytics.enabled=false", "-c", "check_for_update_on_startup=false")
    launch = replace(launch, args=("exec", "--ephemeral", "--skip-git-repo-check", *quiet, "Say nothing."), level=1)
    with ExitStack() as stack:
        try:
            command = _attached(launch, codex_config.parse_arguments(launch.args), stack, is_probe=True)
        except DoptError as error:
            raise DoptError(f"Codex would run without dopt: {error}") from None
        yield replace(command, reads_stdin_first=True)


def provider_of(arguments: CodexArguments, found: Table) -> tuple[str, str]:
    """The provider's id, and its base URL; that is empty for OpenAI's own."""
    if _ELSEWHERE & {*arguments.options, *arguments.words[:1]}:
        raise DoptError("its agent runs in another process than the one that dopt starts")
    name = "oss" if "oss" in arguments.options else str(found.get("model_provider", "openai"))
    if name == "openai":
        return name, str(found.get("openai_base_url", ""))
    if name.startswith("amazon-bedrock") or setting(found, "model_providers", name, "aws") is not None:
        raise DoptError(f"the provider {name!r} signs its requests, so they cannot be edited")
    url = setting(found, "model_providers", name, "base_url")
    if not url and not setting(found, "model_providers", name, "requires_openai_auth"):
        raise DoptError(f"its config gives the provider {name!r} no base_url")
    return name, str(url or "")


def can_approve(arguments: CodexArguments, found: Table) -> bool:
    """Whether a shell command can get approval to run: Codex can ask, or the user has said that it need not."""
    policy = arguments.options.get("ask-for-approval") or found.get("approval_policy")
    asks = policy != "never" and not _is_headless(arguments)
    granted = setting(found, "mcp_servers", "dopt", "tools", "shell_run", "approval_mode") == "approve"
    return bool(asks or granted or _UNATTENDED & arguments.options.keys())


def _attached(launch: Launch, arguments: CodexArguments, stack: ExitStack, *, is_probe: bool = False) -> HostCommand:
    folder = codex_config.codex_home(os.environ)
    found = codex_config.load_settings(arguments, folder)
    provider, base_url = provider_of(arguments, found)
    upstream = Upstream(
        base_url, str(found.get("chatgpt_base_url", "")), codex_config.network_variables(os.environ, folder)
    )
    upstream.check()
    limit = found.get("model_auto_compact_token_limit")
    proxy_settings = ProxySettings(
        os.getpid(),
        str(launch.folder),
        launch.executable,
        **asdict(upstream),
        level=launch.level,
        shell=can_approve(arguments, found) and not codex_config.restricts_commands(arguments, folder),
        compacts_at_tokens=limit if isinstance(limit, int) and limit > 0 else 0,
        probe=is_probe,
    )
    origin = f"http://127.0.0.1:{stack.enter_context(supervised(proxy_settings))}"
    overrides = [_redirect(provider, origin + upstream.path_prefix)]
    if has_tools := _wants_tools(launch.level, arguments, load_config()):
        overrides += _tool_server(origin, found)
    args = list(launch.args)
    args[arguments.overrides_end : arguments.overrides_end] = [word for each in overrides for word in ("-c", each)]
    # Codex would send even a loopback request through a network proxy.
    exempt = ",".join(filter(None, [upstream.variables.get("no_proxy"), "127.0.0.1"]))
    env = dict.fromkeys(("NO_PROXY", "no_proxy"), exempt) if upstream.proxy(origin) else {}
    # With no tools to load, a terminal session that is closed before its first message never reaches us.
    return HostCommand([launch.executable, *args], env, attaches=has_tools or _is_headless(arguments))


def _is_headless(arguments: CodexArguments) -> bool:
    return arguments.words[:1] in (["exec"], ["e"], ["review"])


def _redirect(provider: str, url: str) -> str:
    """The provider keeps its id, which Codex records in the session and needs for a resume."""
    if provider == "openai":
        return f'openai_base_url="{url}"'
    if "." in provider:  # a dotted key cannot be quoted
        return f'model_providers={{{json.dumps(provider, ensure_ascii=False)}={{base_url="{url}"}}}}'
    return f'model_providers.{provider}.base_url="{url}"'


def _tool_server(origin: str, found: Table) -> list[str]:
    """What runs a command is asked about every time. What the user has set stays."""
    if setting(found, "mcp_servers", "dopt", "command"):
        raise DoptError("its config has an MCP server named dopt; remove that, as `dopt run` brings the tools itself")
    ours: dict[str, object] = {"default_tools_approval_mode": "prompt", "tool_timeout_sec": _TOOL_TIMEOUT_S}
    ours |= {f"tools.{tool.name}.approval_mode": "approve" for tool in OWN_TOOLS.values() if tool.effect != "runs"}
    unset = {key: value for key, value in ours.items() if not setting(found, "mcp_servers", "dopt", *key.split("."))}
    return [f"mcp_servers.dopt.{key}={json.dumps(value)}" for key, value in (unset | {"url": f"{origin}/mcp"}).items()]


def _wants_tools(level: int | None, arguments: CodexArguments, config: Config) -> bool:
    """Any MCP server changes Codex's requests, so with everything off there must be none."""
    with closing(Store(store_path())) as store:
        try:
            choices = choices_of(store, config, [settings.of_next(str(Path.cwd().resolve()))])
            earlier = sessions.select(store, "host = 'codex' ORDER BY updated DESC LIMIT 20")
            if {"resume", "fork"} & set(arguments.words[:2]) and any(
                load_state(store, s.id).tools.offered for s in earlier
            ):
                return True
        except StoreError:
            return True
    lossy = config.recovery and any(on and MODES[name].needs_recover for name, on in choices.modes.items())
    return bool(lossy or (choices.level if level is None else level))
