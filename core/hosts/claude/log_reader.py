"""Claude Code's log: a row for each content block, every one repeating its message's usage."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from dopt.core.billing.meter import Usage
from dopt.core.billing.prices import fast_name
from dopt.core.calls.user_text import typed
from dopt.core.logs.entries import (
    Json,
    LogEntry,
    LoggedCompaction,
    LoggedMessage,
    LoggedRequest,
    LoggedResult,
    LoggedStep,
    LogHeader,
    OpenStep,
    UnknownRow,
    catalogue,
    count,
    seconds,
    string,
    text_of,
)
from dopt.core.logs.reader import LogReader, host_folder

_IGNORED_TYPES = frozenset(
    """agent-color agent-name agent-setting ai-title api-request api-request-blob api-request-route atis-latch
    attribution-snapshot bridge-session content-replacement cost-state custom-title file-history-delta
    file-history-snapshot last-prompt mode permission-mode pr-link queue-operation summary tag tools-used
    worktree-state""".split()  # noqa: SIM905
)
_OWN_ROUNDS = ("message", "fallback_message")  # the kinds of iteration that a request's own usage covers
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_UNIQUE_ID = re.compile(r"msg_(?:[a-z]+_)?01\w{22,}")  # as Anthropic makes them


class ClaudeLogReader(LogReader):
    host = "claude"

    def __init__(self) -> None:
        super().__init__()
        self._own_agent: str | None = None
        self._open_step: defaultdict[str, OpenStep] = defaultdict(OpenStep)
        self._agents: dict[int, str] = {}  # by the hash of a row's id; also detects a row that is written twice
        self._seen_answers: set[int] = set()

    @staticmethod
    def folders() -> list[Path]:
        homes = ("~/.claude", str(host_folder("XDG_CONFIG_HOME", "~/.config") / "claude"))  # some versions' home
        return list(dict.fromkeys(host_folder("CLAUDE_CONFIG_DIR", home) / "projects" for home in homes))

    @staticmethod
    def header(row: Json) -> LogHeader | None:
        if "sessionId" not in row or not ("parentUuid" in row or row.get("type") in ("user", "assistant")):
            return None
        session, workspace = string(row["sessionId"]), string(row.get("cwd", ""))
        if row.get("isSidechain") and row.get("agentId"):
            return LogHeader(f"{session}/{row['agentId']}", workspace, session)
        return LogHeader(session, workspace)

    @staticmethod
    def header_of_file(header: LogHeader, path: Path) -> LogHeader:
        """A continued session begins with copied rows that still carry the old id, so the file's name counts."""
        name = path.name.partition(".")[0]
        return replace(header, session=name) if not header.parent and _UUID.fullmatch(name) else header

    @staticmethod
    def is_metadata(row: Json) -> bool:
        return "type" in row and bool(row.keys() & {"sessionId", "leafUuid", "snapshot"})

    @staticmethod
    def is_side_file(path: str) -> bool:
        return path.endswith((".meta.json", "sessions-index.json")) or "tool-results" in path

    @staticmethod
    def requests(row: Json, carried: Json) -> Iterator[LoggedRequest]:
        # The agent may change folder as it works, but the session belongs where it began.
        workspace = carried["workspace"] = carried.get("workspace") or string(row.get("cwd", ""))
        if row.get("type") == "progress":
            row = _subagent_row(row) or {}
        message = row.get("message") or {}
        if not (used := message.get("usage")) or message.get("model") == "<synthetic>":
            return
        usage, model, at = _usage(used), string(message.get("model") or ""), seconds(row.get("timestamp"))
        identity = message.get("id") or row.get("uuid") or at
        if not _UNIQUE_ID.fullmatch(str(identity)):  # some gateways give all their answers one id
            identity = (identity, row.get("requestId") or usage.prompt)
        billed_as = fast_name(model) if used.get("speed") == "fast" else model
        yield LoggedRequest(identity, at, billed_as, usage, workspace, count(row, "costUSD"))
        for place, (other_model, other) in enumerate(_beside(used, billed_as)):
            yield LoggedRequest((identity, place), at, other_model, other, workspace)

    def read(self, row: Json) -> Iterator[tuple[str, LogEntry]]:
        if row["type"] == "progress":
            if (inner := _subagent_row(row)) is None:
                return
            self._own_agent = self._own_agent or ""
            row = inner
        kind = row["type"]
        if kind not in ("user", "assistant", "system", "attachment", "api-request-shape"):
            if kind not in _IGNORED_TYPES:
                raise UnknownRow
            return
        # Older versions give each partial form of a message the same row id.
        if kind != "assistant" and hash(row.get("uuid")) in self._agents:
            return
        agent = self._agent(row)
        for entry in self._entries(kind, row, self._open_step[agent]):
            yield agent, entry

    def finish(self) -> Iterator[tuple[str, LogEntry]]:
        return ((agent, entry) for agent, open_step in self._open_step.items() for entry in open_step.replace(None))

    def _agent(self, row: Json) -> str:
        """Older versions write subagents into their parent's file, where only the chain of rows tells them apart."""
        agent = row.get("agentId") or ""
        if row.get("isSidechain") and not agent:
            agent = self._agents.get(hash(row.get("parentUuid"))) or row["uuid"]
        if self._own_agent is None:
            self._own_agent = row.get("agentId") or ""
        agent = "" if agent == self._own_agent else string(agent)
        if row.get("uuid"):
            self._agents[hash(row["uuid"])] = agent
        return agent

    def _entries(self, kind: str, row: Json, open_step: OpenStep) -> Iterator[LogEntry]:
        at = seconds(row.get("timestamp"))
        if kind == "assistant":
            yield from self._answer(row["message"], at, open_step)
        elif kind == "user":
            content = row["message"]["content"]
            results = [] if isinstance(content, str) else [block for block in content if "tool_use_id" in block]
            for block in results:
                text = text_of(block.get("content"))
                yield from open_step.add(
                    LoggedResult(at, string(block["tool_use_id"]), text, bool(block.get("is_error")))
                )
            from_user = not (results or row.get("isMeta") or row.get("isCompactSummary"))
            if from_user and (text := typed(text_of(content))):
                yield from open_step.add(LoggedMessage(at, text))
        elif kind == "attachment":
            attachment = row["attachment"]
            self.with_dopt |= attachment.get("plugin") == "dopt" or _names_dopt(attachment.get("addedNames") or [])
            if attachment.get("type") == "queued_command" and attachment.get("commandMode", "prompt") == "prompt":
                yield from open_step.add(LoggedMessage(at, text_of(attachment["prompt"])))
        elif kind == "api-request-shape":
            tools = row["shape"].get("tools") or []
            self.with_dopt |= _names_dopt([tool.get("name", "") for tool in tools])
            yield catalogue(tools)
        elif row.get("subtype") == "compact_boundary":
            yield from open_step.replace(None)
            yield LoggedCompaction(at)

    def _answer(self, message: Json, at: float, open_step: OpenStep) -> Iterator[LogEntry]:
        if message.get("model") == "<synthetic>":  # written by the host, with no request
            return
        name, used = string(message.get("id") or ""), message.get("usage") or {}
        usage, earlier = _last_round(used)
        step = open_step.step
        # Some gateways give all their answers one id; the prompt's size tells them apart.
        if not (step and name and step.id == name and (not open_step.after or _is_same(step, usage))):
            if (seen := hash((name, usage.prompt))) in self._seen_answers and name:
                return
            self._seen_answers.add(seen)
            step = LoggedStep(name, at, string(message.get("model") or ""))
            yield from open_step.replace(step)
        if usage.prompt:
            step.usage, step.fast = usage, used.get("speed") == "fast"
            billed_as = fast_name(step.model) if step.fast else step.model
            step.also_billed = [(billed_as, each) for each in earlier] + _beside(used, billed_as)
        if (text := text_of(message["content"])) not in step.text:
            step.add_text(text)
        for block in () if isinstance(message["content"], str) else message["content"]:
            if block.get("type") == "tool_use":
                step.add_call(block["id"], block["name"], block.get("input"))


def _names_dopt(names: list[str]) -> bool:
    """Of tools or MCP servers. dopt edits only the request, so the conversation in the log shows no sign of it."""
    return any(name == "dopt" or name.startswith("mcp__dopt__") for name in names)


def _is_same(step: LoggedStep, usage: Usage) -> bool:
    """Whether a row that has this step's id, and comes after one of its results, is more of the same answer."""
    return usage.prompt in (0, step.usage.prompt) or bool(_UNIQUE_ID.fullmatch(step.id))


def _subagent_row(progress: Json) -> Json | None:
    """Some versions write a subagent's rows inside `progress` rows of its parent."""
    data = progress.get("data") or {}
    inner = data.get("message")
    if not (isinstance(inner, dict) and "message" in inner):
        return None
    agent = data.get("agentId") or progress.get("parentToolUseID") or "subagent"
    return {"timestamp": progress.get("timestamp")} | inner | {"agentId": agent}


def _beside(usage: Json, model: str) -> list[tuple[str, Usage]]:
    """What the server ran for a request and left out of its usage, such as an advisor or a summary."""
    return [
        (string(each.get("model") or model), _usage(each))
        for each in usage.get("iterations") or ()
        if each.get("type", "message") not in _OWN_ROUNDS
    ]


def _last_round(usage: Json) -> tuple[Usage, list[Usage]]:
    """After a tool of its own the server runs the model again, and the usage is the sum. This parts the last run."""
    whole = _usage(usage)
    rounds = [each for each in usage.get("iterations") or () if each.get("type") == "message"]
    if len(rounds) < 2:
        return whole, []
    last = _usage(rounds[-1])
    rest = {name: tokens - getattr(last, name) for name, tokens in vars(whole).items()}
    return (last, [Usage(**rest)]) if last.prompt and min(rest.values()) >= 0 else (whole, [])


def _usage(usage: Json) -> Usage:
    written = count(usage, "cache_creation_input_tokens")
    for_an_hour = min(count(usage.get("cache_creation") or {}, "ephemeral_1h_input_tokens"), written)
    return Usage(
        input=count(usage, "input_tokens"),
        cache_read=count(usage, "cache_read_input_tokens"),
        cache_write=written - for_an_hour,
        cache_write_1h=for_an_hour,
        output=count(usage, "output_tokens"),
    )


READER = ClaudeLogReader
