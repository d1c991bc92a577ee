"""Codex's rollout: the conversation's items in order, with each request's usage somewhere near its answer."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from dopt.core.billing.meter import Usage
from dopt.core.billing.prices import fast_name
from dopt.core.calls.user_text import typed
from dopt.core.hosts.codex.profile import FAST_TIERS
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
    "agent_message compaction ghost_snapshot inter_agent_communication_metadata session_meta world_state".split()  # noqa: SIM905
)
_OUR_SERVER = re.compile(r"^- mcp__dopt\b", re.MULTILINE)


class CodexLogReader(LogReader):
    host = "codex"
    usage_words = (b'"token_', b'"session_meta"', b'"turn_context"', b'"task_started"', b'"thread_settings_applied"')

    def __init__(self) -> None:
        super().__init__()
        self._open_step = OpenStep()
        self._carried: Json = {}
        self._answering = False  # the open step already has some of the model's output
        self._complete = False  # its usage followed that output, so the next item starts a new step

    @staticmethod
    def folders() -> list[Path]:
        return [host_folder("CODEX_HOME", "~/.codex") / name for name in ("sessions", "archived_sessions")]

    @staticmethod
    def header(row: Json) -> LogHeader | None:
        if row.get("type") == "session_meta":
            meta = row["payload"]
            return LogHeader(
                string(meta["id"]), string(meta.get("cwd", "")), string(meta.get("parent_thread_id") or "") or None
            )
        if "type" not in row and row.keys() >= {"id", "timestamp", "instructions"}:  # before rows had a payload
            return LogHeader(string(row["id"]))
        return None

    @staticmethod
    def requests(row: Json, carried: Json) -> Iterator[LoggedRequest]:
        if billed := _follow(row.get("type", ""), row.get("payload") or {}, carried):
            name, usage = billed
            # A fork copies its source's rows with new times. Within a turn no two requests are of one size.
            identity = (carried.get("turn") or name, usage.prompt, usage.cache_read, usage.output)
            model = carried.get("model", "")
            model = fast_name(model) if carried.get("fast") and model else model
            at, workspace = seconds(row.get("timestamp")), carried.get("workspace", "")
            yield LoggedRequest(identity, at, model, usage, workspace, repository=carried.get("repository", 0))

    def read(self, row: Json) -> Iterator[tuple[str, LogEntry]]:
        if "record_type" in row or ("type" not in row and "instructions" in row):
            return
        for entry in self._entries(row["type"], row.get("payload", row), seconds(row.get("timestamp"))):
            yield "", entry

    def finish(self) -> Iterator[tuple[str, LogEntry]]:
        return (("", entry) for entry in self._open_step.replace(None))

    def _entries(self, kind: str, payload: Json, at: float) -> Iterator[LogEntry]:
        if kind in ("event_msg", "token_usage_record", "turn_context"):
            if billed := _follow(kind, payload, self._carried):
                yield from self._take_usage(*billed, at)
        elif kind == "compacted":
            yield from self._open_step.replace(None)
            yield LoggedCompaction(at)
        else:
            yield from self._item(payload["type"] if kind == "response_item" else kind, payload, at)

    def _item(self, kind: str, item: Json, at: float) -> Iterator[LogEntry]:
        if kind == "additional_tools":
            yield catalogue(item["tools"])
        elif kind.endswith("_output"):
            output = item.get("output")
            if text := text_of(output.get("content") if isinstance(output, dict) else output):
                yield from self._open_step.add(LoggedResult(at, string(item["call_id"]), text))
        elif kind == "message" and item["role"] != "assistant":
            # The proxy leaves the originals in the log, so the only sign of it is our server among Codex's tools.
            self.with_dopt |= item["role"] == "developer" and bool(_OUR_SERVER.search(text_of(item["content"])))
            if item["role"] == "user" and (text := typed(text_of(item["content"]))):
                self._complete = True
                yield from self._open_step.add(LoggedMessage(at, text))
        elif kind in ("message", "reasoning") or kind.endswith("_call"):
            step = self._open_step.step
            # A tool may end while the model is still writing its next call, so a result alone does not end a step.
            is_next_step = self._open_step.after and (not kind.endswith("_call") or "total" not in self._carried)
            if not step or self._complete or is_next_step:
                yield from self._open_step.replace(step := LoggedStep("", at, self._carried.get("model", "")))
            self._answering, self._complete = True, False
            if kind == "message":
                step.add_text(text_of(item["content"]))
            elif item.get("call_id"):
                given = {"input": item["input"]} if "input" in item else item.get("arguments") or item.get("action")
                step.add_call(item["call_id"], item.get("name") or kind.removesuffix("_call"), given)
        elif kind not in _IGNORED_TYPES:
            raise UnknownRow

    def _take_usage(self, name: str, usage: Usage, at: float) -> Iterator[LogEntry]:
        step = self._open_step.step
        if not step or (step.usage.prompt and not (name and step.id == name)):  # some versions log usage first
            yield from self._open_step.replace(step := LoggedStep(name, at))
            self._answering = False
        step.id, step.usage = name, usage
        step.model, step.fast = self._carried.get("model", ""), self._carried.get("fast", False)
        self._complete = self._answering


def _follow(kind: str, payload: Json, carried: Json) -> tuple[str, Usage] | None:
    """Keep the settings that a row changes. If it reports a new request, give a name for it and its usage."""
    event = payload.get("type") if kind == "event_msg" else kind
    name, usage = "", Usage()
    if event == "token_count":
        info = None if carried.get("has_records") else payload.get("info")
        # The event is repeated whenever a rate limit changes.
        if info and (total := str(info["total_token_usage"])) != carried.get("total"):
            carried["total"] = total
            name, usage = str(count(info["total_token_usage"], "total_tokens")), _usage(info["last_token_usage"])
    elif event == "token_usage_record":
        carried |= {"has_records": True, "total": ""}
        name, usage = string(payload.get("response_id") or ""), _usage(payload["usage"])
    elif event == "session_meta":
        carried.setdefault("workspace", string(payload.get("cwd", "")))
        address = str((payload.get("git") or {}).get("repository_url") or "")  # not kept: it may hold a password
        carried.setdefault("repository", zlib.crc32(address.rpartition("@")[2].encode(errors="replace")))
    elif event == "task_started":
        carried["turn"] = string(payload.get("turn_id") or "")
    if event in ("turn_context", "token_usage_record", "thread_settings_applied"):
        settings = payload.get("thread_settings", payload)
        carried["model"] = string(settings.get("model") or carried.get("model", ""))
        if "service_tier" in settings or event == "thread_settings_applied":
            carried["fast"] = settings.get("service_tier") in FAST_TIERS
    return (name, usage) if usage.prompt else None


def _usage(usage: Json) -> Usage:
    """Its input tokens include the cached ones."""
    read, written = count(usage, "cached_input_tokens"), count(usage, "cache_write_input_tokens")
    return Usage(max(count(usage, "input_tokens") - read - written, 0), read, written, 0, count(usage, "output_tokens"))


READER = CodexLogReader
