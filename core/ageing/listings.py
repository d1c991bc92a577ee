"""Digests of results that list things: diffs, search hits, files and JSON records. Paths stay whole."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from dopt.core.ageing.excerpts import clipped, fitting, listed
from dopt.core.calls.line_kinds import HOST_CUT

_DIFF_FILE = re.compile(r"diff --(?:git \"?(?:\w/)?.+? \"?(?:[bw]/)(?P<path>.+?)\"?|cc (?P<merged>.+))\Z")
_HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@ ?(.*)")
_HIT = re.compile(r"((?:[A-Za-z]:)?(?:[^\s:]{1,300}\.\w{1,8}|[^\s:]*/[^\s:]+?)):(?:(\d+):)?(.*)")
_CONTEXT_LINE = re.compile(r"\S+?\.\w{1,8}-\d+-|--\Z|\d+-")
_NO_HIT = re.compile(r"\s*\Z| (?:No such file|Is a directory|Permission denied|binary file)")
_GROUPED_HIT = re.compile(r" *(?:Line )?(\d+):(.*)")
_FILE_HEADING = re.compile(r"(\S*[./]\S*\w):?\Z")
_LONG_ENTRY = re.compile(r"[-dl][-rwxsStT]{9}.*? (?:\d\d:\d\d|\d\d? +\d{4}) (.+)")
_FILE_ENTRY = re.compile(r"(?:[\w ]{1,20}[:：] )?[\w./@+-]+(?: -> [\w./@+-]+)?")
_JSON_START = re.compile(r"\s*(?=[{\[])")
_MAIN_KEY = re.compile(r"(?i)id|number|name|title|summary|state|status|conclusion|errors?|message|path|body|html_url")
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
    hits: list[tuple[str, str, str]] = []
    heading, context = "", 0
    for line in (whole[:500] for whole in lines):
        if _CONTEXT_LINE.match(line):
            context += 1
        elif found := _GROUPED_HIT.match(line):
            hits.append((heading, found[1], found[2]))
        elif (found := _HIT.match(line)) and (found[2] or not _NO_HIT.match(found[3])):
            hits.append((found[1], found[2] or "", found[3]))
        elif line.strip():
            heading = found[1] if (found := _FILE_HEADING.match(line)) else ""
    if not hits or (len(hits) + context) * 12 < len(lines):
        return [], []
    numbers: dict[str, list[str]] = {}
    turns = []
    for path, number, _ in hits:
        turns.append(len(numbers.setdefault(path, [])))
        numbers[path].append(number)
    files = listed("hits", [_hits_in(path, each) for path, each in numbers.items() if path], 2 * room_chars)
    if not files:
        files = listed("hits at lines", [number for _, number, _ in hits], _VALUE_CHARS)
    room = room_chars - len("".join(files))
    if files and room < 80:
        return files, []
    # One hit of each file in turn, so that the first file does not take all the room.
    order = sorted(range(len(hits)), key=turns.__getitem__)[:100]
    quoted = {n: _quoted(hits[n][0] if len(numbers) > 1 else "", *hits[n][1:]) for n in order}
    chosen = sorted(order[: len(fitting(quoted.values(), room))], key=lambda n: (not hits[n][0], n))
    kept = [quoted[n] for n in chosen]
    if len(numbers) > 1 and (unnamed := sum(not hits[n][0] for n in chosen)):
        kept.insert(len(kept) - unnamed, "hits that name no file:")
    return files, kept


def _hits_in(path: str, numbers: list[str]) -> str:
    if all(numbers) and len(numbers) <= _NUMBERS_PER_FILE:
        return f"{path}:{','.join(numbers)}"
    return f"{path} ({len(numbers)})"


def _quoted(path: str, number: str, text: str) -> str:
    return ":".join(filter(None, (path, number, f" {clipped(text, _VALUE_CHARS)}"))).strip()


def long_listing(lines: list[str]) -> list[str]:
    """The names in the output of `ls -l`, and its folders' headings; nothing if the lines are not mostly that."""
    found = [_LONG_ENTRY.match(line, 0, 500) for line in lines]
    if sum(map(bool, found)) * 2 < len(lines):
        return []
    entries = (entry[1] if entry else line for entry, line in zip(found, lines, strict=True))
    return [entry for entry in entries if not re.fullmatch(r"\.\.?/?|total \S+", entry)]


def json_fields(text: str, room_chars: int) -> list[str]:
    """The fields of the JSON values that a text mostly consists of; nothing if it is not JSON."""
    decoder = json.JSONDecoder(parse_float=_Number, parse_int=_Number)
    values, at = [], 0
    with suppress(ValueError, RecursionError):
        while start := _JSON_START.match(text, at):
            value, at = decoder.raw_decode(text, start.end())
            values.append(value)
    if at * 2 < len(text) or not values:
        return []
    fields = list(islice(_fields(values[0] if len(values) == 1 else values), 200))
    if HOST_CUT.search(text):  # a cut from one string into another leaves valid JSON with fewer items
        fields = [(0, "the host had cut it"), *fields]
    fields.sort(key=lambda field: field[0])
    kept = fitting((field for _, field in fields), room_chars)
    return ["; ".join(kept) + ("; …" if len(kept) < len(fields) else "")] if kept else []


class _Number(str):
    """A number as it was written."""


def _fields(value: Any) -> Iterator[tuple[int, str]]:
    """Outermost first, each with its rank. A record in an array is one field."""
    pending = [("", "", value)]
    for place, key, each in pending:
        if isinstance(each, list):
            yield 3 if "]." in place else 1, f"{place or 'array'}: {len(each)} items"
            pending += [(f"{place}[{n}]", "", item) for n, item in enumerate(each[:30])]
        elif not isinstance(each, dict):
            yield _rank(key, each) if place == key else max(_rank(key, each), 2), f"{place}={_scalar(each)}"
        else:
            flat = [name for name, item in each.items() if place.endswith("]") and not isinstance(item, dict | list)]
            pending += [(f"{place}.{name}".lstrip("."), name, each[name]) for name in each if name not in flat]
            if flat:
                flat.sort(key=lambda name: (_rank(name, each[name]), name == "html_url"))
                yield 2, f"{place}: {' '.join(fitting((f'{name}={_scalar(each[name])}' for name in flat), 140))}"


def _rank(key: str, value: Any) -> int:
    """What a record is and how it stands come first; empty values and addresses last."""
    if value in (None, "") or (str(value).startswith("http") and key != "html_url"):
        return 3
    return 0 if _MAIN_KEY.fullmatch(key) else 1


def _scalar(value: Any) -> str:
    if isinstance(value, _Number):
        return value
    return json.dumps(clipped(value, _VALUE_CHARS) if isinstance(value, str) else value, ensure_ascii=False)


def under_headings(lines: list[str], room_chars: int) -> list[str]:
    """Files that are indented under headings, as in `git status`: each stays with its own. Empty for other text."""
    sections: list[tuple[str, list[str]]] = []
    for line in filter(str.strip, lines):
        if not line[0].isspace():
            sections.append((line, []))
        elif sections and not line.lstrip().startswith(("(", "（")):  # not a hint
            sections[-1][1].append(" ".join(line.split()))
    lists = [(heading, entries) for heading, entries in sections if entries]
    if not lists or not all(
        head.endswith((":", "：")) and all(map(_FILE_ENTRY.fullmatch, rest)) for head, rest in lists
    ):
        return []
    if sum(len(heading) for heading, _ in sections) > 2 * room_chars:
        return []
    room = 2 * room_chars // len(lists)
    return [line for head, entries in sections for line in listed(head[:-1], entries, room) or [clipped(head)]]
