"""Reads a request to the Responses API, as Codex sends it. No I/O."""

import gzip
import html
import os
import re
import zlib
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import orjson

from dopt.core.base.zstd import zstd
from dopt.core.logs.entries import text_of

Json = dict[str, Any]
CALLS = ("function_call", "custom_tool_call")
OUTPUTS = ("function_call_output", "custom_tool_call_output")
STOPPED = "dopt_stopped__"  # before a tool's name: Codex knows no such tool, and runs nothing
STOPPED_REASON = (
    "Stopped: this call holds one of dopt's markers in place of the text that it stands for. Write the real content."
)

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


class CodexRequest:
    """Raises ValueError for what is not a whole history of one of Codex's agents."""

    def __init__(self, headers: Mapping[str, str], raw: bytes) -> None:
        self.raw, self._coding = raw, headers.get("content-encoding", "")
        self.thread = headers.get("thread-id", "")
        if not self.thread or self._coding not in _UNPACK or headers.get("x-openai-subagent", "") not in _AGENTS:
            raise ValueError("not an agent's request")
        try:
            self.plain: bytes = _UNPACK[self._coding](raw)
            self.body: Json = orjson.loads(self.plain)
            self.items: list[Json] = _as_the_model_made_them(self.body["input"])
            about = orjson.loads(headers.get("x-codex-turn-metadata") or "{}")
            self.kind: str = about.get("request_kind", "turn")
        except (KeyError, TypeError, AttributeError, OSError, EOFError, zlib.error, zstd.ZstdError) as error:
            raise ValueError("not a Responses request") from error
        if not self.items or self.body.get("previous_response_id"):
            raise ValueError("not a whole history")
        self.model = str(self.body.get("model", ""))
        self.parent = headers.get("x-codex-parent-thread-id", "")
        self.has_login = "chatgpt-account-id" in headers  # and not an API key
        self.id = os.urandom(8).hex()
        self.turn = str(about.get("turn_id", ""))
        self.window = headers.get("x-codex-window-id", "").rpartition(":")[2]  # goes up with each summary

    @property
    def is_turn(self) -> bool:
        """Whether it is a step of the conversation, and not a request beside it, such as for a summary."""
        return self.kind == "turn" and bool(self.tools)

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


def from_model(item: Json) -> bool:
    kind = item.get("type", "")
    return bool(item.get("role") == "assistant" or kind == "reasoning" or kind.endswith("_call"))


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


def _as_the_model_made_them(items: list[Json]) -> list[Json]:
    """A call that the proxy renamed, so that Codex would not run it, gets its name back and a result that says why."""
    stopped: set[str] = set()
    restored = []
    for item in items:
        if item.get("type") in CALLS and item["name"].startswith(STOPPED):
            stopped.add(item["call_id"])
            item = item | {"name": item["name"].removeprefix(STOPPED)}
        elif item.get("type") in OUTPUTS and item.get("call_id") in stopped:
            stopped.remove(item["call_id"])
            item = item | {"output": STOPPED_REASON}
        restored.append(item)
    return restored
