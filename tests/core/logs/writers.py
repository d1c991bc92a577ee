"""One made-up session, written in each host's format."""

import json
import random
import sqlite3
from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass
from datetime import UTC, datetime

START = 1_760_000_000
WORKSPACE = "/home/me/shop 商店"
TOOLS = [{"name": "Bash", "description": "Run it."}, {"name": "Deploy", "description": "Ship it. " * 100}]
_WORDS = "order cart price stock user item total tax ship store queue batch limit retry cache page".split()  # noqa: SIM905


@dataclass
class Move:
    id: str
    at: int
    command: str
    output: str
    cached: int
    fresh: int
    model: str = "claude-sonnet-4-5"
    text: str = "Looking."

    @property
    def time(self):
        return datetime.fromtimestamp(self.at, UTC).isoformat().replace("+00:00", "Z")


def moves(steps, seed=0, lines=150):
    """The agent reads a file or runs the tests at each step."""
    choose, made, cached, fresh = random.Random(seed), [], 0, 12_000
    for n in range(steps):
        if n % 3 == 2:
            command = "pytest -v"
            rows = [
                f"tests/test_{choose.choice(_WORDS)}.py::test_{'_'.join(choose.sample(_WORDS, 3))} PASSED"
                for _ in range(lines * 4 // 3)
            ]
            rows.append(f"{len(rows)} passed in 1.{n}s")
        else:
            command = f"cat src/part{n}.py"
            rows = ["    {} = {}.{}({}, {})".format(*choose.sample(_WORDS, 5)) for _ in range(lines)]
        made.append(Move(f"{seed}-{n}", START + 10 * n, command, "\n".join(rows), cached, fresh))
        cached, fresh = cached + fresh, len(made[-1].output) // 3 + 50
    return made


def claude_rows(move, session="s1", **extra):
    common = {"parentUuid": None, "sessionId": session, "cwd": WORKSPACE, "timestamp": move.time, **extra}
    usage = {"input_tokens": 0, "cache_read_input_tokens": move.cached, "cache_creation_input_tokens": move.fresh}
    call = {"type": "tool_use", "id": f"call-{move.id}", "name": "Bash", "input": {"command": move.command}}
    result = {"type": "tool_result", "tool_use_id": call["id"], "content": move.output}
    answers = [
        {"id": f"msg-{move.id}", "model": move.model, "content": [block], "usage": usage | {"output_tokens": output}}
        for block, output in (({"type": "text", "text": move.text}, 1), (call, 40))
    ]
    return [
        *({"type": "assistant", "uuid": f"{move.id}-{n}", "message": each, **common} for n, each in enumerate(answers)),
        {"type": "user", "uuid": f"{move.id}-r", "message": {"content": [result]}, **common},
    ]


def claude(played, session="s1", **extra):
    first = {
        "type": "user",
        "parentUuid": None,
        "sessionId": session,
        "cwd": WORKSPACE,
        "message": {"content": "Fix the cart"},
    }
    rows = [{"type": "file-history-snapshot", "snapshot": {}}, first | extra]
    rows.append({"type": "api-request-shape", "sessionId": session, "shape": {"tools": deepcopy(TOOLS)}, **extra})
    return rows + [row for move in played for row in claude_rows(move, session, **extra)]


def codex(played, session="s1", style="current"):
    """`style`: where the usage is. `current` has records, `after` and `before` events, and `bare` none."""
    rows = [("session_meta", {"id": session, "cwd": WORKSPACE}, "")]
    for text in ("<environment_context>x</environment_context>", "Fix the cart"):
        rows.append(
            (
                "response_item",
                {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]},
                "",
            )
        )
    total = 0
    for move in played:
        usage = {"input_tokens": move.cached + move.fresh, "cached_input_tokens": move.cached, "output_tokens": 40}
        total += usage["input_tokens"] + 40
        info = {"last_token_usage": usage, "total_token_usage": {"total_tokens": total}}
        event = ("event_msg", {"type": "token_count", "info": info})
        call = {"call_id": f"call-{move.id}", "name": "Bash", "arguments": json.dumps({"command": move.command})}
        said, called, returned = (
            ("response_item", item)
            for item in (
                {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": move.text}]},
                {"type": "function_call", **call},
                {"type": "function_call_output", "call_id": call["call_id"], "output": move.output},
            )
        )
        record = ("token_usage_record", {"response_id": f"resp-{move.id}", "usage": usage})
        order = {
            "current": [said, called, record, returned, event],
            "after": [said, called, returned, event, event],
            "before": [event, said, called, returned, event],
            "bare": [said, called, returned],
        }
        rows += [
            (kind, payload, move.time) for kind, payload in [("turn_context", {"model": move.model}), *order[style]]
        ]
    if style == "bare":
        items = [payload for kind, payload, _ in rows if kind == "response_item"]
        return [{"id": session, "timestamp": "", "instructions": None}, {"record_type": "state"}, *items]
    return [{"timestamp": time, "type": kind, "payload": payload} for kind, payload, time in rows]


def dsh(played, session="s1", version=4):
    def event(kind, data, at=START):
        return {"type": kind, "time": at * 1000, "data": data, "surfaceOp": "append"}

    rows = [{"type": "session", "version": version, "id": session, "createdAt": START * 1000, "cwd": WORKSPACE}]
    for kind, text in (("user", "Fix the cart"), ("runtime-context", "It is Monday")):
        rows.append(event("user/message", {"content": [{"type": "text", "text": text}], "source": {"kind": kind}}))
    rows.append(event("request/header", {"header": {"config": {"model": "x"}, "tools": deepcopy(TOOLS)}}))
    for move in played:
        call = {
            "type": "tool-call",
            "id": f"call-{move.id}",
            "name": "Bash",
            "arguments": json.dumps({"command": move.command}),
        }
        message = {
            "id": move.id,
            "content": [{"type": "text", "text": move.text}, call],
            "source": {"model": move.model},
        }
        usage = {"inputTokens": move.fresh, "cacheReadTokens": move.cached, "outputTokens": 40}
        result = {"toolCallId": call["id"], "content": [{"type": "text", "text": move.output}], "isError": False}
        rows += [
            event("assistant/message", {"message": message, "usage": usage}, move.at),
            {"type": "text-chunks", "data": {}},
            event("tool/result", {"message": result if version else {"content": [result]}}, move.at),
        ]
    return rows


def pi(played, session="s1"):
    rows = [{"type": "session", "id": session, "timestamp": "", "cwd": WORKSPACE}]
    rows.append({"type": "message", "message": {"role": "user", "content": "Fix the cart"}})
    rows.append({"type": "message", "message": {"role": "assistant", "content": [], "stopReason": "error"}})
    for move in played:
        call = {"type": "toolCall", "id": f"call-{move.id}", "name": "Bash", "arguments": {"command": move.command}}
        usage = {"input": move.fresh, "cacheRead": move.cached, "output": 40}
        for message in (
            {
                "role": "assistant",
                "model": move.model,
                "content": [{"type": "text", "text": move.text}, call],
                "usage": usage,
            },
            {"role": "toolResult", "toolCallId": call["id"], "content": [{"type": "text", "text": move.output}]},
        ):
            rows.append({"type": "message", "id": move.id, "timestamp": move.time, "message": message})
    return rows


def lines(rows):
    return [json.dumps(row).encode() + b"\n" for row in rows]


def save(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(lines(rows)))
    return path


def as_progress(rows, agent="a1"):
    """A subagent's rows, as some versions of Claude Code write them into its parent's log."""
    return [
        {
            "type": "progress",
            "sessionId": "s1",
            "timestamp": row["timestamp"],
            "data": {"agentId": agent, "message": row},
        }
        for row in rows
    ]


def opencode(path, played, session="s1", parent=None):
    """Adds a session to a database, with the columns that are read."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            "CREATE TABLE IF NOT EXISTS session (id PRIMARY KEY, parent_id, directory, time_updated);"
            "CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, time_updated, data);"
            "CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, session_id, data);"
        )
        database.execute("REPLACE INTO session VALUES (?, ?, ?, ?)", (session, parent, WORKSPACE, START * 1000))
        messages = [(START - 1, {"role": "user"}, [{"type": "text", "text": "Fix the cart"}])]
        for move in played:
            tokens = {"input": move.fresh, "output": 30, "reasoning": 10, "cache": {"read": move.cached, "write": 0}}
            state = {"status": "completed", "input": {"command": move.command}, "output": move.output}
            call = {"type": "tool", "tool": "bash", "callID": f"call-{move.id}", "state": state}
            answer = {"role": "assistant", "modelID": move.model, "tokens": tokens}
            messages.append((move.at, answer, [{"type": "text", "text": move.text}, call]))
        for place, (at, message, parts) in enumerate(messages):
            name, data = f"{session}-{place:05}", json.dumps(message | {"time": {"created": at * 1000}})
            database.execute("REPLACE INTO message VALUES (?, ?, ?, ?, ?)", (name, session, at * 1000, at * 1000, data))
            for number, part in enumerate(parts):
                row = (f"{name}-{number}", name, session, json.dumps(part))
                database.execute("REPLACE INTO part VALUES (?, ?, ?, ?)", row)
    return path
