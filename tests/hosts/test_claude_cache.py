"""Cache marks, the short tail and keep-alives in Claude Code, against a model with the real one's cache."""

import json
import subprocess

import pytest

from tests.hosts.claude import bash, breaks, delegate, flags, session_of, write
from tests.hosts.test_claude_ageing import work
from tests.hosts.test_signals import go_away
from tests.rig import Rig, play, step
from tests.rig.hosts import KEY
from tests.rig.routes import CLAUDE

pytestmark = pytest.mark.host

AN_HOUR = {"CLAUDE_CODE_PROMPT_CACHE_TTL": "1h"}
SUBSCRIBER = {"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": KEY}  # the host then asks for an hour by itself
PRICES = f"[prices.{CLAUDE}]\ninput = 1\noutput = 5\ncache_read = 0.05\ncache_write = 1.25\ncache_write_1h = 2\n"


def lifetimes(request):
    blocks = [block for each in request.messages if isinstance(each["content"], list) for block in each["content"]]
    return [block["cache_control"].get("ttl", "5m") for block in blocks if "cache_control" in block]


def keep_alives(rig):
    return [each for each in rig.model.requests if each.body.get("max_tokens") == 1]


def whole_cost(requests):
    """At the prices of PRICES."""
    replies = [request.reply for request in requests]
    return sum(
        0.05 * each.cache_read + 1.25 * each.cache_write + 0.75 * each.cache_write_1h + 5 * each.output_tokens
        for each in replies
    )


def test_a_long_session_with_pauses_keeps_its_old_generation_and_counts_its_saving_truly(rig):
    rig.config(PRICES)
    with Rig(rig.folder / "alone") as alone:
        for each in (alone, rig):
            turns = [play(*work(each, 16 * n, 16), match=f"TURN-{n}") for n in range(4)]
            each.script(*reversed(turns), cache=True)
            for number, pause_s in enumerate((600, 600, 4000, 0)):
                how = {"prompt": f"TURN-{number}", "model": CLAUDE, "env": SUBSCRIBER, "dopt": each is rig}
                each.run("claude", *flags(), "--continue", **how)
                if each is rig:
                    go_away(rig, pause_s)
                else:
                    alone.model.clock.advance(pause_s)
    steps, counted = rig.model.steps, rig.dopt("stats", "--json")["session"]["bill"]["net_percent"]
    billed = 100 * (1 - whole_cost(steps) / whole_cost(alone.model.steps))
    reads = {n: steps[n].reply.cache_read for n in breaks(steps)}
    print(f"billed {billed:.1f}%, counted {counted:.1f}%; read from the cache by each batch: {reads}")
    assert max(reads.values()) > steps[0].reply.input_tokens + 1000
    assert lifetimes(steps[-1])[0] == "1h" and lifetimes(steps[-1])[-1] == "5m"
    assert billed > 20 and counted == pytest.approx(billed, abs=3)


def test_a_lifetime_that_the_user_chose_stays_and_there_are_never_more_than_four_marks(rig):
    rig.script(play(*work(rig, 0, 12), bash("true", before=lambda _: rig.dopt("age")), bash("true")), cache=True)
    rig.run("claude", *flags(), model=CLAUDE, env=AN_HOUR)
    steps = rig.model.steps
    assert [steps[n].reply.cache_read for n in breaks(steps)] == [steps[0].reply.input_tokens]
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


def test_a_skills_own_model_ages_nothing(rig):
    write(rig, ".claude/skills/quick/SKILL.md", "---\nname: quick\ndescription: Quick.\nmodel: sonnet\n---\nQUICK-BODY")
    rig.script(play(match="LAST"), play(match="QUICK-BODY"), play(*work(rig, 0, 10)), cache=True)
    argv = ["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose", *flags()]
    host = rig.spawn(*rig.command("claude", *argv, prompt=None, model=CLAUDE), stdin=subprocess.PIPE)
    for prompt in ("FIRST", "/quick", "LAST"):
        print(json.dumps({"type": "user", "message": {"role": "user", "content": prompt}}), file=host.stdin, flush=True)
        next(line for line in host.stdout if json.loads(line)["type"] == "result")
    rig.finish(host)
    before, skill, after = rig.model.steps[-3:]
    assert skill.body["model"] != CLAUDE and skill.results == before.results
    assert after.body["model"] == CLAUDE
