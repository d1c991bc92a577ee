"""What dopt adds to a step in the real DeepSeek Harness and OpenCode, beside the same run without it."""

import itertools
import statistics
import tempfile
from pathlib import Path

import pytest

from tests.benchmarks.row import Row
from tests.hosts.claude import module
from tests.hosts.plugins import BOTH, file_call
from tests.rig import Rig, play, step

STEPS, ROUNDS = 40, 2


def step_times_ms(host, functions, dopt):
    """From one request's arrival at the model to the next. Each step reads a new file."""
    with tempfile.TemporaryDirectory() as folder, Rig(Path(folder)) as rig:
        rig.script(play(*(step(file_call(host, "read", module(rig, n, functions=functions))) for n in range(STEPS))))
        rig.run(host, dopt=dopt, level=2, timeout_s=600)
        return [1000 * (later.at - earlier.at) for earlier, later in itertools.pairwise(rig.model.steps)]


def run():
    for host, (size, functions) in itertools.product(BOTH, (("0.3 KB", 3), ("20 KB", 180))):
        times = {False: [], True: []}
        try:
            for _, dopt in itertools.product(range(ROUNDS), times):
                times[dopt].append(step_times_ms(host, functions, dopt))
        except pytest.skip.Exception as missing:
            print(f"skipped: {missing}")
            continue
        # Steps slow down as history grows, so each is compared with the same step; the quicker round has less noise.
        alone, attached = (list(map(min, *times[dopt])) for dopt in times)
        added = statistics.median(ours - theirs for ours, theirs in zip(attached, alone, strict=True))
        yield Row(
            f"added to a step in {host}, {size} read",
            added,
            "ms",
            "the step alone",
            statistics.median(alone),
            at_most=10,
        )
