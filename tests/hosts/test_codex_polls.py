"""The real Codex waits for a long command in fewer steps, and no longer than the command takes."""

import re

import pytest

from tests.hosts.test_codex import FULL, PLAIN
from tests.rig.model import call, play, step

pytestmark = pytest.mark.host


def as_script(name, **arguments):
    fields = ", ".join(f"{key}: {value!r}" for key, value in arguments.items())
    return {"name": "exec", "input": f"text(await tools.{name}({{{fields}}}))"}


@pytest.mark.parametrize(("flags", "form"), [((), as_script), (PLAIN, call)], ids=["code mode", "plain tools"])
def test_an_empty_poll_doubles_the_next_wait_which_ends_with_the_command(rig, flags, form):
    def poll(request):
        process = int(re.search(r'session(?:_id":| ID )(\d+)', request.results["call_p0s0n0"])[1])
        return step(form("write_stdin", session_id=process, chars="", yield_time_ms=1000))  # Codex's least is 5 s

    rig.script(play(step(form("exec_command", cmd="sleep 12; echo built", yield_time_ms=250)), poll, poll))
    rig.run("codex", *FULL, *flags)
    last = rig.model.steps[-1].results["call_p0s2n0"]
    assert "built" in last
    assert 5 < float(re.search(r"Wall time:? ([\d.]+)", last)[1]) < 9.5
    assert rig.dopt("stats", "--json")["session"]["longer_polls"] == 1
