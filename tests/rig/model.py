"""A scripted model that speaks Anthropic Messages, Chat Completions and Responses.

It runs in the test's own process, so a step can be a function of the request, or act before it is answered. The place
in a play is read from the call ids in the request, so retries and resumed sessions work.
"""

import gzip
import json
import re
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from dopt.core.base.zstd import zstd
from tests.rig.cache import PrefixCache, blocks
from tests.rig.wire import APIS, Reply, sse


def call(name, /, **args):
    """For Responses, a plain dict may also have `namespace`, or `input` in place of `args`."""
    return {"name": name, "args": args}


def step(*calls, **more):
    """`text`, `thinking`, `input_tokens`, `cache_write_1h` (true), and `before(request)`. No calls: the turn ends."""
    return {"calls": list(calls), **more}


def play(*steps, match="", final="done"):
    """The first play whose `match` is in a user's message is used. Call ids are `call_p{play}s{step}n{call}`."""
    return {"match": match, "steps": list(steps), "final": final}


@dataclass
class Request:
    path: str
    headers: dict
    raw: bytes
    body: dict
    at: float = field(default_factory=time.perf_counter)
    answered: float = 0
    reply: Reply | None = None
    play: int | None = None  # None: a side request, such as for a title or a summary

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def messages(self):
        items = self.body.get("messages") or self.body.get("input") or []
        return [{"role": "user", "content": items}] if isinstance(items, str) else items

    @property
    def head(self):
        """Tools and system prompt, in a form that can be compared between requests."""
        return blocks(self.body)[0]

    @property
    def history(self):
        """The messages' blocks, in a form that can be compared between requests."""
        return blocks(self.body)[1]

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


class Model(ThreadingHTTPServer):
    """Serves on a socket that is already listening, or else on a free loopback port."""

    def __init__(self, listener=None):
        super().__init__(("127.0.0.1", 0), _Handler, bind_and_activate=listener is None)
        if listener is not None:
            self.socket.close()
            self.socket = listener
        self.url = f"http://127.0.0.1:{self.socket.getsockname()[1]}"
        self.plays, self.requests, self.errors = [], [], []
        self.cache = None
        self.pages = {}  # fixed JSON answers, by path
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def script(self, *plays, cache=False):
        """Start afresh. With `cache`, usage is a prefix cache's; without, 64 tokens are always read from it."""
        self.plays, self.requests, self.cache = list(plays), [], PrefixCache() if cache else None

    @property
    def steps(self):
        """The requests that a play answered."""
        return [request for request in self.requests if request.play is not None]

    def close(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        pass  # hosts drop connections; a script's own failures are in `errors`

    def reply_to(self, request):
        raw, said = request.text, request.said
        reply = Reply(request.body.get("model", "mock"), text="A side answer.", input_tokens=max(len(raw) // 4, 64))
        reply.cache_read = 64
        has_tools = request.body.get("tools") or '"additional_tools"' in raw
        number = next((n for n, each in enumerate(self.plays) if each.get("match", "") in said), None)
        if not has_tools or number is None:
            return reply
        script = self.plays[number]
        place = 1 + max(map(int, re.findall(rf"call_p{number}s(\d+)n\d+", raw)), default=-1)
        if request.asks_for_summary:  # it keeps what the play needs to go on
            done = f"call_p{number}s{place - 1}n0" if place else "none"
            reply.text = f"<summary>THE-SUMMARY of {script.get('match', '')}. The last call: {done}.</summary>"
            return reply
        request.play = number
        chosen = script["steps"][place] if place < len(script["steps"]) else {"text": script.get("final", "done")}
        chosen = chosen(request) if callable(chosen) else chosen
        if "before" in chosen:
            chosen["before"](request)
        if self.cache:
            reply.input_tokens, reply.cache_read, reply.cache_write = self.cache.use(request.body)
        reply.cache_write_1h = reply.cache_write if chosen.get("cache_write_1h") else 0
        reply.input_tokens = chosen.get("input_tokens", reply.input_tokens)
        reply.text, reply.thinking = chosen.get("text", ""), chosen.get("thinking", "")
        reply.calls = [{**each, "id": f"call_p{number}s{place}n{n}"} for n, each in enumerate(chosen.get("calls", []))]
        return reply


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def _read(self):
        if self.headers.get("transfer-encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        parts = []
        while size := int(self.rfile.readline().split(b";")[0], 16):
            parts.append(self.rfile.read(size))
            self.rfile.readline()
        self.rfile.readline()
        return b"".join(parts)

    def _send(self, status, payload, kind="application/json"):
        data = (payload if isinstance(payload, str) else json.dumps(payload)).encode()
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def _answer(self):
        raw, path = self._read(), self.path.partition("?")[0]
        api = next((api for suffix, api in APIS.items() if path.endswith(suffix)), None)
        if self.headers.get("upgrade"):
            return self._send(426, {"error": {"message": "no WebSocket here"}})
        if path in self.server.pages:
            return self._send(200, self.server.pages[path])
        if path.endswith("/count_tokens"):
            return self._send(200, {"input_tokens": len(raw) // 4})
        if not api or not raw:
            return self._send(404, {"error": {"type": "not_found_error", "message": "not scripted"}})
        unpack = {"gzip": gzip.decompress, "zstd": zstd.decompress}
        body = json.loads(unpack.get(self.headers.get("content-encoding"), bytes)(raw))
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, raw, body)
        self.server.requests.append(request)
        try:
            request.reply = self.server.reply_to(request)
        except Exception as error:  # raised again in the test; a 400 makes the host stop rather than retry
            self.server.errors.append(error)
            return self._send(400, {"error": {"type": "invalid_request_error", "message": "the script failed"}})
        whole, events = api(request.reply)
        request.answered = time.perf_counter()
        if body.get("stream"):
            return self._send(200, "".join(map(sse, events)), "text/event-stream")
        return self._send(200, whole)

    do_GET = do_HEAD = do_POST = _answer
