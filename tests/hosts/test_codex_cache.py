"""Cache marks in Codex's requests, against a model whose cache serves only up to a mark or a request's end."""

import pytest

from tests.hosts.claude import breaks, module, session_of
from tests.hosts.test_codex import FULL, script
from tests.rig import play, step
from tests.rig.routes import GPT

pytestmark = pytest.mark.host
MARK = "prompt_cache_breakpoint"


def reads(rig, first, count):
    return [step(script(f"cat {module(rig, n)}")) for n in range(first, first + count)]


def test_a_later_batch_writes_only_what_is_behind_the_frontier(rig):
    rig.config(f'[prices."{GPT}"]\ninput = 1\noutput = 5\ncache_read = 0.2\ncache_write = 1.25\n')
    rig.script(*(play(*reads(rig, 12 * n, 12), match=f"TURN-{n}") for n in reversed(range(6))), cache=True)
    for number in range(6):
        rig.run("codex", *FULL, *(["resume", "--last"] if number else []), prompt=f"TURN-{number}")
    steps = rig.model.steps
    first, *later = (steps[n].reply.cache_read for n in breaks(steps))
    assert first == steps[0].reply.input_tokens < max(later)


def test_refused_marks_are_left_out(rig):
    rig.script(play(*reads(rig, 0, 2)), refuse=lambda request: MARK in request.text and "Not supported.")
    rig.run("codex", *FULL)
    assert len(rig.model.steps) == 3 and "cache marks" in rig.dopt("--session", session_of(rig), "status")
