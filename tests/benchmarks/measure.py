"""`dopt measure` on a folder of made-up logs. DOPT_BENCHMARK_MB sets its size.

They are nearly all tool output, which is the slow case: real logs also hold much that the engine never sees.
"""

import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from unittest import mock

import psutil

from dopt.core.logs.discover import recent_logs
from tests.benchmarks.row import Row, median_ms
from tests.core.logs.writers import claude, codex, dsh, moves, pi, save


def _measure(folder, home):
    """Gives seconds, and the peak memory of all its processes together."""
    command = [sys.executable, "-m", "dopt.core", "measure", str(folder)]
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(command, env=os.environ | {"DOPT_HOME": str(home)}, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children())))
        time.sleep(0.1)
    assert process.returncode == 0
    return time.perf_counter() - started, peak / 1e6


def run() -> Iterator[Row]:
    wanted_mb = int(os.environ.get("DOPT_BENCHMARK_MB", "100"))
    with tempfile.TemporaryDirectory() as name:
        folder, megabytes = Path(name, "logs"), 0.0
        for seed, write in enumerate(itertools.cycle((claude, codex, dsh, pi))):
            path = save(folder / f"{seed}.jsonl", write(moves(20 + seed % 7 * 30, seed), f"s{seed}"))
            if (megabytes := megabytes + path.stat().st_size / 1e6) >= wanted_mb:
                break
        started = time.perf_counter()
        for path in folder.iterdir():
            for line in path.read_bytes().splitlines():
                json.loads(line)
        parsing = megabytes / (time.perf_counter() - started)
        seconds, peak_mb = _measure(folder, Path(name, "home"))
        yield Row(
            f"measure: {wanted_mb} MB of logs, all tool output",
            megabytes / seconds,
            "MB/s",
            "json.loads alone",
            parsing,
            at_least=10,
        )
        yield Row(f"measure: {wanted_mb} MB of logs, all processes", peak_mb, "MB", at_most=200)
        yield Row("measure: one small log", _measure(folder / "0.jsonl", Path(name, "home"))[0], "s")

        rows = claude(moves(1, lines=3))
        for number in range(5000):
            path = save(Path(name, "projects", str(number % 50), f"{number}.jsonl"), rows)
            os.utime(path, (0, time.time() - 3600 * number))
        with mock.patch.dict(os.environ, HOME=name, CLAUDE_CONFIG_DIR=name):
            yield Row("measure: find the last day's among 5,000 logs", median_ms(lambda: recent_logs(86_400), 5), "ms")
