"""Reads the config file. A mistake costs only its own key, and never stops the agent."""

import difflib
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from dopt.core.base.home import home
from dopt.core.config.model import KEYS, Config, as_word
from dopt.core.config.modes import MODES

# Keys that govern the memory, also when they are misspelt.
_MEMORY_KEY = re.compile(r"mem|recal|^modes$")
_NOTHING_EXPIRES = "until the file is mended, nothing expires"
_MEMORY_PAUSED = f"{_NOTHING_EXPIRES} and no notes are written or recalled"


def config_path() -> Path:
    return home() / "config.toml"


@dataclass(frozen=True)
class _Mistake:
    text: str
    key: str  # as written; of a table's entry, `table.entry`


def load_config() -> Config:
    """Never raises: a wrong key keeps its default and is named in `problems`."""
    path = config_path()
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return _unreadable(path, "a link to a file that is missing") if path.is_symlink() else Config.model_construct()
    except UnicodeDecodeError:
        return _unreadable(path, "not UTF-8 text; save it as UTF-8")
    except OSError as error:
        return _unreadable(path, str(error.strerror))
    return parse_config(text, path)


def parse_config(text: str, path: Path) -> Config:
    try:
        written = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        return _unreadable(path, f"not valid TOML: {error}")

    values: dict[str, Any] = {}
    mistakes = [*_collect_keys(written, values), *_drop_misplaced_keys(values)]
    while True:
        try:
            config = Config.model_validate(values)
            break
        except ValidationError as error:
            mistakes.append(_drop_wrong_value(values, error.errors()[0]))
    if "tools_dir" in values:
        folder = config.tools_dir
        config = config.changed(tools_dir=path.parent / (folder.expanduser() if folder.parts[:1] == ("~",) else folder))
    problems = [f"{path}: {mistake.text}" for mistake in mistakes]
    memory_paused = any(_MEMORY_KEY.search(as_word(mistake.key)) for mistake in mistakes)
    if problems:
        problems[-1] += f" ({_MEMORY_PAUSED if memory_paused else _NOTHING_EXPIRES})"
    return config.changed(problems=tuple(problems), memory_paused=memory_paused)


def _unreadable(path: Path, cause: str) -> Config:
    return Config(problems=(f"{path}: {cause} ({_MEMORY_PAUSED}; the defaults apply otherwise)",), memory_paused=True)


def _collect_keys(written: dict[str, Any], values: dict[str, Any]) -> Iterator[_Mistake]:
    """Put each known key into `values` under its one spelling, and say what is wrong with the others."""
    for spelt, value in written.items():
        key = as_word(spelt)
        if key in values:
            yield _Mistake(f"{spelt} is set twice; the first value applies", key)
        elif key in KEYS:
            values[key] = value
        else:
            entries = ".".join([key, *value]) if isinstance(value, dict) else key
            if key in MODES:
                yield _Mistake(f"{spelt} belongs under [modes]", entries)
            elif near := difflib.get_close_matches(key, KEYS, n=1):
                yield _Mistake(f"unknown key {spelt!r}; did you mean {near[0]}?", entries)
            else:
                yield _Mistake(f"unknown key {spelt!r}", entries)


def _drop_misplaced_keys(values: dict[str, Any]) -> Iterator[_Mistake]:
    """In TOML, a key that is added at the end of the file lands in the last table."""
    for table in ("modes", "budgets"):
        if isinstance(entries := values.get(table), dict):
            # `shell` is also the name of a tool, which may have a budget.
            for name in [
                name for name in entries if as_word(name) in KEYS and (table, as_word(name)) != ("budgets", "shell")
            ]:
                del entries[name]
                yield _Mistake(f"{name} is under [{table}]; move it above the first table", name)


def _drop_wrong_value(values: dict[str, Any], error: ErrorDetails) -> _Mistake:
    """Take out the key, or the one entry of a table, that an error is about."""
    place = [str(part) for part in error["loc"] if part != "[key]"]
    reason = str(error["ctx"]["error"]) if error["type"] == "value_error" else error["msg"]
    if not place:  # the one rule that spans two keys
        values.pop("head_ratio", None)
        values.pop("tail_ratio", None)
        return _Mistake(reason, "head_ratio")
    table = values[place[0]]
    in_table = len(place) > 1 and isinstance(table, dict) and place[1] in table
    value = table.pop(place[1]) if in_table else values.pop(place[0])
    key = ".".join(place)
    return _Mistake(f"{key} = {value!r}: {reason}", key)
