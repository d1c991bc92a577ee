"""The dashboard's themes: a TOML file each, here or in the user's own folder."""

import difflib
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from dopt.core.base.errors import DoptError
from dopt.core.base.home import home

ROLES = (
    "background",
    "surface",
    "selection",
    "border",
    "foreground",
    "muted",
    "primary",
    "secondary",
    "accent",
    "success",
    "warning",
    "error",
)
MAX_BYTES = 100_000
_HEX = re.compile(r"#?([0-9a-f]{6}|[0-9a-f]{3})")
_NAMED = re.compile(r"default|(?:bright_)?(?:black|red|green|yellow|blue|magenta|cyan|white)")


@dataclass(frozen=True)
class Palette:
    dark: bool
    colours: dict[str, str]  # by role: `#rrggbb`, or the name of one of the terminal's own


def own_folder() -> Path:
    return home() / "themes"


def theme_files() -> dict[str, Path]:
    """By name. A user's file replaces the built-in theme of the same name."""
    try:
        own = sorted(own_folder().iterdir())
    except OSError:
        own = []
    files = [*sorted(Path(__file__).parent.iterdir()), *own]
    return {path.stem.lower(): path for path in files if path.suffix.lower() == ".toml" and path.name[0] != "."}


def load_theme(name: str) -> Palette:
    files = theme_files()
    if (path := files.get(name.strip().lower().removesuffix(".toml"))) is None:
        raise DoptError(f"no theme is named {name!r}; there are: {', '.join(files)}")
    return read_theme(path)


def read_theme(path: Path) -> Palette:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise DoptError(f"a theme has at most {MAX_BYTES:,} bytes")
        return parse_theme(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise DoptError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise DoptError(f"{path}: {error.strerror}") from error
    except DoptError as error:
        raise DoptError(f"{path}: {error}") from None


def parse_theme(text: str) -> Palette:
    """A role that is left out keeps its colour from our dark theme, or with `dark = false` from the light one."""
    try:
        written = {key.strip().lower(): value for key, value in tomllib.loads(text).items()}
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise DoptError(f"not valid TOML: {error}") from None
    if (dark := str(written.pop("dark", True)).strip().lower()) not in ("true", "false"):
        raise DoptError(f"dark = {dark!r}: give true or false")
    for key in written.keys() - set(ROLES):
        near = difflib.get_close_matches(key, ROLES, n=1)
        raise DoptError(f"unknown key {key!r}; " + (f"did you mean {near[0]}?" if near else f"give {', '.join(ROLES)}"))
    colours = {role: _colour(role, value) for role, value in written.items()}
    if len(colours) < len(ROLES):
        colours = (
            read_theme(Path(__file__).with_name("dark.toml" if dark == "true" else "light.toml")).colours | colours
        )
    return Palette(dark == "true", colours)


def _colour(role: str, value: object) -> str:
    word = re.sub("[- ]", "_", value.strip().lower()) if isinstance(value, str) else ""
    if found := _HEX.fullmatch(word):
        return "#" + (found[1] if len(found[1]) == 6 else "".join(digit * 2 for digit in found[1]))
    if _NAMED.fullmatch(word):
        return word
    raise DoptError(f'{role} = {value!r}: give a colour such as "#62b0f2", or one of the terminal\'s, such as "blue"')
