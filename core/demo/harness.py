"""A stand-in for a coding agent. It keeps the history that the engine leaves it, and is billed for exactly that."""

import json
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from dopt.core.billing.tokens import estimate, flat
from dopt.core.engine.engine import Engine
from dopt.core.engine.replies import Reply
from dopt.core.protocol.own_tools import ToolDefinition, own_tool

MODEL = "claude-sonnet-4-5"
HEAD = {"system prompt": 3100, "instruction files": 1700, "skills": 1200}  # in tokens, beside the tools
CACHE_LIFE_S = 300
FRAME_TOKENS = 20  # around each message
TOOL_CHARS = {
    "Bash": 9200,
    "Task": 5600,
    "TodoWrite": 7400,
    "Grep": 3100,
    "Read": 2300,
    "Edit": 1800,
    "Write": 1100,
    "Glob": 1000,
    "WebFetch": 1900,
    "WebSearch": 1700,
    "NotebookEdit": 1600,
    "mcp__figma__get_design": 4300,
    "mcp__linear__create_issue": 3600,
}


@dataclass(frozen=True)
class ScriptedStep:
    """One step of the model. With no tool, it ends the turn."""

    prose: str
    tool: str = ""
    arguments: Any = None
    output: str = ""  # of one of the host's tools; dopt's own are really run
    failed: bool = False


class Harness:
    def __init__(
        self, engine: Engine, session: str, host: str, workspace: str, model: str = MODEL, **start: Any
    ) -> None:
        self.engine, self.session, self.host, self.workspace = engine, session, host, workspace
        self.model, self.steps, self.started = model, 0, time.time()
        self.lag_s = 0.0  # by which its events are dated back
        self._cached_at = 0.0
        self._history: dict[str, int] = {}  # tokens, by message
        self._cached: list[tuple[str, int]] = []
        self._tools: list[ToolDefinition] = []
        self._hidden: list[str] = []
        self._send("start", host=host, model=model, workspace=workspace, **start)
        head = HEAD | {"tools": 0, "MCP": 0}
        for name, chars in TOOL_CHARS.items():
            head["MCP" if name.startswith("mcp__") else "tools"] += chars // 4
        self._send("catalogue", tools=[{"name": name, "chars": chars} for name, chars in TOOL_CHARS.items()], head=head)

    def user(self, text: str) -> None:
        self._append(text)
        self._send("user", text=text)

    def possible(self, steps: Iterable[ScriptedStep]) -> Iterator[ScriptedStep]:
        """Without the calls of dopt's tools while those are not on offer, as at tier 0."""
        return (
            each for each in steps if not own_tool(each.tool) or any(each.tool == tool["name"] for tool in self._tools)
        )

    def step(self, scripted: ScriptedStep) -> None:
        """A step whose tool is not on offer, such as a hidden one, becomes a remark."""
        self._send("step")
        if isinstance(scripted.arguments, dict) and "file_path" in scripted.arguments:  # hosts ask for whole paths
            whole = {"file_path": str(Path(self.workspace, scripted.arguments["file_path"]))}
            scripted = replace(scripted, arguments=scripted.arguments | whole)
        offered = {"", *TOOL_CHARS, *(tool["name"] for tool in self._tools)} - {*self._hidden}
        if scripted.tool not in offered:
            scripted = ScriptedStep(f"{scripted.tool} is not on offer, so I go on without it.")
        self.steps += 1
        call_id, usage = f"call-{self.steps}", self._request()
        calls = [{"id": call_id, "name": scripted.tool, "arguments": scripted.arguments}] if scripted.tool else []
        usage["output"] = self._append(scripted.prose) + self._append(flat(scripted.arguments or ""), f"{call_id}.in")
        self._send("assistant", text=scripted.prose, calls=calls, usage=usage)
        if scripted.tool:
            call = {"call_id": call_id, "tool": scripted.tool, "arguments": scripted.arguments}
            if own_tool(scripted.tool):
                reply = self._send("call", **call)
            else:
                reply = self._send("result", **call, text=scripted.output, is_error=scripted.failed)
            self._append(reply.get("text", scripted.output), call_id)

    def end(self) -> None:
        self._send("end")

    @property
    def _now(self) -> float:
        return time.time() - self.lag_s

    def _request(self) -> dict[str, int]:
        """Billed as by a prefix cache: what the last request began with is read, and the rest is written."""
        tools = sum(chars // 4 for name, chars in TOOL_CHARS.items() if name not in self._hidden)
        tools += estimate(json.dumps(self._tools, separators=(",", ":"))) if self._tools else 0
        prompt = [("tools", tools), ("system", sum(HEAD.values())), *self._history.items()]
        if self._now - self._cached_at > CACHE_LIFE_S:
            self._cached = []
        self._cached_at = self._now
        same = takewhile(lambda both: both[0] == both[1], zip(prompt, self._cached, strict=False))
        read, self._cached = sum(tokens for (_, tokens), _ in same), prompt
        return {"cache_read": read, "cache_write": sum(tokens for _, tokens in prompt) - read}

    def _append(self, text: str, name: str = "") -> int:
        tokens = self._history[name or f"text-{len(self._history)}"] = estimate(text) + FRAME_TOKENS
        return tokens

    def _send(self, event: str, **fields: Any) -> Reply:
        reply = self.engine.handle({"event": event, "session": self.session, "at": self._now, **fields})
        self._tools, self._hidden = reply.get("tools", self._tools), reply.get("hide", self._hidden)
        for call_id, text in reply.get("rewrite", {}).get("results", {}).items():
            self._append(text, call_id)
        for call_id, arguments in reply.get("rewrite", {}).get("calls", {}).items():
            self._append(flat(arguments), f"{call_id}.in")
        if "inject" in reply:
            self._append(reply["inject"])
        return reply
