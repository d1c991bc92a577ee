"""Tool calls with their results: as they first came, and as the model sees them now."""

import json
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Any

from dopt.core.base.markers import result_id
from dopt.core.store.database import Store, pack, storable, unpack


class Age(IntEnum):
    FRESH = 0
    DIGEST = 1
    BRIEF = 2  # a digest that has aged again
    GONE = 3  # the host's own summary took its place


@dataclass(frozen=True)
class Result:
    """What is known of a result without loading its text."""

    number: int
    session: str
    call_id: str
    tool: str
    summary: str  # the command or path, on one line
    step: int
    at: float
    is_error: bool
    chars: int
    shown_chars: int
    modes: tuple[str, ...]
    age: Age
    pointers: tuple[int, ...]  # results whose text this one points to
    ran: str  # the command, if a custom tool ran it

    @property
    def id(self) -> str:
        return result_id(self.number)


_COLUMNS = [each.name for each in fields(Result)]


@dataclass(frozen=True)
class CallContent:
    arguments: Any
    text: str


def add(
    store: Store,
    session: str,
    call_id: str,
    tool: str,
    summary: str,
    step: int,
    original: CallContent,
    is_error: bool,
    ran: str = "",
) -> int:
    """Commit an original, and give its number."""
    row = {
        "session": session,
        "call_id": call_id,
        "tool": tool,
        "summary": storable(summary),
        "step": step,
        "at": time.time(),
        "is_error": is_error,
        "chars": len(original.text),
        "shown_chars": len(original.text),
        "ran": storable(ran),
    }
    with store.transaction():
        number = store.insert("results", row)
        store.query("INSERT INTO originals VALUES (?, ?, ?)", number, _pack(original.arguments), pack(original.text))
    return number


def show(
    store: Store, number: int, text: str, arguments: Any, modes: Iterable[str], age: Age, pointers: Iterable[int]
) -> None:
    """Record what the model sees in place of an original. `arguments` None: they stay as shown."""
    store.query(
        "UPDATE results SET shown_chars = ?, modes = ?, age = ?, pointers = ? WHERE number = ?",
        len(text),
        " ".join(modes),
        age,
        " ".join(map(str, pointers)),
        number,
    )
    store.query(
        "INSERT INTO shown VALUES (?1, ?2, ?3) "
        "ON CONFLICT (number) DO UPDATE SET arguments = coalesce(?2, arguments), text = ?3",
        number,
        arguments and _pack(arguments),
        pack(text),
    )


def skip_past(store: Store, number: int) -> None:
    """Give out no number up to this one: markers in a context still name them."""
    with store.transaction():
        last = store.query("SELECT seq FROM sqlite_sequence WHERE name = 'results'")
        store.query("DELETE FROM sqlite_sequence WHERE name = 'results'")
        store.query("INSERT INTO sqlite_sequence VALUES ('results', ?)", max([number, *(seq for (seq,) in last)]))


def rename(store: Store, number: int, call_id: str) -> None:
    store.query("UPDATE results SET call_id = ? WHERE number = ?", call_id, number)


def set_gone(store: Store, number: int) -> None:
    store.query("UPDATE results SET age = ? WHERE number = ?", Age.GONE, number)


def mark_gone(store: Store, session: str, kept: Iterable[int]) -> None:
    store.query(
        "UPDATE results SET age = ? WHERE session = ? AND age != ? AND number NOT IN (SELECT value FROM json_each(?))",
        Age.GONE,
        session,
        Age.GONE,
        json.dumps(list(kept)),
    )


def find(store: Store, number: int) -> Result | None:
    return next(_select(store, "number = ?", number), None)


def by_call(store: Store, session: str, call_id: str) -> Result | None:
    return next(_select(store, "session = ? AND call_id = ? ORDER BY number DESC LIMIT 1", session, call_id), None)


def of_session(store: Store, session: str, limit: int = -1) -> list[Result]:
    """Newest first."""
    return list(_select(store, "session = ? ORDER BY number DESC LIMIT ?", session, limit))


def original(store: Store, number: int) -> CallContent:
    arguments, text = store.query("SELECT arguments, text FROM originals WHERE number = ?", number)[0]
    return CallContent(json.loads(unpack(arguments)), unpack(text))


def shown(store: Store, number: int) -> CallContent:
    arguments, text = store.query(
        "SELECT coalesce(s.arguments, o.arguments), coalesce(s.text, o.text) "
        "FROM originals o LEFT JOIN shown s USING (number) WHERE number = ?",
        number,
    )[0]
    return CallContent(json.loads(unpack(arguments)), unpack(text))


def _pack(arguments: Any) -> bytes:
    return pack(json.dumps(arguments, ensure_ascii=False))  # orjson takes neither huge integers nor lone surrogates


def _select(store: Store, where: str, *values: object) -> Iterator[Result]:
    for row in store.query(f"SELECT {', '.join(_COLUMNS)} FROM results WHERE {where}", *values):
        found = dict(zip(_COLUMNS, row, strict=True))
        found["is_error"], found["age"] = bool(found["is_error"]), Age(found["age"])
        found["modes"], found["pointers"] = tuple(found["modes"].split()), tuple(map(int, found["pointers"].split()))
        yield Result(**found)
