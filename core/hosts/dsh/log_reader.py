"""DeepSeek Harness's log: a header, then events, of which those with a `surfaceOp` are what the model sees."""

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
    catalogue,
    count,
    seconds,
    string,
    text_of,
)
from dopt.core.logs.reader import LogReader, host_folder


class DshLogReader(LogReader):
    host = "dsh"
    usage_words = (b'"assistant/message"', b'"request/header"', b'"createdAt"')

    def __init__(self) -> None:
        super().__init__()
        self._model = ""

    @staticmethod
    def folders() -> list[Path]:
        return [host_folder("DSH_HOME", "~/.dsh") / "sessions"]

    @staticmethod
    def header(row: Json) -> LogHeader | None:
        if row.get("type") != "session" or "createdAt" not in row:
            return None
        return LogHeader(string(row["id"]), string(row.get("cwd", "")), string(row.get("parentSession") or "") or None)

    @staticmethod
    def requests(row: Json, carried: Json) -> Iterator[LoggedRequest]:
        kind = row.get("type")
        if kind == "session":
            carried["workspace"] = string(row.get("cwd", ""))
        elif kind == "request/header":
            carried["model"] = _header_model(row["data"])
        elif kind == "assistant/message" and not isinstance(row.get("surfaceOp"), dict):  # else it replaces a row
            step = _step(row["data"], seconds(row.get("time")), carried.get("model", ""))
            identity = (step.id or step.at, step.usage.prompt)
            yield LoggedRequest(identity, step.at, step.model, step.usage, carried.get("workspace", ""))

    def read(self, row: Json) -> Iterator[tuple[str, LogEntry]]:
        return (("", entry) for entry in self._entries(row["type"], row, seconds(row.get("time"))))

    def _entries(self, kind: str, row: Json, at: float) -> Iterator[LogEntry]:
        if kind == "session":
            return
        data = row["data"]
        if kind == "user/message":
            source = data.get("source") or {}
            self.with_dopt |= "dopt" in (source.get("kind"), source.get("plugin"))
        if isinstance(row.get("surfaceOp"), dict):
            if kind == "user/message":  # a summary; a result that the host cut in place changes too little to matter
                yield LoggedCompaction(at)
        elif kind == "user/message":
            if source.get("kind", "user") == "user":
                yield LoggedMessage(at, text_of(data["content"]))
        elif kind == "assistant/message":
            yield _step(data, at, self._model)
        elif kind == "tool/result":
            message = data.get("message", data)
            for result in [block for block in message["content"] if "toolCallId" in block] or [message]:
                call_id = string(result.get("toolCallId") or result["callId"])
                yield LoggedResult(at, call_id, text_of(result["content"]), bool(result.get("isError")))
        elif kind == "request/header":
            self._model = _header_model(data)
            if isinstance(tools := data["header"].get("tools"), list):
                yield catalogue(tools)
        elif "/" not in kind and not kind.endswith("-chunks"):  # any plugin may add events of its own
            raise UnknownRow


def _header_model(data: Json) -> str:
    return string(data["header"]["config"]["model"])


def _step(data: Json, at: float, last_model: str) -> LoggedStep:
    message, used = data.get("message", data), data.get("usage") or {}
    read, written = count(used, "cacheReadTokens"), count(used, "cacheWriteTokens")
    usage = Usage(count(used, "inputTokens"), read, written, 0, count(used, "outputTokens"))
    model = string((message.get("source") or {}).get("model") or last_model)
    step = LoggedStep(string(message.get("id", "")), at, model, text_of(message["content"]), usage=usage)
    for block in message["content"]:
        if block["type"] == "tool-call":
            step.add_call(block["id"], block["name"], block.get("arguments"))
    return step


READER = DshLogReader
