"""Where each host is, and how it is pointed at the scripted model with a made-up key and its telemetry off."""

import atexit
import functools
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

KEY = "made-up-key"
# The arguments for one turn without a terminal. `...` stands for the test's own, "{}" for the prompt.
HEADLESS = {
    "claude": ["-p", "{}", ...],
    "codex": ["exec", ..., "{}"],
    "dsh": ["--profile", "headless", ..., "{}"],
    "opencode": ["run", ..., "{}"],
    "pi": [..., "-p", "{}"],
}


def unavailable(reason):
    """CI must run everything; elsewhere a test that cannot run says why."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def npm_programs():
    return Path(os.environ.get("DOPT_TEST_HOSTS") or Path(__file__).parents[2] / ".hosts") / "node_modules" / ".bin"


def find(host):
    program = (Path(sys.executable).parent if host == "dsh" else npm_programs()) / host
    if not program.exists():
        unavailable(f"{host} is not installed at {program}")
    return program


def configure(host, home, url):
    """The host's variables. Config files are written as a user would have them, unless they are there already."""
    return {"claude": _claude, "codex": _codex, "dsh": _dsh, "opencode": _opencode, "pi": _pi}[host](home, url)


def _write_once(path, text):
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def _claude(home, url):
    switches = ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY"]
    switches += ["CLAUDE_CODE_GATEWAY_HINT_HEADERS"]  # marks a request for a summary
    return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY} | dict.fromkeys(switches, "1")


def _codex(home, url):
    _write_once(
        home / ".codex" / "config.toml",
        'model_provider = "mock"\ncheck_for_update_on_startup = false\n'
        "analytics.enabled = false\nfeedback.enabled = false\n"
        f'model_providers.mock = {{name = "mock", base_url = "{url}/v1", env_key = "CODEX_API_KEY", '
        'wire_api = "responses"}\n',
    )
    return {"CODEX_HOME": str(home / ".codex"), "CODEX_API_KEY": KEY}


@functools.cache
def _unpacked_dsh():
    """It unpacks 83 MB into each new home, unless it is given one place for that."""
    folder = tempfile.mkdtemp(prefix="dsh-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def _dsh(home, url):
    return {
        "PKG_NATIVE_CACHE_PATH": _unpacked_dsh(),
        "DSH_HOME": str(home / ".dsh"),
        "DSH_TELEMETRY_DISABLED": "1",
        "DEEPSEEK_BASE_URL": url,
        "DEEPSEEK_API_KEY": KEY,
    }


def _opencode(home, url):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "models": {"m": {}},
        "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
    }
    config = {"model": "mock/m", "autoupdate": False, "share": "disabled", "provider": {"mock": provider}}
    _write_once(home / ".config" / "opencode" / "opencode.json", json.dumps(config))
    switches = "AUTOUPDATE MODELS_FETCH LSP_DOWNLOAD DEFAULT_PLUGINS"
    # Given a plugin, it first tries to fetch a package.
    return {f"OPENCODE_DISABLE_{name}": "1" for name in switches.split()} | {"npm_config_offline": "true"}


def _pi(home, url):
    folder, node = home / ".pi" / "agent", npm_programs().parents[1] / "node" / "bin"  # it needs Node 22
    provider = {"baseUrl": url, "api": "anthropic-messages", "apiKey": KEY, "models": [{"id": "claude-opus-5-6"}]}
    _write_once(folder / "models.json", json.dumps({"providers": {"mock": provider}}))
    _write_once(folder / "settings.json", json.dumps({"defaultProvider": "mock", "defaultModel": "claude-opus-5-6"}))
    return {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"} | ({"PATH": f"{node}:/usr/bin:/bin"} if node.exists() else {})
