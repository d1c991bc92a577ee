"""Digests of results that list things: diffs, search hits, files and JSON records. Paths stay whole."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from dopt.core.ageing.excerpts import clipped, fitting, listed

_DIFF_FILE = re.compile(r"diff --(?:git \"?(?:\w/)?.+? \"?(?:[bw]/)(?P<path>.+?)\"?|cc (?P<merged>.+))\Z")
_HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@ ?(.*)")
_HIT = re.compile(r"((?:[A-Za-z]:)?(?:[^\s:]{1,300}\.\w{1,8}|[^\s:]*/[^\s:]+?)):(?:(\d+):)?(.*)")
_CONTEXT_LINE = re.compile(r"\S+?\.\w{1,8}-\d+-|--\Z|\d+-")
_GROUPED_HIT = re.compile(r" *(?:Line )?(\d+):(.*)")
_FILE_HEADING = re.compile(r"(\S*[./]\S*\w):?\Z")
_NUMBERS_PER_FILE = 4
_VALUE_CHARS = 100


def changed_files(lines: list[str], room_chars: int) -> list[str]:
    """Each file of a diff with the lines that it gains and loses; nothing if the text holds no diff."""
    files: list[tuple[str, list[int]]] = []
    old_left = new_left = 0
    whole = True  # a diff that was cut or filtered has no true counts
    for line in lines:
        if found := _DIFF_FILE.match(line):
            files.append((found["path"] or found["merged"], [0, 0]))
            whole &= not (old_left or new_left)
            old_left = new_left = 0
        elif files and (found := _HUNK.match(line)):
            whole &= not (old_left or new_left)
            old_left, new_left = int(found[1] or 1), int(found[2] or 1)
        elif (old_left or new_left) and line[:1] in "+- ":
            if line[:1] in ("+", "-"):
                files[-1][1][line[0] == "-"] += 1
            old_left, new_left = old_left - (line[:1] != "+"), new_left - (line[:1] != "-")
    whole &= not (old_left or new_left)
    entries = [f"{path} +{added} -{removed}" if whole and added + removed else path for path, (added, removed) in files]
    return listed("changes", entries, room_chars)


def added_lines(lines: list[str]) -> dict[str, list[str]]:
    """What a diff adds, by file."""
    added: dict[str, list[str]] = {}
    current: list[str] = []
    for line in lines:
        if found := _DIFF_FILE.match(line):
            current = added.setdefault(found["path"] or found["merged"], [])
        elif line.startswith("+") and not line.startswith("+++ "):
            current.append(line[1:])
    return added


def search_hits(lines: list[str], room_chars: int) -> tuple[list[str], list[str]]:
    """The files with their hits' line numbers, and the first hits as written; nothing if the text has few hits."""
    numbers: dict[str, list[str]] = {}
    texts: dict[str, list[str]] = {}
    heading, context = "", 0
    for line in lines:
        if _CONTEXT_LINE.match(line):
            context += 1
            continue
        if found := _GROUPED_HIT.match(line):
            path, number, text = heading, found[1], found[2]
        elif (found := _HIT.match(line)) and (found[2] or found[3].strip()):
            path, number, text = found[1], found[2] or "", found[3]
        else:
            heading = found[1] if (found := _FILE_HEADING.match(line)) else heading if not line.strip() else ""
            continue
        numbers.setdefault(path, []).append(number)
        texts.setdefault(path, []).append(text.strip())
    hits = sum(map(len, numbers.values()))
    if not hits or (hits + context) * 12 < len(lines):
        return [], []
    files = [_hits_in(path, each) for path, each in numbers.items() if path]
    # One hit of each file in turn, so that the first file does not take all the room.
    turns = sorted((turn, n, path) for n, path in enumerate(numbers) for turn in range(len(numbers[path])))
    samples = [(path, numbers[path][turn], texts[path][turn]) for turn, _, path in turns]
    room = room_chars - min(sum(map(len, files)), room_chars)
    quoted = (_quoted(path if len(numbers) > 1 else "", number, text) for path, number, text in samples)
    return listed("hits", files, 2 * room_chars), fitting(quoted, room) if room > 80 or not files else []


def _hits_in(path: str, numbers: list[str]) -> str:
    if all(numbers) and len(numbers) <= _NUMBERS_PER_FILE:
        return f"{path}:{','.join(numbers)}"
    return f"{path} ({len(numbers)})"


def _quoted(path: str, number: str, text: str) -> str:
    return ":".join(filter(None, (path, number, f" {clipped(text, _VALUE_CHARS)}"))).strip()


def json_fields(text: str, room_chars: int) -> list[str]:
    """The values of a JSON text by their place, outermost first; nothing if it is not JSON."""
    if text.lstrip()[:1] not in ("{", "["):
        return []
    try:
        value = json.loads(text, parse_float=_Number, parse_int=_Number)
    except (ValueError, RecursionError):
        return []
    fields = list(islice(_fields(value), 200))
    kept = fitting(fields, room_chars)
    return ["; ".join(kept) + ("; …" if len(kept) < len(fields) else "")] if kept else []


class _Number(str):
    """A number as it was written."""


def _fields(value: Any) -> Iterator[str]:
    pending = [("", value)]
    for place, each in pending:
        if isinstance(each, dict) and not place.endswith("]"):
            pending += [(f"{place}.{key}".lstrip("."), item) for key, item in each.items()]
        elif isinstance(each, list):
            yield f"{place or 'array'}: {len(each)} items"
            pending += [(f"{place}[{n}]", item) for n, item in enumerate(each[:30])]
        elif isinstance(each, dict):
            flat = [f"{key}={_scalar(item)}" for key, item in each.items() if not isinstance(item, dict | list)]
            yield f"{place}: {clipped(' '.join(flat), 2 * _VALUE_CHARS)}"
            pending += [(f"{place}.{key}", item) for key, item in each.items() if isinstance(item, dict | list)]
        else:
            yield f"{place}={_scalar(each)}"


def _scalar(value: Any) -> str:
    if isinstance(value, _Number):
        return value
    return json.dumps(clipped(value, _VALUE_CHARS) if isinstance(value, str) else value, ensure_ascii=False)
