"""What dopt adds to a step in the real Claude Code, and what its sidecar costs."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from tests.benchmarks.row import Row
from tests.hosts.claude import bash, flags, module, sidecars
from tests.rig import Rig, call, play, step
from tests.rig.rig import DOPT

STEPS, ROUNDS = 30, 3
ANSWER_S = 0.1  # that the model takes, which is not counted. A real one takes longer, and dopt works ahead meanwhile.
NO_AGEING = "[modes]\nageing = false\n"  # so that both sides send the same history


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, Rig(Path(folder)) as rig:
        small, large = _reads(rig, "small", 3), _reads(rig, "large", 200)

        def age(_request):
            if sidecars(rig):
                rig.dopt("age")

        cases = {
            "0.3 KB result": (NO_AGEING, [], small),
            "20 KB result": (NO_AGEING, [], large),
            "2 MB history that has aged": ("", _long_history(rig, before=age), small),
            "2 MB history, with ageing off": (NO_AGEING, _long_history(rig), small),
        }
        launches = []
        for name, (config, history, reads) in cases.items():
            rig.config(config)
            rounds = [[_timed(rig, history, reads, dopt) for dopt in (False, True)] for _ in range(ROUNDS)]
            alone, attached = _medians(rounds, "step_ms")
            yield Row(f"Claude Code: added to a step, {name}", attached - alone, "ms", "its own step", alone, 10)
            launches += rounds
        alone, attached = _medians(launches, "launch_ms")
        yield Row("Claude Code: launch to first request", attached, "ms", "without dopt", alone)

        sizes = []
        measure = step(before=lambda _: sizes.append(sidecars(rig)[0].memory_info().rss))
        rig.script(play(*large, step(call("mcp__dopt__shell_run", command="true")), measure))
        rig.run("claude", *flags(), level=2)
        yield Row(f"sidecar: memory after {STEPS} steps and a shell call", sizes[0] / 1e6, "MB", at_most=70)
        yield Row("sidecar: ready", statistics.median(_ready_ms(rig) for _ in range(7)), "ms", at_most=400)


def _reads(rig, folder, functions):
    """Their usage is low, so that the host does not summarise."""
    paths = [module(rig, number, folder, functions) for number in range(STEPS)]
    answering = {"input_tokens": 1000, "before": lambda _: time.sleep(ANSWER_S)}
    return [step(call("Read", file_path=path), **answering) for path in paths]


def _long_history(rig, **ageing):
    """Five steps that read 400 KB each, a few small ones, and one with the options in `ageing`."""
    paths = [module(rig, 100 + number, "history", 400) for number in range(45)]
    reads = [step(*(call("Read", file_path=path) for path in paths[at::5]), input_tokens=1000) for at in range(5)]
    idle = bash("true", input_tokens=1000)
    return [*reads, *[idle] * 4, idle | ageing, idle]


def _timed(rig, history, reads, dopt):
    """To the first request, and from an answer to the next request."""
    rig.script(play(*history, *reads))
    started = time.perf_counter()
    rig.run("claude", *flags(), dopt=dopt)
    steps = rig.model.steps
    gaps = [later.at - earlier.answered for earlier, later in pairwise(steps[len(history) :])]
    return {"launch_ms": (steps[0].at - started) * 1000, "step_ms": statistics.median(gaps) * 1000}


def _medians(rounds, name):
    """Without dopt, and with it."""
    return [statistics.median(timing[name] for timing in side) for side in zip(*rounds, strict=True)]


def _ready_ms(rig):
    started = time.perf_counter()
    with subprocess.Popen([*DOPT, "bridge"], env=rig.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as sidecar:
        os.write(sidecar.stdin.fileno(), b'{"event": "start", "session": "timed", "host": "claude"}\n')
        assert "error" not in json.loads(sidecar.stdout.readline())
        return (time.perf_counter() - started) * 1000
