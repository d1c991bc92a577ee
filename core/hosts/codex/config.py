"""Reads Codex's arguments and config files as Codex does, to learn where its requests would have gone."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dopt.core.base.errors import DoptError

Table = dict[str, Any]
SYSTEM_CONFIG = Path("/etc/codex/config.toml")
_SHORT = {"c": "config", "p": "profile", "a": "ask-for-approval", "m": "model", "s": "sandbox", "C": "cd"}
_SHORT |= {"i": "image", "o": "output-last-message", "h": "help", "V": "version"}
_VALUED = {*_SHORT.values()} - {"help", "version"} | {"enable", "disable", "remote", "remote-auth-token-env", "env"}
_VALUED |= {"local-provider", "add-dir", "thread-source", "cyber-access-program", "output-schema", "color"}
_NETWORK = ("http_proxy", "https_proxy", "all_proxy", "no_proxy", "ssl_cert_file", "codex_ca_certificate")
_RESTRICTION = re.compile(r"""["'](?:forbidden|prompt)["']""")
_ASSIGNMENT = re.compile(r"""^[ \t]*(?:export +)?(\w+)[ \t]*=[ \t]*["']?([^"'\s]*)""", re.MULTILINE)


@dataclass
class CodexArguments:
    options: dict[str, str] = field(default_factory=dict)  # by long name
    words: list[str] = field(default_factory=list)  # subcommands, then the prompt
    overrides: list[str] = field(default_factory=list)  # of -c
    overrides_end: int = 0  # ours go here: after the user's, and at the same subcommand


def parse_arguments(args: Sequence[str]) -> CodexArguments:
    parsed, at = CodexArguments(), 0
    while at < len(args) and args[at] != "--":
        word, at = args[at], at + 1
        if word.startswith("--"):
            name, joined, value = word[2:].partition("=")
        elif word.startswith("-") and len(word) > 1:
            name, joined, value = _SHORT.get(word[1], word), word[2:], word[2:].removeprefix("=")
        else:
            parsed.words.append(word)
            continue
        if name in _VALUED and not joined:
            if at == len(args):
                break  # Codex will say that the value is missing
            value, at = args[at], at + 1
        parsed.options[name] = value
        if name == "config":
            parsed.overrides.append(value)
            parsed.overrides_end = at
    return parsed


def codex_home(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("CODEX_HOME") or "~/.codex").expanduser()


def load_settings(arguments: CodexArguments, folder: Path) -> Table:
    """A project's own config is not read: Codex takes no provider from it."""
    settings = _read(SYSTEM_CONFIG)
    if "ignore-user-config" not in arguments.options:
        settings = _merged(settings, _read(folder / "config.toml"))
    if profile := arguments.options.get("profile"):
        settings = _merged(settings, _read(folder / f"{profile}.config.toml"))
    for override in arguments.overrides:
        settings = _merged(settings, _override(override))
    return settings


def setting(settings: Table, *path: str) -> Any:
    value: Any = settings
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def network_variables(environ: Mapping[str, str], folder: Path) -> dict[str, str]:
    """Those for proxies and certificates, by their names in lower case. Codex also loads its .env file."""
    variables = dict(environ) | {
        name: value for name, value in _ASSIGNMENT.findall(_text(folder / ".env")) if not name.startswith("CODEX_")
    }
    return {name: value for name in _NETWORK if (value := variables.get(name.upper()) or variables.get(name))}


def restricts_commands(arguments: CodexArguments, folder: Path) -> bool:
    """Whether any rule forbids a command or asks about it. Codex applies rules to its own shell alone."""
    workspace = Path(arguments.options.get("cd", "")).resolve()
    layers = [SYSTEM_CONFIG.parent]
    if "ignore-rules" not in arguments.options:
        layers += [folder] + [each / ".codex" for each in (workspace, *workspace.parents)]
    files = [path for each in layers for path in each.glob("rules/*.rules")]
    files.append(SYSTEM_CONFIG.with_name("requirements.toml"))
    return any(_RESTRICTION.search(_text(path)) for path in files)


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except (OSError, ValueError):
        raise DoptError(f"{path} cannot be read as UTF-8 text") from None


def _read(path: Path) -> Table:
    try:
        return tomllib.loads(_text(path))
    except tomllib.TOMLDecodeError as error:
        raise DoptError(f"{path}: {error}") from None


def _override(text: str) -> Table:
    path, _, given = text.partition("=")
    try:
        value = tomllib.loads(f"value = {given}")["value"]
    except tomllib.TOMLDecodeError:
        value = given.strip().strip("\"'")
    for name in reversed(path.strip().split(".")):
        value = {name: value}
    return dict(value)


def _merged(lower: Table, upper: Table) -> Table:
    both = {name for name, value in upper.items() if isinstance(value, dict) and isinstance(lower.get(name), dict)}
    return lower | upper | {name: _merged(lower[name], upper[name]) for name in both}
