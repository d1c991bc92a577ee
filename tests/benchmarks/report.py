"""`dopt report` on made-up Claude Code logs. DOPT_BENCHMARK_MB sets their size, and CCUSAGE names a peer to compare."""

import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from dopt.core.report.today import spent_today
from dopt.core.store.database import Store, store_path
from tests.benchmarks.row import Row, median_ms
from tests.core.logs.writers import claude, moves

_MODELS = ("claude-opus-4-8", "claude-sonnet-4-6", "claude-haiku-4-5")


def _write_log(folder, seed, template):
    """About 15 KB a request, as in real logs, where a result is written twice."""
    played = [
        replace(move, id=f"{seed}-{n}", at=move.at + seed * 7200, model=_MODELS[seed % 3], cached=move.cached + seed)
        for n, move in enumerate(template[: 20 + seed % 7 * 10])
    ]
    rows = claude(played, f"s{seed}", version="2.1.358")
    for row in rows:
        if row["type"] == "assistant":
            row["requestId"] = f"req-{row['message']['id']}"
        elif "uuid" in row:
            row["toolUseResult"] = {"stdout": row["message"]["content"][0]["content"]}
    path = folder / str(seed % 20) / f"{seed}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.write_text("".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows))


def timed(command, home):
    """Its JSON, its seconds, and its peak memory in MB."""
    environment = {"HOME": str(home), "PATH": os.environ["PATH"], "DOPT_HOME": os.environ["DOPT_HOME"]}
    started = time.perf_counter()
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
        printed = process.stdout.read()
        _, status, used = os.wait4(process.pid, 0)
    assert status == 0
    return json.loads(printed), time.perf_counter() - started, used.ru_maxrss / 1000


def run() -> Iterator[Row]:
    wanted_mb, template = int(os.environ.get("DOPT_BENCHMARK_MB", "1000")), moves(80)
    with tempfile.TemporaryDirectory() as name:
        folder, written = Path(name, ".claude", "projects"), 0
        for seed in itertools.count():
            if (written := written + _write_log(folder, seed, template)) >= wanted_mb * 1e6:
                break
        command = [sys.executable, "-m", "dopt.core", "report", "--json"]
        report, first_s, peak_mb = timed(command, name)
        _write_log(folder, seed + 1, template)
        report, later_s, _ = timed(command, name)
        peer_s = None
        if peer := os.environ.get("CCUSAGE"):
            theirs, peer_s, _ = timed([peer, "claude", "daily", "--offline", "--json"], name)
            difference = 100 * abs(report["total"]["usd"] / theirs["totals"]["totalCost"] - 1)
            yield Row("report: its sum differs from ccusage's by", difference, "%", at_most=0.5)
        yield Row(f"report: the first, on {wanted_mb} MB", first_s, "s", "ccusage", peer_s, peer_s and 4 * peer_s)
        yield Row("report: with one new log", later_s, "s", "ccusage", peer_s, peer_s and peer_s / 2)
        yield Row("report: memory", peak_mb, "MB", at_most=200)
        with closing(Store(store_path())) as store:
            yield Row("report: today's sum alone", median_ms(lambda: spent_today(store)), "ms")
