"""OpenCode's database: a session has messages, one for each request, and a message has parts."""

import os
import sqlite3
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
    count,
    seconds,
    string,
)
from dopt.core.logs.reader import DatabaseReader, host_folder
from dopt.core.logs.rows import parsed

_SLACK_MS = 600_000  # a change may be committed after one with a later time


class OpenCodeLogReader(DatabaseReader):
    host = "opencode"
    tables = ("session", "message", "part")

    @staticmethod
    def databases() -> list[Path]:
        """Each release channel has its own file."""
        folder = host_folder("XDG_DATA_HOME", "~/.local/share") / "opencode"
        named = [folder / name] if (name := os.environ.get("OPENCODE_DB")) else []
        return sorted({*folder.glob("opencode*.db"), *filter(os.path.isfile, named)})

    @staticmethod
    def sessions(database: sqlite3.Connection) -> Iterator[tuple[str, int, float]]:
        yield from database.execute(
            "SELECT id, (SELECT coalesce(sum(length(data)), 0) FROM part WHERE session_id = session.id), "
            "time_updated / 1000.0 FROM session"
        )

    @staticmethod
    def session_rows(database: sqlite3.Connection, session: str) -> Iterator[tuple[Json | None, int]]:
        for folder, parent in database.execute("SELECT directory, parent_id FROM session WHERE id = ?", (session,)):
            yield {"opencode_session": session, "directory": folder, "parent": parent}, 0
        for name, data in database.execute(
            "SELECT id, CAST(data AS BLOB) FROM message WHERE session_id = ? ORDER BY time_created, id", (session,)
        ):
            found = database.execute("SELECT CAST(data AS BLOB) FROM part WHERE message_id = ? ORDER BY id", (name,))
            parts, message = [part for (part,) in found], parsed(data)
            yield message and message | {"parts": list(filter(None, map(parsed, parts)))}, sum(map(len, parts))

    @staticmethod
    def usage_rows(database: sqlite3.Connection, carried: Json) -> Iterator[Json | None]:
        """An imported message is new by its row number, and a finished one by its time."""
        for number, changed, data, folder in database.execute(
            "SELECT message.rowid, message.time_updated, CAST(data AS BLOB), directory "
            "FROM message JOIN session ON session.id = session_id WHERE message.rowid > ? OR message.time_updated > ?",
            (carried.get("number", 0), carried.get("changed", 0) - _SLACK_MS),
        ):
            carried["number"] = max(number, carried.get("number", 0))
            carried["changed"] = max(changed, carried.get("changed", 0))
            message = parsed(data)
            yield message and message | {"directory": folder}

    @staticmethod
    def header(row: Json) -> LogHeader | None:
        if "opencode_session" not in row:
            return None
        return LogHeader(string(row["opencode_session"]), string(row["directory"]), string(row["parent"] or "") or None)

    @staticmethod
    def requests(row: Json, carried: Json) -> Iterator[LoggedRequest]:
        if row["role"] == "assistant":
            step = _step(row)
            yield LoggedRequest(step.id, step.at, step.model, step.usage, string(row["directory"]), count(row, "cost"))

    def read(self, row: Json) -> Iterator[tuple[str, LogEntry]]:
        if "opencode_session" not in row:
            yield from (("", entry) for entry in _entries(row))


def _entries(message: Json) -> Iterator[LogEntry]:
    parts = message["parts"]
    text = "\n".join(part["text"] for part in parts if part["type"] == "text" and not part.get("synthetic"))
    if message["role"] == "user":
        if text:
            yield LoggedMessage(seconds(message["time"]["created"]), text)
        return
    step, calls = _step(message), [part for part in parts if part["type"] == "tool"]
    step.add_text(text)
    for call in calls:
        step.add_call(call["callID"], call["tool"], call["state"].get("input"))
    if step.usage.prompt or text or calls:  # else the request failed, and was not billed
        yield step
    for call in calls:
        state = call["state"]
        if state["status"] in ("completed", "error"):
            at, failed = seconds((state.get("time") or {}).get("end")) or step.at, state["status"] == "error"
            yield LoggedResult(at, call["callID"], string(state["error" if failed else "output"]), failed)
    if message.get("summary") is True and message.get("finish"):
        yield LoggedCompaction(step.at)


def _step(message: Json) -> LoggedStep:
    """A fork gives its copies new ids, so a request is named by its time and size."""
    tokens, created = message.get("tokens") or {}, message["time"]["created"]
    cache, output = tokens.get("cache") or {}, count(tokens, "output")
    prompt = Usage(count(tokens, "input"), count(cache, "read"), count(cache, "write"))
    if count(tokens, "total") != prompt.prompt + output:  # older versions count reasoning within the output too
        output += count(tokens, "reasoning")
    usage = Usage(prompt.input, prompt.cache_read, prompt.cache_write, 0, output)
    return LoggedStep(f"{created} {usage.prompt}", seconds(created), string(message.get("modelID") or ""), usage=usage)


READER = OpenCodeLogReader
