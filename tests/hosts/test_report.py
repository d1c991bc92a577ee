"""What the real hosts log, beside what the scripted model billed them."""

import pytest

from tests.rig import call, play, step

pytestmark = pytest.mark.host
FAST = {
    "claude": ["--settings", '{"fastMode": true}', "--model", "claude-opus-5"],
    "codex": ["-c", 'service_tier="fast"'],
}


@pytest.mark.parametrize("host", ["claude", "codex", "dsh", "opencode"])
def test_each_request_is_reported_once_and_only_the_run_without_dopt_is_measured(rig, host):
    billed = []
    for dopt in (False, True):
        rig.script(play(step(call("recover", id="r1"))) if dopt else play())
        rig.run(host, *FAST.get(host, []), dopt=dopt)
        billed += [request.reply for request in rig.model.steps]
    (row,) = rig.dopt("report", "--by", "host", "--json")["rows"]
    assert (row["key"], row["requests"]) == (host, 3)
    prompt_tokens = row["input_tokens"] + row["cache_read_tokens"] + row["cache_write_tokens"]
    assert prompt_tokens == sum(reply.input_tokens for reply in billed)
    assert row["output_tokens"] == sum(reply.output_tokens for reply in billed)
    live_models = rig.dopt("stats", "--json")["session"]["models"]
    assert [name.endswith("-fast") for name in live_models] == [host in FAST]

    measured = rig.dopt("measure", "--include-live", "--json", "-")
    assert measured["total"]["requests"] == 1 and len(measured["left_out"]["with_dopt"]) == 1
