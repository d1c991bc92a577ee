"""A request of any wire format as the provider sees it: one row of blocks, at four bytes a token."""

import hashlib
import json
from dataclasses import dataclass

import orjson

from tests.rig.model_id import ModelId

BYTES_PER_TOKEN = 4
IMAGE_TOKENS = 800
THINKING = ("thinking", "redacted_thinking", "reasoning")
REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details")  # of Chat Completions
_NOT_OF_EVERY_BLOCK = {"content", "tool_calls", *REASONING_FIELDS, "id"}  # a Responses item's id is in no prompt


@dataclass(slots=True)
class Block:
    where: str  # as Anthropic's errors name it
    kind: str
    value: dict
    data: bytes  # without cache marks, which move between requests
    marks: list[dict]


class Prompt:
    """`api` is "messages", "chat" or "responses"."""

    def __init__(self, api, body):
        self.api, self.body, self.model = api, body, ModelId.parse(body.get("model", "mock"))
        self.tools = body.get("tools") or []
        items = body.get("messages") or body.get("input") or []
        self.messages = [{"role": "user", "content": items}] if isinstance(items, str) else items
        self.head = [
            _block(f"tools.{n}", "tool", tool) for n, tool in enumerate(self.tools) if not tool.get("defer_loading")
        ]
        self.head += [
            _block(f"system.{n}", "text", each)
            for n, each in enumerate(listed(body.get("system") or body.get("instructions")))
            if "x-anthropic-billing-header" not in each.get("text", "")
        ]
        self.history = [block for n, each in enumerate(self.messages) for block in _blocks_of(f"messages.{n}", each)]
        self.blocks = self.head + self.history
        self.tokens = sum(len(block.data) for block in self.blocks) // BYTES_PER_TOKEN

    @property
    def thinking_is_off(self):
        switch, effort = self.body.get("thinking") or {}, (self.body.get("reasoning") or {}).get("effort")
        return switch.get("type") == "disabled" or "none" in (effort, self.body.get("reasoning_effort"))

    @property
    def thinking_is_manual(self):
        return self.model.family == "claude" and (self.body.get("thinking") or {}).get("type") == "enabled"

    def replies_in_turn(self):
        """The assistant's messages since the user last spoke. What comes with a tool's result begins no turn."""
        replies = []
        for message in reversed(self.messages):
            if message.get("role") == "assistant":
                replies.insert(0, message)
            elif message.get("role") == "user" and "tool_result" not in kinds(message):
                break
        return replies


def listed(content):
    if not content:
        return []
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def kinds(message):
    return [block.get("type") for block in listed(message.get("content"))]


def _blocks_of(where, message):
    if message.get("type") == "reasoning":
        return [_block(where, "reasoning", message)]
    rest = {key: value for key, value in message.items() if key not in _NOT_OF_EVERY_BLOCK}
    mark = rest.pop("cache_control", None)
    parts = [(each.get("type"), each) for each in listed(message.get("content"))]
    if message.get("role") == "tool":
        parts = [("tool_result", each) for _, each in parts]
    if reasoning := {key: message[key] for key in REASONING_FIELDS if message.get(key)}:
        parts.insert(0, ("reasoning", reasoning))
    parts += [("tool_use", each) for each in message.get("tool_calls") or []]
    blocks = [_block(f"{where}.content.{n}", kind, each, rest) for n, (kind, each) in enumerate(parts)]
    blocks = blocks or [_block(where, rest.get("type", "empty"), rest)]
    if mark and not blocks[-1].marks:
        blocks[-1].marks.append(mark)
    return blocks


def _block(where, kind, value, message=None):
    whole, marks = value if message is None else {**message, "block": value}, []
    data = _dump(whole)
    if b'cache_control"' in data or b'"prompt_cache_breakpoint"' in data or b"base64" in data:
        data = _dump(_steady(whole, marks))
    return Block(where, kind, value, data, marks)


def _dump(value):
    try:
        return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
    except TypeError:  # half of a surrogate pair, or a huge integer
        return json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":")).encode(errors="replace")


def _steady(value, marks):
    """Moves the cache marks to `marks`, and gives an image the size that its pixels would cost."""
    if isinstance(value, list):
        return [_steady(each, marks) for each in value]
    if isinstance(value, str) and value.startswith("data:image/"):
        return _image(value)
    if not isinstance(value, dict):
        return value
    if value.get("type") == "base64":
        return _image(value["data"])
    names = ("cache_control", "prompt_cache_breakpoint")
    marks += [value[name] for name in names if isinstance(value.get(name), dict)]
    return {key: _steady(each, marks) for key, each in value.items() if key not in names}


def _image(data):
    return hashlib.sha256(data.encode()).hexdigest().ljust(IMAGE_TOKENS * BYTES_PER_TOKEN)
