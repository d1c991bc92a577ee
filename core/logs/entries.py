"""What a log says happened, in the same terms for every host."""

import hashlib
import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import orjson

from dopt.core.billing.meter import Usage

Json = dict[str, Any]


@dataclass(frozen=True)
class LogHeader:
    session: str  # as the host names it
    workspace: str = ""
    parent: str | None = None


@dataclass(frozen=True)
class LoggedMessage:
    """A message from the user."""

    at: float
    text: str


@dataclass(frozen=True)
class LoggedResult:
    at: float
    call_id: str
    text: str
    is_error: bool = False


@dataclass
class LoggedStep:
    """One model request and its answer."""

    id: str
    at: float
    model: str = ""
    text: str = ""
    calls: list[Json] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    fast: bool = False
    also_billed: list[tuple[str, Usage]] = field(default_factory=list)  # by model: what is not of this prompt

    def add_text(self, text: str) -> None:
        self.text += f"\n{text}" if self.text and text else text

    def add_call(self, call_id: object, name: object, arguments: object) -> None:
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
class LoggedCompaction:
    """The host put its own summary in place of the history."""

    at: float


@dataclass(frozen=True)
class LoggedTools:
    chars: dict[str, int]  # of each tool's definition


LogEntry = LoggedMessage | LoggedResult | LoggedStep | LoggedCompaction | LoggedTools


@dataclass(slots=True)
class LoggedRequest:
    """What one request used, without its text."""

    identity: object  # its repr is the same in every copy of the request, and in no other of this host
    at: float
    model: str  # as it is billed
    usage: Usage
    workspace: str
    host_usd: float = 0  # what the host reckons it cost; 0: it does not say
    repository: int = 0  # the same for all checkouts of one remote repository; 0: the log does not say


class UnknownRow(ValueError):
    """A row that is not of this format."""


class OpenStep:
    """A step that later rows may still add to. Entries that follow it are held back until it is complete."""

    def __init__(self) -> None:
        self.step: LoggedStep | None = None
        self.after: list[LogEntry] = []

    def add(self, entry: LogEntry) -> list[LogEntry]:
        """Returns the entry if no step is open; otherwise holds it back."""
        if self.step:
            self.after.append(entry)
        return [] if self.step else [entry]

    def replace(self, step: LoggedStep | None) -> list[LogEntry]:
        """Open another step, or none. Returns the completed step and the entries that were held back."""
        ready = [self.step, *self.after] if self.step else []
        self.step, self.after = step, []
        return ready


WRONG_SHAPE = (LookupError, TypeError, AttributeError, ValueError)  # what reading a row of another shape raises


def string(value: object) -> str:
    if not isinstance(value, str):
        raise UnknownRow
    return value


def count(fields: Json, name: str) -> float:
    value = fields.get(name) or 0
    if not (isinstance(value, int | float) and 0 <= value < 1e12):
        raise UnknownRow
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


def catalogue(tools: list[Json]) -> LoggedTools:
    """A namespace counts as its members. Deferred tools cost nothing until they are loaded."""
    members = [member for tool in tools for member in (tool["tools"] if tool.get("type") == "namespace" else [tool])]
    return LoggedTools(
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
