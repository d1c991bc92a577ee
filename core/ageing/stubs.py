"""What stands in for the bulky arguments of an old call: each long value's true start, then a marker."""

import re
from collections.abc import Callable
from typing import Any

from dopt.core.ageing.definitions import Role
from dopt.core.ageing.excerpts import listed
from dopt.core.ageing.lasting import SHORT_CHARS
from dopt.core.ageing.lexing import language_of
from dopt.core.ageing.names import most_used
from dopt.core.ageing.outline import defined_in
from dopt.core.base.markers import INPUT, marker, result_id
from dopt.core.billing.tokens import flat
from dopt.core.calls.describe import Call
from dopt.core.hosts.profile import Kind

_START_CHARS = 100  # after whatever sets a command up
_SHORT_FILE_TEXT_CHARS = 120
_CHARS_PER_NAME = 150
_LIST_CHARS = 280  # a marker holds 400 characters
_LONGEST_NAME = 2000  # a path, URL or id is kept whole
_DEEPEST = 8
_SET_UP = re.compile(r"\s*+(?:(?:cd|export|set|source|pushd) [^;&\n]*+[;&\n]++\s*+|\w++=\S*+\s++)*+")
_REPLACED = frozenset({"old_string", "oldString", "oldText", "old_str"})


def stubbed(call: Call, arguments: Any, number: int) -> Any:
    """None if nothing in them is bulky."""
    if len(flat(arguments)) <= SHORT_CHARS:
        return None

    def stub(key: str, value: str) -> str:
        is_name = value in call.paths or (len(value) < _LONGEST_NAME and not re.search(r"\s", value))
        is_file_text = call.kind in (Kind.WRITE, Kind.EDIT)
        if is_name or len(value) <= (_SHORT_FILE_TEXT_CHARS if is_file_text else SHORT_CHARS):
            return value
        if not is_file_text:
            start = _start(value)
            facts = _written(call, value) if call.command and "\n" in value else ""
            short = f"{start} {_marker(number, facts)}"
        else:  # part of a file's text would look like something to write again
            short = _marker(number) if key in _REPLACED else _marker(number, _written(call, value))
        return short if len(short) < len(value) else value

    return _mapped(arguments, stub)


def without_replaced(arguments: Any, number: int) -> Any:
    """An edit less the text that it replaced, which the file no longer holds. None if there is none to speak of."""

    def stub(key: str, value: str) -> str:
        return _marker(number) if key in _REPLACED and len(value) > _SHORT_FILE_TEXT_CHARS else value

    return _mapped(arguments, stub) if len(flat(arguments)) > SHORT_CHARS else None


def _marker(number: int, facts: str = "") -> str:
    return marker(f"aged{facts}; recover {result_id(number)}{INPUT}")


def _start(value: str) -> str:
    """It ends between two words, and never before a command's folder and variables: they change what it does."""
    set_up = _SET_UP.match(value)
    limit = (set_up.end() if set_up else 0) + _START_CHARS
    word_end = re.search(r"\s", value[limit : limit + _START_CHARS])
    return value[: limit + word_end.start() if word_end else limit].rstrip()


def _written(call: Call, value: str) -> str:
    """What a marker says of a script or of a file's text: the files of a patch, what it defines, and its main names."""
    is_patch = any(path in value for path in call.paths) and "*** Begin Patch" in value
    facts = listed("patch of", call.paths, _LIST_CHARS) if is_patch else []
    lines = (call.written if is_patch else value).split("\n")
    language = next(filter(None, map(language_of, call.paths)), "")
    found = defined_in(lines, language, from_start=call.kind is Kind.WRITE)
    main = [each.name for each in found if each.role is not Role.VALUE] or [each.name for each in found]
    main += most_used(value)[: min(len(value) // _CHARS_PER_NAME, 12)]
    names = [name for name in dict.fromkeys(main) if len(name) <= 80 and "]" not in name]
    if (room := _LIST_CHARS - len("".join(facts))) > 80:
        facts += listed("has", names, room * 4 // 5)
    text = "".join(f", {fact}" for fact in facts).replace("]", "_").replace("\n", " ")
    return text if len(text) < 360 else ""


def _mapped(arguments: Any, change: Callable[[str, str], str]) -> Any:
    def walk(key: str, value: Any, depth: int) -> Any:
        if isinstance(value, dict) and depth < _DEEPEST:
            return {name: walk(name, item, depth + 1) for name, item in value.items()}
        if isinstance(value, list) and depth < _DEEPEST:
            return [walk(key, item, depth + 1) for item in value]
        return change(key, value) if isinstance(value, str) else value

    short = walk("", arguments, 0)
    return short if isinstance(arguments, dict) and short != arguments else None
