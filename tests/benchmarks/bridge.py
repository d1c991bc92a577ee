"""The engine through `dopt bridge`, over a session of 3,000 steps, and the command line on the store that it leaves."""

import random
import statistics
import subprocess
import sys
import time
from collections import defaultdict

import psutil

from dopt.core.config.file import config_path
from tests.benchmarks.row import Row, median_ms
from tests.harness import Bridge, Harness, build_log, dopt

STEPS = 3000


class _Timed(Bridge):
    def __init__(self):
        super().__init__()
        self.taken = defaultdict(list)

    def handle(self, event):
        started = time.perf_counter()
        reply = super().handle(event)
        self.taken[event["event"]].append((time.perf_counter() - started) * 1000)
        return reply

    def megabytes(self):
        return psutil.Process(self.process.pid).memory_info().rss / 1e6


class _Forgetful(Harness):
    """Keeps its own work from growing with the session: a request is only its size."""

    def answer(self, text="", calls=(), **fields):
        self.requests.append(None)
        size = 10_000 + sum(len(part[2]) for part in self.history) // 4
        self.ask("assistant", text=text, calls=list(calls), prompt_tokens=size, output_tokens=80, at=self.now)


def _work(agent, steps):
    chance = random.Random(1)
    for seed in range(steps):
        match chance.choices(["small", "read", "log"], [6, 3, 1])[0]:
            case "small":
                agent.use("Bash", f" M src/module_{seed}.py\n?? notes_{seed}.md", command="git status --short")
            case "read":
                agent.read(seed, chance.randrange(2, 40))
            case "log":
                agent.use("Bash", build_log(seed, chance.randrange(20, 700)), command="make")


def _ready():
    with Bridge() as process:
        Harness(process, "ready")


def run():
    python_ms = median_ms(lambda: subprocess.run([sys.executable, "-c", ""], check=True), 7)
    yield Row("sidecar ready", median_ms(_ready, 7), "ms", "python alone", python_ms, at_most=400)
    with _Timed() as process:
        agent = _Forgetful(process)
        yield Row("sidecar memory when ready", process.megabytes(), "MB", at_most=70)
        _work(agent, 100)
        yield Row("sidecar memory after 100 steps, prices loaded", process.megabytes(), "MB", at_most=70)
        process.taken.clear()
        agent = _Forgetful(process, "long")
        _work(agent, STEPS)
        both = sorted(process.taken["result"] + process.taken["step"])
        yield Row("result and step, p50", statistics.median(both), "ms", at_most=1)
        yield Row("result and step, p99", both[len(both) * 99 // 100], "ms", at_most=15)
        whole = list(map(sum, zip(*(process.taken[kind] for kind in ("step", "assistant", "result")), strict=True)))
        early, late = statistics.median(whole[:200]), statistics.median(whole[-200:])
        yield Row("all three events of step 3,000", late, "ms", "of step 100", early)
        yield Row("sidecar memory after 3,000 steps", process.megabytes(), "MB")
        yield Row(
            "recover a range",
            median_ms(lambda: agent.ask("call", tool="recover", arguments={"id": "r102", "lines": "1-2"})),
            "ms",
        )
        search = {"pattern": "no such text"}
        yield Row(
            "search 3,000 originals", median_ms(lambda: agent.ask("call", tool="recover", arguments=search), 3), "ms"
        )
        yield Row("/dopt status", median_ms(lambda: agent.command("status")), "ms")
        yield Row("resume 3,000 steps", median_ms(lambda: agent.resume(process), 1), "ms")
        for verb in ("status", "stats"):
            yield Row(
                f"dopt {verb}", median_ms(lambda verb=verb: dopt(verb), 7), "ms", "python alone", python_ms, at_most=200
            )
        config_path().write_text("level = 2\n")
        yield Row("dopt status with a config file", median_ms(lambda: dopt("status"), 7), "ms", at_most=200)
