"""dopt's proxy beside Headroom's, on the same growing session. HEADROOM names its program, in its own environment.

Both run where there is nothing but loopback, Headroom with telemetry, downloads and its ML compressor off.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import astuple
from http.client import HTTPConnection
from pathlib import Path

import psutil

from tests.benchmarks.proxy import TARGETS_MS, dopt_proxy, session_ms, upstream_server
from tests.benchmarks.row import Row
from tests.rig.namespace import Namespace

PORT = 8787
SWITCHES = "--no-telemetry --disable-kompress --no-subscription-tracking --no-rate-limit --no-cache"
OFFLINE = {"HEADROOM_OFFLINE": "1", "HEADROOM_BEACON": "off", "HEADROOM_UPDATE_CHECK": "off", "HF_HUB_OFFLINE": "1"}


def _answers():
    with suppress(OSError), closing(HTTPConnection("127.0.0.1", PORT, timeout=5)) as connection:
        connection.request("GET", "/livez")
        return connection.getresponse().status == 200
    return False


@contextmanager
def _headroom(upstream_port):
    argv = [os.environ["HEADROOM"], "proxy", "--port", str(PORT), *SWITCHES.split()]
    argv += ["--openai-api-url", f"http://127.0.0.1:{upstream_port}"]
    with tempfile.TemporaryDirectory() as home:
        started = time.perf_counter()
        process = psutil.Popen(
            argv, env=OFFLINE | {"HOME": home}, cwd=home, stdout=subprocess.DEVNULL, stderr=subprocess.STDOUT
        )
        try:
            while not _answers():
                assert process.poll() is None and time.perf_counter() - started < 120, "Headroom did not start"
                time.sleep(0.02)
            yield (time.perf_counter() - started) * 1000, process
        finally:
            process.kill()
            process.wait()


def _compare():
    with upstream_server() as upstream:
        with _headroom(upstream):  # its first start compiles its modules
            pass
        with dopt_proxy(upstream) as (port, our_ms, ours), _headroom(upstream) as (their_ms, theirs):
            yield Row("proxy ready", our_ms, "ms", "Headroom", their_ms)
            yield Row(
                "memory when ready", ours.memory_info().rss / 1e6, "MB", "Headroom", theirs.memory_info().rss / 1e6
            )
            for kilobytes in TARGETS_MS:
                through, _, straight = session_ms(port, upstream, kilobytes)
                other, _, other_straight = session_ms(PORT, upstream, kilobytes, "/v1/responses")
                yield Row(
                    f"added to a {kilobytes} KB request", through - straight, "ms", "Headroom", other - other_straight
                )
            yield Row(
                "memory after those", ours.memory_info().rss / 1e6, "MB", "Headroom", theirs.memory_info().rss / 1e6
            )


def run():
    if not os.environ.get("HEADROOM"):
        print("peer: set HEADROOM to the `headroom` program of an environment with headroom-ai[proxy]", file=sys.stderr)
        return
    with closing(Namespace()) as network:
        argv = [*network.enter, sys.executable, "-m", "tests.benchmarks.peer"]
        rows = subprocess.run(argv, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, check=True).stdout
    yield from (Row(*row) for row in json.loads(rows))


if __name__ == "__main__":
    print(json.dumps([astuple(row) for row in _compare()]))
