"""What stands in for the bulky arguments of an old call. Their shape stays, and so do short values and paths."""

import re
from collections.abc import Callable
from typing import Any

from dopt.core.base.markers import marker
from dopt.core.calls.describe import Call
from dopt.core.hosts.profile import Kind
from dopt.core.store.results import Age

STUB = marker("aged")  # the result's digest has the id
SETTING_UP = re.compile(r"^(?:(?:cd|export|set|source) [^;&\n]*+[;&\n]++\s*+|\w++=\S*+\s++)++")
_OPENING_CHARS = {Age.DIGEST: 80, Age.BARE: 40}
_LEAST_GAIN_CHARS = 40
_REPLACED = frozenset({"old_string", "oldString", "oldText", "old_str"})
_LONGEST_NAME = 300  # a path, URL or id is kept whole
_DEEPEST = 8


def stubbed(call: Call, arguments: Any, age: Age) -> Any:
    """None if nothing in them is bulky."""
    # A file's text has no opening worth keeping, and half of it would look like something to write again.
    kept = 0 if call.kind in (Kind.WRITE, Kind.EDIT) else _OPENING_CHARS[age]

    def stub(_key: str, value: str) -> str:
        is_name = value in call.paths or (len(value) < _LONGEST_NAME and len(value.split(maxsplit=1)) == 1)
        if is_name or len(value) <= kept + _LEAST_GAIN_CHARS:
            return value
        opening = SETTING_UP.sub("", value.removesuffix(STUB))[:kept].rpartition(" ")[0]
        return f"{opening} {STUB}".lstrip()

    return _mapped(arguments, stub)


def without_replaced(arguments: Any) -> Any:
    """An edit less the text that it replaced, which the file no longer holds. None if there is none to speak of."""
    return _mapped(
        arguments, lambda key, value: STUB if key in _REPLACED and len(value) > 3 * _LEAST_GAIN_CHARS else value
    )


def _mapped(arguments: Any, change: Callable[[str, str], str]) -> Any:
    def walk(key: str, value: Any, depth: int) -> Any:
        if isinstance(value, dict) and depth < _DEEPEST:
            return {name: walk(name, item, depth + 1) for name, item in value.items()}
        if isinstance(value, list) and depth < _DEEPEST:
            return [walk(key, item, depth + 1) for item in value]
        return change(key, value) if isinstance(value, str) else value

    short = walk("", arguments, 0)
    return short if isinstance(arguments, dict) and short != arguments else None
