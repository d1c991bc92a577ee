"""What a log says happened, in the same terms for every host."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import orjson

from dopt.core.billing.meter import Usage

Json = dict[str, Any]


@dataclass(frozen=True)
class Header:
    session: str  # as the host names it
    workspace: str = ""
    parent: str | None = None


@dataclass(frozen=True)
class Said:
    """A message from the user."""

    at: float
    text: str


@dataclass(frozen=True)
class Returned:
    at: float
    call_id: str
    text: str
    is_error: bool = False


@dataclass
class Step:
    """One model request and its answer."""

    id: str
    at: float
    model: str = ""
    text: str = ""
    calls: list[Json] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)

    def say(self, text: str) -> None:
        self.text += f"\n{text}" if self.text and text else text

    def call(self, call_id: object, name: object, arguments: object) -> None:
        if all(call["id"] != call_id for call in self.calls):
            self.calls.append({"id": string(call_id), "name": string(name), "arguments": _arguments(arguments)})

    @property
    def fingerprint(self) -> int | None:
        """The same in every log that holds a copy of this request; None if too little is known to tell."""
        if not (self.id or self.calls):
            return None
        facts = repr((self.id, self.usage.prompt, [call["id"] for call in self.calls]))
        return int.from_bytes(hashlib.blake2b(facts.encode(), digest_size=7).digest())


@dataclass(frozen=True)
class Compacted:
    """The host put its own summary in place of the history."""

    at: float


@dataclass(frozen=True)
class Catalogue:
    chars: dict[str, int]  # of each tool's definition


LogEntry = Said | Returned | Step | Compacted | Catalogue


class Unknown(ValueError):
    """A row that is not of this format."""


class Format:
    """Turns one log's rows into entries, each with the subagent that it belongs to, or "" for the log's own agent."""

    host = ""

    def __init__(self) -> None:
        self.with_dopt = False  # for signs that only this host's logs have

    @staticmethod
    def header(row: Json) -> Header | None:
        """Whose log it is, if this row shows that it is in this format."""
        raise NotImplementedError

    def read(self, row: Json) -> Iterator[tuple[str, LogEntry]]:
        raise NotImplementedError

    def finish(self) -> Iterator[tuple[str, LogEntry]]:
        return iter(())


class Pending:
    """A step that later rows may still add to, and what has happened since."""

    def __init__(self) -> None:
        self.step: Step | None = None
        self.after: list[LogEntry] = []

    def add(self, entry: LogEntry) -> list[LogEntry]:
        """Gives what is ready to pass on."""
        if self.step:
            self.after.append(entry)
        return [] if self.step else [entry]

    def replace(self, step: Step | None) -> list[LogEntry]:
        ready = [self.step, *self.after] if self.step else []
        self.step, self.after = step, []
        return ready


def string(value: object) -> str:
    if not isinstance(value, str):
        raise Unknown
    return value


def count(fields: Json, name: str) -> float:
    value = fields.get(name) or 0
    if not (isinstance(value, int | float) and 0 <= value < 1e12):
        raise Unknown
    return value


def text_of(content: Any) -> str:
    """The text in a string or a list of blocks; images and reasoning have none."""
    if isinstance(content, str):
        return content
    kinds = ("text", "input_text", "output_text")
    return "\n".join([block["text"] for block in content or () if block.get("type") in kinds])


def seconds(stamp: object) -> float:
    """From ISO text or milliseconds; 0 if there is no time."""
    try:
        if isinstance(stamp, str):
            moment = datetime.fromisoformat(stamp)
            stamp = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000
    except ValueError:
        return 0
    return stamp / 1000 if isinstance(stamp, int | float) and 0 < stamp < 1e13 else 0


def catalogue(tools: list[Json]) -> Catalogue:
    """A namespace counts as its members. Deferred tools cost nothing until they are loaded."""
    members = [member for tool in tools for member in (tool["tools"] if tool.get("type") == "namespace" else [tool])]
    return Catalogue(
        {
            string(tool["name"]): len(json.dumps(tool, ensure_ascii=False, separators=(",", ":")))
            for tool in members
            if "name" in tool and not (tool.get("defer_loading") or tool.get("deferLoading"))
        }
    )


def _arguments(value: object) -> object:
    if not isinstance(value, str):
        return value or {}
    try:
        return parsed if isinstance(parsed := orjson.loads(value), dict) else {"input": value}
    except orjson.JSONDecodeError:
        return {"input": value}
