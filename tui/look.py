"""Theme, language and keys in force: from the command line, a choice in the palette, or the config."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dopt.core.base.errors import DoptError
from dopt.core.base.home import home, write_private
from dopt.core.config.file import config_path, load_config
from dopt.core.config.model import Config
from dopt.themes import Palette, load_theme, parse_theme, theme_files
from dopt.tui.actions import keymap
from dopt.tui.words import LANGUAGES, by_locale

Stamp = list[tuple[Path, int, int]]


@dataclass(frozen=True)
class Look:
    config: Config
    palette: Palette
    language: str
    keys: dict[str, str]
    problems: tuple[str, ...]


def load_look(given: dict[str, str], fallback: Palette | None = None) -> Look:
    """Never raises. `fallback` serves while a theme is broken, as it is halfway through an edit."""
    config = load_config()
    chosen = {"theme": config.theme, "language": config.language} | _remembered(config) | given
    keys, problems = keymap(config.keys)
    problems = [f"{config_path()}: {problem}" for problem in problems]
    try:
        palette = load_theme(chosen["theme"])
    except DoptError as error:
        palette = fallback or parse_theme("")
        problems.append(str(error))
    language = chosen["language"] if chosen["language"] in LANGUAGES else by_locale()
    return Look(config, palette, language, keys, tuple(problems))


def remember(config: Config, name: str, value: str) -> None:
    """Keep a theme or language that was picked, until the config's own changes. The config is the user's to write."""
    picked = _remembered(config) | {name: value}
    with suppress(OSError):  # it still holds for this run
        write_private(_path(), json.dumps({key: [getattr(config, key), picked[key]] for key in picked}).encode())


def stamp() -> Stamp:
    """Changes whenever the look may have."""
    found = []
    for path in (config_path(), *theme_files().values()):
        with suppress(OSError):
            stat = path.stat()
            found.append((path, stat.st_mtime_ns, stat.st_size))
    return found


def _remembered(config: Config) -> dict[str, str]:
    try:
        saved = json.loads(_path().read_bytes())
        return {name: str(picked) for name, (then, picked) in saved.items() if getattr(config, name) == then}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def _path() -> Path:
    return home() / "dashboard.json"
