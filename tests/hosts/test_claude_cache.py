"""Cache marks, the short tail and keep-alives in Claude Code, against a model with the real one's cache."""

import json

import pytest

from tests.hosts.claude import bash, breaks, delegate, flags, session_of
from tests.hosts.test_claude_ageing import work
from tests.rig import play, step
from tests.rig.routes import CLAUDE

pytestmark = pytest.mark.host

AN_HOUR = {"CLAUDE_CODE_PROMPT_CACHE_TTL": "1h"}


def lifetimes(request):
    blocks = [block for each in request.messages if isinstance(each["content"], list) for block in each["content"]]
    return [block["cache_control"].get("ttl", "5m") for block in blocks if "cache_control" in block]


def keep_alives(rig):
    return [each for each in rig.model.requests if each.body.get("max_tokens") == 1]


def test_a_second_batch_writes_only_what_is_behind_the_frontier_and_a_chosen_lifetime_stays(rig):
    age = {"before": lambda _: rig.dopt("age")}
    rig.script(play(*work(rig, 0, 12), bash("true", **age), *work(rig, 12, 8), bash("true", **age)), cache=True)
    rig.run("claude", *flags(), model=CLAUDE, env=AN_HOUR)
    steps = rig.model.steps
    first, second = (steps[n].reply for n in breaks(steps))
    assert first.cache_read == steps[0].reply.input_tokens < second.cache_read
    assert lifetimes(steps[-1]) == ["1h"] * 3 and json.dumps(steps[-1].body).count('"cache_control"') == 4


def test_refused_marks_are_left_out_and_nothing_else_is(rig):
    rig.script(play(*work(rig, 1, 3)), refuse=lambda request: len(lifetimes(request)) > 1 and "Too many marks.")
    rig.run("claude", *flags(), model=CLAUDE)
    assert "[dopt:" in rig.model.steps[-1].results["call_p0s0n0"]
    assert "cache marks" in rig.dopt("--session", session_of(rig), "status")


def test_the_cache_is_kept_alive_while_a_tool_runs_and_that_is_on_the_bill(rig):
    rig.config("warm_after_s = 1.5\n")
    rig.script(play(*work(rig, 1, 1), bash("sleep 4")), cache=True)
    rig.run("claude", *flags(), model=CLAUDE)
    waiting, pings = rig.model.steps[1], keep_alives(rig)
    assert pings and all(each.history == waiting.history and each.reply.cache_write == 0 for each in pings[-1:])
    assert "keeps the cache warm" not in rig.model.steps[-1].text
    stats = rig.dopt("stats", "--json")["session"]
    assert (stats["keep_alives"], stats["bill"]["steps"]) == (len(pings), 3)
    assert stats["bill"]["cache_read_tokens"] == sum(each.reply.cache_read for each in rig.model.requests)


def test_a_parent_is_kept_warm_while_it_waits_for_a_subagent_until_the_first_miss(rig):
    rig.config("warm_after_s = 1.5\n")
    lapse = {"before": lambda _: rig.model.clock.advance(400)}
    rig.script(play(bash("sleep 5", **lapse), match="TASK"), play(step(delegate("TASK"))), cache=True)
    rig.run("claude", *flags(), model=CLAUDE)
    assert len([each for each in keep_alives(rig) if "TASK" not in each.said]) == 1
    assert "missed the cache" in rig.dopt("--session", session_of(rig), "status")
