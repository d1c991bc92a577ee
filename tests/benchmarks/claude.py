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
from tests.hosts.claude import flags, module, sidecars
from tests.rig import Rig, call, play, step
from tests.rig.rig import DOPT

STEPS, ROUNDS = 40, 5


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, Rig(Path(folder)) as rig:
        rig.config("[modes]\nageing = false\n")  # so that both sides send the same history
        for name, functions in (("0.3 KB", 3), ("20 KB", 200)):
            reads = [step(call("Read", file_path=module(rig, n, functions=functions))) for n in range(STEPS)]
            rounds = [[_timed(rig, reads, dopt) for dopt in (False, True)] for _ in range(ROUNDS)]
            alone, attached = (statistics.median(each[side][1] for each in rounds) for side in (0, 1))
            yield Row(f"Claude Code: added to a step, {name} result", attached - alone, "ms", "its own step", alone, 10)
        alone, attached = (statistics.median(each[side][0] for each in rounds) for side in (0, 1))
        yield Row("Claude Code: launch to first request", attached, "ms", "without dopt", alone)

        sizes = []
        measure = step(before=lambda _: sizes.append(sidecars(rig)[0].memory_info().rss))
        rig.script(play(*reads, step(call("mcp__dopt__shell_run", command="true")), measure))
        rig.run("claude", *flags(), level=2)
        yield Row(f"sidecar: memory after {STEPS} steps and a shell call", sizes[0] / 1e6, "MB", at_most=70)
        yield Row("sidecar: ready", statistics.median(_ready_ms(rig) for _ in range(7)), "ms", at_most=400)


def _timed(rig, reads, dopt):
    """(to the first request, between two requests), in milliseconds."""
    rig.script(play(*reads))
    started = time.perf_counter()
    rig.run("claude", *flags(), dopt=dopt)
    steps = rig.model.steps
    gaps = [later.at - earlier.answered for earlier, later in pairwise(steps)]
    return (steps[0].at - started) * 1000, statistics.median(gaps) * 1000


def _ready_ms(rig):
    started = time.perf_counter()
    with subprocess.Popen([*DOPT, "bridge"], env=rig.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as sidecar:
        os.write(sidecar.stdin.fileno(), b'{"event": "start", "session": "timed", "host": "claude"}\n')
        assert "error" not in json.loads(sidecar.stdout.readline())
        return (time.perf_counter() - started) * 1000
