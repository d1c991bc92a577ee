"""What the proxy, in its own process and with every saving on, adds to a request of a growing session.

Each request brings one new result of 1 KB, and is sent again, and then straight to the same upstream.
Times run from the first byte sent to the first byte of the streamed answer.
"""

import json
import os
import random
import socket
import statistics
import tempfile
import threading
import time
from contextlib import chdir, closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path
from unittest import mock

import psutil

from dopt.core.hosts.codex.proxy.settings import ProxySettings
from dopt.core.hosts.codex.proxy.supervisor import supervised
from tests.benchmarks.row import Row
from tests.core.hosts.codex.proxy.stage import HOST_TOOLS, events, exchange, opening
from tests.rig.hosts import npm_programs
from tests.rig.model import play, step
from tests.rig.rig import Rig

TARGETS_MS = {50: 3, 500: 9, 2000: 20}  # by KB
STEPS = 21
TOOL_TIME_S = 0.05


class _Upstream(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        stream = events(usage={"input_tokens": 9000, "input_tokens_details": {"cached_tokens": 8000}})
        self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%s" % (len(stream), stream))

    def log_message(self, *args):
        pass


def _first_byte_ms(port, raw, thread, path):
    """On a new connection, as Codex hangs up after each answer."""
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        started = time.perf_counter()
        connection.connect()
        connection.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.request("POST", path, raw, {"thread-id": thread, "content-type": "application/json"})
        response = connection.getresponse()
        assert response.read(1) and response.status == 200
        taken = (time.perf_counter() - started) * 1000
        response.read()
    time.sleep(TOOL_TIME_S)
    return taken


def session_ms(proxy_port, upstream_port, kilobytes, path="/127.0.0.1/v1/responses"):
    chance, items = random.Random(kilobytes), opening()

    def add(lines):
        text = "\n".join(
            f'\tvalue_{chance.getrandbits(40):010x} = call("{chance.getrandbits(96):024x}")' for _ in range(lines)
        )
        items.extend(exchange(f"c{len(items)}", text, f"cat src/file_{len(items)}.py"))

    def body():
        return json.dumps({"model": "gpt-5.5", "stream": True, "tools": HOST_TOOLS, "input": items}).encode()

    for _ in range((kilobytes - STEPS // 2) // 5):
        add(83)
    for _ in range(5):  # the engine takes in the history
        _first_byte_ms(proxy_port, body(), f"t{kilobytes}", path)
    through, again, straight = [], [], []
    for _ in range(STEPS):
        add(16)
        raw = body()
        through.append(_first_byte_ms(proxy_port, raw, f"t{kilobytes}", path))
        again.append(_first_byte_ms(proxy_port, raw, f"t{kilobytes}", path))
        straight.append(_first_byte_ms(upstream_port, raw, "", path))
    return map(statistics.median, (through, again, straight))


def _host_step_ms(rig, dopt):
    script = [step({"name": "exec", "input": f"text('line {n} of some output\\n'.repeat(40))"}) for n in range(40)]
    rig.script(play(*script))
    rig.run("codex", dopt=dopt)
    return statistics.median((later.at - earlier.at) * 1000 for earlier, later in pairwise(rig.model.steps))


def _in_codex():
    if not (npm_programs() / "codex").exists():
        return
    with tempfile.TemporaryDirectory() as made, Rig(Path(made)) as rig:
        runs = [(_host_step_ms(rig, False), _host_step_ms(rig, True)) for _ in range(3)]
    alone, attached = map(min, zip(*runs, strict=True))
    yield Row("codex: added to a step", attached - alone, "ms", "a step of Codex alone", alone, at_most=10)


def run():
    yield from _alone()
    yield from _in_codex()


@contextmanager
def upstream_server():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Upstream) as upstream:
        threading.Thread(target=upstream.serve_forever, daemon=True).start()
        yield upstream.server_port
        upstream.shutdown()


@contextmanager
def dopt_proxy(upstream_port):
    """Gives its port, the milliseconds that it took to start, and its process."""
    with tempfile.TemporaryDirectory() as made:
        (Path(made) / "host").write_text(str(os.getpid()))
        (Path(made) / "listed").touch()
        settings = ProxySettings(os.getpid(), made, "codex", f"http://127.0.0.1:{upstream_port}/v1")
        started = time.perf_counter()
        with mock.patch.dict(os.environ, DOPT_HOME=f"{made}/dopt"), chdir(made), supervised(settings) as port:
            ready_ms = (time.perf_counter() - started) * 1000
            yield (
                port,
                ready_ms,
                next(each for each in psutil.Process().children() if "dopt.core.hosts.codex.proxy" in each.cmdline()),
            )


def _alone():
    with upstream_server() as upstream_port, dopt_proxy(upstream_port) as (port, ready_ms, process):
        yield Row("proxy: ready", ready_ms, "ms", at_most=400)
        yield Row("proxy: memory when ready", process.memory_info().rss / 1e6, "MB", at_most=70)
        for kilobytes, target in TARGETS_MS.items():
            through, again, straight = session_ms(port, upstream_port, kilobytes)
            name = f"proxy: added to the first streamed byte, {kilobytes} KB request"
            yield Row(name, through - straight, "ms", "the request without the proxy", straight, at_most=target)
            yield Row(f"proxy: the same with no new result to take in, {kilobytes} KB", again - straight, "ms")
