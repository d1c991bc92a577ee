"""Claude Code: a mod that starts `dopt bridge` itself, the same under `dopt run` and once installed."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from dopt.core.attach import edits
from dopt.core.attach.launch import ADAPTERS, DOPT, HostCommand, Launch
from dopt.core.base.errors import DoptError
from dopt.core.base.home import home

_MOD = ADAPTERS / "claude" / "adapter"
_MANIFEST, _SETUP = Path(".claude-plugin/plugin.json"), Path("hooks/setup.js")
_NO_AGENT_FLAGS = {"-h", "--help", "-v", "--version"}
_SUBCOMMANDS = {
    *("accept-program", "agents", "attach", "auth", "auto-mode", "doctor", "gateway", "import", "install", "kill"),
    *("logs", "mcp", "plugin", "plugins", "purge", "respawn", "rm", "setup-token", "stop", "ultrareview", "update"),
    "upgrade",
}
_AWAIT_A_PROMPT = ("-p", "--input-format=stream-json", "--output-format=stream-json", "--verbose")


@contextmanager
def attach(launch: Launch) -> Iterator[HostCommand]:
    """The host writes beside a mod that it loads, so it gets a copy. That takes the place of an installed one."""
    if launch.args and (launch.args[0] in _SUBCOMMANDS or _NO_AGENT_FLAGS.intersection(launch.args)):
        yield HostCommand([launch.executable, *launch.args], attaches=False)
        return
    _write(launch.folder / "mod", _files())
    yield HostCommand([launch.executable, f"--plugin-dir={launch.folder / 'mod'}", *launch.args], _variables(launch))


@contextmanager
def trial(launch: Launch) -> Iterator[HostCommand]:
    launch = replace(launch, args=(*_AWAIT_A_PROMPT, "--no-session-persistence"))
    if installed():
        yield HostCommand([launch.executable, *launch.args], _variables(launch))
    else:
        with attach(launch) as command:
            yield command


def install() -> list[Path]:
    """The host loads a plugin from its skills folder by itself, so none of its settings is edited."""
    folder, files = _installed_at(), _files()
    if folder.exists() and not installed():
        raise DoptError(f"{folder} is not dopt's, so it was left as it is; move it away first")
    manifest = files.pop(_MANIFEST)
    # As an edit, so that the folders made for it are remembered.
    changed = [folder / _MANIFEST] * edits.apply(folder / _MANIFEST, lambda _: manifest, lambda _: "")
    return changed + _write(folder, files)


def uninstall() -> list[Path]:
    if not installed():
        return []
    folder = _installed_at()
    try:
        for each in [*folder.iterdir(), *(folder / _MANIFEST.parent).glob("*")]:  # the host has added its own
            if folder / _MANIFEST != each != folder / _MANIFEST.parent:
                shutil.rmtree(each) if each.is_dir() and not each.is_symlink() else each.unlink()
        edits.undo(folder / _MANIFEST, lambda _: "")
        if folder.exists():
            shutil.rmtree(folder)
    except OSError as error:
        raise DoptError(f"cannot remove {error.filename}: {error.strerror}") from None
    return [folder]


def installed() -> bool:
    setup = _installed_at() / _SETUP
    return setup.is_file() and b"export const DOPT" in setup.read_bytes()


def _installed_at() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser() / "skills" / "dopt"


def _variables(launch: Launch) -> dict[str, str]:
    return {"DOPT_RUN": json.dumps({"level": launch.level, "attached": str(launch.attached)})}


def _files() -> dict[Path, str]:
    """A mod can import only from its own folder, so the shared files are copied into it."""
    own = {path.relative_to(_MOD): path for path in sorted(_MOD.rglob("*")) if path.is_file()}
    shared = {path.relative_to(ADAPTERS): path for path in sorted((ADAPTERS / "link").glob("*.mjs"))}
    files = {name: path.read_text(encoding="utf-8") for name, path in (own | shared).items()}
    files = {name: text.replace("../../../link/", "../link/") for name, text in files.items()}
    setup = f"export const DOPT = {json.dumps(DOPT)}\nexport const HOME = {json.dumps(str(home()))}\n"
    return files | {_SETUP: setup}


def _write(folder: Path, files: dict[Path, str]) -> list[Path]:
    """Gives those that changed."""
    changed = []
    try:
        for name, text in files.items():
            path = folder / name
            if not (path.exists() and path.read_bytes() == text.encode()):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text.encode())
                changed.append(path)
    except OSError as error:
        raise DoptError(f"cannot write {error.filename}: {error.strerror}") from None
    return changed
