"""Reads the config file. A mistake costs only its own key, and never stops the agent."""

import difflib
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from dopt.core.base.home import home
from dopt.core.config.model import KEYS, Config, as_word


def config_path() -> Path:
    return home() / "config.toml"


def load_config() -> Config:
    """Never raises: a wrong key keeps its default and is named in `problems`."""
    path = config_path()
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return Config.model_construct()
    except UnicodeDecodeError:
        return Config(problems=(f"{path}: not UTF-8 text; save it as UTF-8",))
    except OSError as error:
        return Config(problems=(f"{path}: {error.strerror}",))
    return parse_config(text, path)


def parse_config(text: str, path: Path) -> Config:
    try:
        written = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        return Config(problems=(f"{path}: not valid TOML, so every default applies: {error}",))

    values: dict[str, Any] = {}
    problems = list(_collect_keys(written, values))
    while True:
        try:
            config = Config.model_validate(values)
            break
        except ValidationError as error:
            problems.append(_drop_wrong_value(values, error.errors()[0]))
    if "tools_dir" in values:
        folder = config.tools_dir
        config = config.changed(tools_dir=path.parent / (folder.expanduser() if folder.parts[:1] == ("~",) else folder))
    return config.changed(problems=tuple(f"{path}: {problem}" for problem in problems))


def _collect_keys(written: dict[str, Any], values: dict[str, Any]) -> Iterator[str]:
    """Put each known key into `values` under its one spelling, and say what is wrong with the others."""
    for spelt, value in written.items():
        key = as_word(spelt)
        if key in values:
            yield f"{spelt} is set twice; the first value applies"
        elif key in KEYS:
            values[key] = value
        elif near := difflib.get_close_matches(key, KEYS, n=1):
            yield f"unknown key {spelt!r}; did you mean {near[0]}?"
        else:
            yield f"unknown key {spelt!r}"


def _drop_wrong_value(values: dict[str, Any], error: ErrorDetails) -> str:
    """Take out the key, or the one entry of a table, that an error is about. Gives the problem in words."""
    place = [str(part) for part in error["loc"] if part != "[key]"]
    reason = str(error["ctx"]["error"]) if error["type"] == "value_error" else error["msg"]
    if not place:  # the one rule that spans two keys
        values.pop("head_ratio", None)
        values.pop("tail_ratio", None)
        return reason
    table = values[place[0]]
    in_table = len(place) > 1 and isinstance(table, dict) and place[1] in table
    value = table.pop(place[1]) if in_table else values.pop(place[0])
    return f"{'.'.join(place)} = {value!r}: {reason}"
