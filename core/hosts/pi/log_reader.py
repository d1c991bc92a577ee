"""pi's log: a header, then one row a message."""

from collections.abc import Iterator
from pathlib import Path

from dopt.core.billing.meter import Usage
from dopt.core.logs.entries import (
    Json,
    LogEntry,
    LoggedCompaction,
    LoggedMessage,
    LoggedRequest,
    LoggedResult,
    LoggedStep,
    LogHeader,
    UnknownRow,
    count,
    seconds,
    string,
    text_of,
)
from dopt.core.logs.reader import LogReader, host_folder

_IGNORED_TYPES = frozenset(
    "branch_summary custom custom_message label model_change session session_info thinking_level_change".split()  # noqa: SIM905
)


class PiLogReader(LogReader):
    host = "pi"
    usage_words = (b'"usage"', b'"cwd"')

    @staticmethod
    def folders() -> list[Path]:
        return [host_folder("PI_CODING_AGENT_DIR", "~/.pi/agent") / "sessions"]

    @staticmethod
    def header(row: Json) -> LogHeader | None:
        if row.get("type") != "session" or not row.keys() >= {"id", "timestamp", "cwd"}:
            return None
        return LogHeader(string(row["id"]), string(row["cwd"]))

    @staticmethod
    def requests(row: Json, carried: Json) -> Iterator[LoggedRequest]:
        message = row.get("message") or {}
        if row.get("type") == "session":
            carried["workspace"] = string(row.get("cwd", ""))
        elif message.get("role") == "assistant" and (step := _step(row, message, seconds(row.get("timestamp")))):
            usd = count((message.get("usage") or {}).get("cost") or {}, "total")
            yield LoggedRequest(step.id, step.at, step.model, step.usage, carried.get("workspace", ""), usd)

    def read(self, row: Json) -> Iterator[tuple[str, LogEntry]]:
        kind, at = row["type"], seconds(row.get("timestamp"))
        if kind == "compaction":
            yield "", LoggedCompaction(at)
        elif kind == "message":
            message = row["message"]
            if message["role"] == "user":
                yield "", LoggedMessage(at, text_of(message["content"]))
            elif message["role"] == "toolResult":
                text = text_of(message["content"])
                yield "", LoggedResult(at, string(message["toolCallId"]), text, bool(message.get("isError")))
            elif message["role"] == "assistant" and (step := _step(row, message, at)):
                yield "", step
        elif kind not in _IGNORED_TYPES:
            raise UnknownRow


def _step(row: Json, message: Json, at: float) -> LoggedStep | None:
    used = message.get("usage") or {}
    usage = Usage(count(used, "input"), count(used, "cacheRead"), count(used, "cacheWrite"), 0, count(used, "output"))
    name = f"{row.get('id')} {message.get('timestamp', at)}"
    step = LoggedStep(name, at, string(message.get("model", "")), text_of(message["content"]), usage=usage)
    for block in message["content"]:
        if block["type"] == "toolCall":
            step.add_call(block["id"], block["name"], block.get("arguments"))
    return step if usage.prompt or step.text or step.calls else None  # else the request failed, and was not billed


READER = PiLogReader
