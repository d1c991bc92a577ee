"""A request as the scripted model got it, with what tests want to know of it."""

import json
from dataclasses import dataclass, field

from tests.rig.prompt import Prompt
from tests.rig.wire import Reply


@dataclass
class Request:
    path: str
    headers: dict
    raw: bytes
    body: dict
    prompt: Prompt = field(repr=False)
    at: float = 0  # by `time.perf_counter`, as is `answered`
    answered: float = 0
    reply: Reply | None = None  # None: refused
    play: int | None = None  # None: refused, or a side request, such as for a title or a summary

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def messages(self):
        return self.prompt.messages

    @property
    def head(self):
        """Tools and system prompt, in a form that can be compared between requests."""
        return [block.data.decode() for block in self.prompt.head]

    @property
    def history(self):
        """The messages' blocks, in a form that can be compared between requests."""
        return [block.data.decode() for block in self.prompt.history]

    @property
    def tools(self):
        return [tool.get("function", tool).get("name") for tool in self.body.get("tools", [])]

    @property
    def said(self):
        """The user's side, without tool results."""
        users = [item for item in self.messages if item.get("role") == "user" or item.get("type") == "agent_message"]
        return "\n".join(_flat(item["content"]) for item in users)

    @property
    def results(self):
        """{call id: text}"""
        found = {}
        for item in self.messages:
            if item.get("role") == "tool":
                found[item["tool_call_id"]] = _flat(item["content"])
            elif "output" in item:
                found[item["call_id"]] = _flat(item["output"])
            elif isinstance(item.get("content"), list):
                results = [block for block in item["content"] if block.get("type") == "tool_result"]
                found |= {block["tool_use_id"]: _flat(block.get("content", "")) for block in results}
        return found

    @property
    def asks_for_summary(self):
        return (
            self.headers.get("x-claude-code-request-class") == "compaction"
            or "x-deepseek-harness-compact" in self.headers
            or '"compaction"' in self.headers.get("x-codex-turn-metadata", "")
        )

    def extends(self, earlier):
        """Whether all of an earlier request is still there unchanged, as the cache needs."""
        return self.head == earlier.head and self.history[: len(earlier.history)] == earlier.history


def _flat(content):
    if isinstance(content, str):
        return content
    return "\n".join(text for block in content if (text := block.get("text") or block.get("encrypted_content")))
