"""The scripted model's HTTP side."""

import gzip
import json
import sys
import time
from http.server import BaseHTTPRequestHandler

from tests.rig.prompt import Prompt
from tests.rig.request import Request
from tests.rig.rules.violation import WINDOW, Violation, error_body
from tests.rig.wire import ENCODERS, failed_response, sse

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

APIS = {"/messages": "messages", "/chat/completions": "chat", "/responses": "responses"}


class Handler(BaseHTTPRequestHandler):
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

    def _send(self, status, payload, kind="application/json", headers=None):
        data = (payload if isinstance(payload, str) else json.dumps(payload)).encode()
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(data)))
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def _stream(self, events, headers=None):
        self._send(200, "".join(map(sse, events)), "text/event-stream", headers)

    def _refuse(self, prompt, violation):
        body = error_body(prompt, violation)
        if (
            violation.rule == WINDOW
            and (prompt.api, prompt.model.family) == ("responses", "gpt")
            and prompt.body.get("stream")
        ):
            return self._stream(failed_response(body["error"]))  # OpenAI finds out only once the stream has begun
        return self._send(400, body)

    def _answer(self):
        raw, path, arrived = self._read(), self.path.partition("?")[0], time.perf_counter()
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
        headers = {name.lower(): value for name, value in self.headers.items()}
        try:
            plain = unpack.get(headers.get("content-encoding"), bytes)(raw)
            body = json.loads(plain)
            request = Request(self.path, headers, raw, body, Prompt(api, body), at=arrived)
            answer = self.server.answer(request, plain)
        except Exception as error:  # raised again in the test; a 400 makes the host stop rather than retry
            self.server.errors.append(error)
            return self._send(400, {"error": {"type": "invalid_request_error", "message": "the script failed"}})
        request.answered = time.perf_counter()
        if isinstance(answer, Violation):
            return self._refuse(request.prompt, answer)
        whole, events = ENCODERS[api](answer)
        if body.get("stream"):
            return self._stream(events, answer.headers)
        return self._send(200, whole, headers=answer.headers)

    do_GET = do_HEAD = do_POST = _answer
