"""Minifies JSON and writes like objects as a table. Numbers, types, order and repeated keys stay as they were."""

import json
import re
from itertools import groupby
from json.encoder import encode_basestring
from typing import Any

from dopt.core.base.markers import marker
from dopt.core.savings.rows import Row, size

MAX_DEPTH = 64
LEAST_ROWS = 3
TABLE = marker("objects as rows, keys first")
LINES_TABLE = marker("one object a line as rows, keys first")

_OPENINGS = ('{"', '{ "', "[{", '["', "[ ", "[[")
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


class _WrittenNumber(str):
    """As it was written: a float would turn 1.10 into 1.1."""


class _Object(tuple[tuple[str, Any], ...]):
    pass


_DECODER = json.JSONDecoder(
    object_pairs_hook=_Object, parse_float=_WrittenNumber, parse_int=_WrittenNumber, parse_constant=_WrittenNumber
)


def compact_json(rows: list[Row]) -> list[Row]:
    if not any(row.text.startswith(("{", "[")) for row in rows):
        return rows
    pieces: list[tuple[list[Row], Any]] = []
    at = 0
    while at < len(rows):
        end = _end_of_value(rows, at)
        block = rows[at : end or at + 1]
        pieces.append((block, _parsed(block) if end else None))
        at += len(block)
    compact: list[Row] = []
    for keys, group in groupby(pieces, lambda piece: _keys(piece[1])):
        alike = list(group)
        singly = [row for block, value in alike for row in _rewritten(block, value)]
        compact += min(singly, _lines_table(alike) or singly, key=size) if keys and len(alike) >= LEAST_ROWS else singly
    return compact


def _end_of_value(rows: list[Row], at: int) -> int | None:
    """A value starts in the first column, and is on one line or closes at the next line that is not indented."""
    text = rows[at].text.rstrip()
    if rows[at].exact or not text.startswith(("{", "[")):
        return None
    if len(text) > 1:
        return at + 1 if text.startswith(_OPENINGS) and text.endswith(("}", "]")) else None
    end = next((n for n in range(at + 1, len(rows)) if rows[n].text[:1] not in " \t\r"), None)
    return end + 1 if end and rows[end].text.rstrip() in ("}", "]") else None


def _parsed(block: list[Row]) -> Any:
    try:
        return _DECODER.decode("\n".join([row.text for row in block]))
    except (ValueError, RecursionError):
        return None


def _keys(value: Any) -> tuple[str, ...]:
    return tuple([key for key, _ in value]) if isinstance(value, _Object) else ()


def _rewritten(block: list[Row], value: Any) -> list[Row]:
    if value is None or (text := _text(value)) is None:
        return block
    rows = [Row(line, block[0].first, block[-1].last) for line in text.split("\n")]
    return rows if size(rows) < size(block) else block


def _lines_table(alike: list[tuple[list[Row], Any]]) -> list[Row] | None:
    start = alike[0][0][0].first
    table = [Row(f"{LINES_TABLE} {_text(list(_keys(alike[0][1])))}", start, start)]
    for block, value in alike:
        if (text := _text(_Cells(item for _, item in value))) is None:
            return None
        table += [Row(line, block[0].first, block[-1].last) for line in text.split("\n")]
    return table


class _Cells(list[Any]):
    """The values of one object, which are never a table themselves."""


def _text(value: Any) -> str | None:
    try:
        return _UNPRINTABLE.sub(lambda char: f"\\u{ord(char[0]):04x}", _written(value, 1))
    except RecursionError:
        return None


def _written(value: Any, depth: int) -> str:
    if isinstance(value, str):
        return value if isinstance(value, _WrittenNumber) else encode_basestring(value)
    if not isinstance(value, _Object | list):
        return "null" if value is None else "true" if value else "false"
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(value, _Object):
        return "{" + ",".join([f"{encode_basestring(key)}:{_written(item, depth + 1)}" for key, item in value]) + "}"
    if not isinstance(value, _Cells) and _pays_as_table(value):
        rows = [list(_keys(value[0])), *(_Cells(item for _, item in record) for record in value)]
        return TABLE + "[" + ",\n".join([_written(row, depth + 1) for row in rows]) + "]"
    return "[" + ",".join([_written(item, depth + 1) for item in value]) + "]"


def _pays_as_table(records: list[Any]) -> bool:
    if len(records) < LEAST_ROWS or not (keys := _keys(records[0])):
        return False
    saved = (len(records) - 1) * sum(len(key) + 3 for key in keys) - len(records)
    return saved > 2 * len(TABLE) and all(_keys(record) == keys for record in records)
