"""What dopt adds to a step in the real DeepSeek Harness and OpenCode, beside the same run without it."""

import bisect
import itertools
import statistics
import tempfile
import time
from pathlib import Path

import pytest

from dopt.core.attach.launch import ADAPTERS
from tests.benchmarks.row import Row
from tests.hosts.claude import module
from tests.hosts.plugins import BOTH, dsh_patch, file_call, opencode_config
from tests.rig import Rig, play, step

STEPS = 40
STOPWATCH = Path(__file__).with_name("stopwatch.mjs").as_uri()


def timed_run(host, functions, dopt):
    """Each step's time in ms, from one request to the next, and how much of it was spent in dopt's hooks."""
    with tempfile.TemporaryDirectory() as folder, Rig(Path(folder)) as rig:
        log, arrivals = rig.folder / "hooks.log", []
        log.touch()
        options = {"link": (ADAPTERS / "link" / "client.mjs").as_uri(), "log": str(log)}
        opencode_config(rig, plugin=[[STOPWATCH, options]])
        patch = dsh_patch(rig, {"insert": [{"id": "stopwatch", "name": STOPWATCH, "config": options}]})
        reads = (file_call(host, "read", module(rig, number, functions=functions)) for number in range(STEPS))
        rig.script(play(*(step(read, before=lambda _: arrivals.append(1000 * time.time())) for read in reads)))
        rig.run(host, *(patch if host == "dsh" else ()), dopt=dopt, level=2, timeout_s=600)
        inside = [0.0] * (STEPS + 1)
        for at, taken in map(str.split, log.read_text().splitlines()):
            inside[bisect.bisect(arrivals, float(at))] += float(taken)
        assert any(inside) == dopt
        return [later - earlier for earlier, later in itertools.pairwise(arrivals)], inside[1:-1]


def run():
    for host, (size, functions) in itertools.product(BOTH, (("0.3 KB", 3), ("20 KB", 180))):
        try:
            (alone, _), (attached, inside) = (timed_run(host, functions, dopt) for dopt in (False, True))
        except pytest.skip.Exception as missing:
            print(f"skipped: {missing}")
            continue
        baseline = ("the step alone", statistics.median(alone))
        yield Row(f"{host}, {size} read: in dopt's hooks", statistics.median(inside), "ms", *baseline, at_most=10)
        yield Row(f"{host}, {size} read: the whole step", statistics.median(attached), "ms", *baseline)
