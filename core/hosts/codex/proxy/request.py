"""Reads a request to the Responses API, as Codex sends it. No I/O."""

import gzip
import html
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import orjson

from dopt.core.base.zstd import zstd
from dopt.core.calls.user_text import typed
from dopt.core.logs.entries import text_of

Json = dict[str, Any]
CALLS = ("function_call", "custom_tool_call")
OUTPUTS = ("function_call_output", "custom_tool_call_output")
_AGENTS = ("", "collab_spawn", "review")  # the other subagents judge approvals or write Codex's own memory
_CWD = re.compile(r"<environment_context>.{0,2000}?<cwd>([^<]+)</cwd>", re.DOTALL)
_Codings = dict[str, Callable[[bytes], bytes]]
_UNPACK: _Codings = {
    "": bytes,
    "gzip": gzip.decompress,
    "zstd": zstd.decompress,
}
_PACK: _Codings = {
    "": bytes,
    "gzip": lambda data: gzip.compress(data, 1),
    "zstd": lambda data: zstd.compress(data, 1),
}


@dataclass(frozen=True)
class Exchange:
    """A tool's output and its call, by their places in the input."""

    name: str  # for the engine: the call id, made unique
    call: int | None
    output: int


class Request:
    """Raises ValueError for what is not a whole history of one of Codex's agents."""

    def __init__(self, headers: Mapping[str, str], raw: bytes) -> None:
        self.raw, self._coding = raw, headers.get("content-encoding", "")
        self.thread = headers.get("thread-id", "")
        if not self.thread or self._coding not in _UNPACK or headers.get("x-openai-subagent", "") not in _AGENTS:
            raise ValueError("not an agent's request")
        try:
            self.plain: bytes = _UNPACK[self._coding](raw)
            self.body: Json = orjson.loads(self.plain)
            self.items: list[Json] = self.body["input"]
            self.keys = _keys(self.items)
            about = orjson.loads(headers.get("x-codex-turn-metadata") or "{}")
            self.kind: str = about.get("request_kind", "turn")
        except (KeyError, TypeError, AttributeError, OSError, EOFError, zlib.error, zstd.ZstdError) as error:
            raise ValueError("not a Responses request") from error
        if not self.items or self.body.get("previous_response_id"):
            raise ValueError("not a whole history")
        self.model = str(self.body.get("model", ""))
        self.parent = headers.get("x-codex-parent-thread-id", "")
        self.forked_from = str(about.get("forked_from_thread_id") or "")
        self.turn = str(about.get("turn_id", ""))
        self.window = headers.get("x-codex-window-id", "").rpartition(":")[2]  # goes up with each summary

    def encode(self, body: Json) -> bytes:
        return _PACK[self._coding](orjson.dumps(body))

    @cached_property
    def catalogue_at(self) -> int | None:
        """In code mode the tools are an item of the input, and more can be appended."""
        return next((at for at, item in enumerate(self.items[:8]) if item.get("type") == "additional_tools"), None)

    @property
    def tools(self) -> list[Json]:
        holder = self.body if self.catalogue_at is None else self.items[self.catalogue_at]
        return holder.get("tools") or []

    @property
    def workspace(self) -> str:
        for item in reversed(self.items):
            if item.get("role") == "user" and (found := _CWD.search(text_of(item.get("content")))):
                return html.unescape(found[1])
        return ""

    def after(self, key: str) -> int:
        """The place that follows an item; 0 if it is not there."""
        return next((at + 1 for at in reversed(range(len(self.keys))) if self.keys[at] == key), 0)

    @property
    def unanswered(self) -> int:
        """The place that follows the model's last item."""
        return next((at + 1 for at in reversed(range(len(self.items))) if from_model(self.items[at])), 0)

    def exchanges(self) -> Iterator[Exchange]:
        """Some providers repeat call ids, and a script can give one call several outputs."""
        calls: dict[str, int] = {}
        counts: dict[str, int] = {}
        for at, item in enumerate(self.items):
            kind = item.get("type")
            if kind in CALLS:
                calls[item.get("call_id", "")] = at
            elif kind in OUTPUTS and (call_id := item.get("call_id")):
                count = counts[call_id] = counts.get(call_id, 0) + 1
                yield Exchange(call_id if count == 1 else f"{call_id}#{count}", calls.get(call_id), at)


def from_model(item: Json) -> bool:
    kind = item.get("type", "")
    return bool(item.get("role") == "assistant" or kind == "reasoning" or kind.endswith("_call"))


def typed_text(item: Json) -> str:
    """What a person typed, if this is their message."""
    return typed(text_of(item.get("content"))) if item.get("role") == "user" else ""


def output_text(item: Json) -> str | None:
    """None if it holds more than text, such as an image, which must keep its place."""
    output = item.get("output")
    plain = isinstance(output, list) and all(block.get("type") == "input_text" for block in output)
    return text_of(output) if plain or isinstance(output, str) else None


def with_output(item: Json, text: str) -> Json:
    return {"output": text if isinstance(item["output"], str) else [{"type": "input_text", "text": text}]}


def tool_name(call: Json) -> str:
    namespace, name = call.get("namespace") or "", call.get("name", "")
    return f"{namespace.removesuffix('__')}__{name}" if namespace.startswith("mcp__") else str(name)


def arguments_of(call: Json) -> Json:
    given = call.get("input", call.get("arguments", ""))
    if "input" not in call and isinstance(given, str):
        try:
            if isinstance(parsed := orjson.loads(given), dict):
                return parsed
        except orjson.JSONDecodeError:
            pass
    return {"input": given}


def with_arguments(call: Json, arguments: Json) -> Json:
    return {"input": arguments["input"]} if "input" in call else {"arguments": orjson.dumps(arguments).decode()}


def _keys(items: list[Json]) -> list[str]:
    """A name for each item that holds through retries, resumes and forks: Codex keeps the ids in its log."""
    keys = [
        f"{item.get('type')}:{item.get('id') or zlib.crc32(orjson.dumps(item))}:{item.get('call_id', '')}"
        for item in items
    ]
    if len(set(keys)) < len(keys):
        seen: Counter[str] = Counter()
        for at, key in enumerate(keys):
            keys[at] += "+" * bool(seen[key]) + str(seen[key] or "")
            seen[key] += 1
    return keys
