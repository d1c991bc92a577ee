"""Ageing in Claude Code, as edits of its requests."""

import re

import pytest

from dopt.core.protocol.tiers import SUPERSEDED, protocol
from tests.hosts.claude import (
    PNG,
    answers,
    bash,
    breaks,
    build_script,
    delegate,
    flags,
    hook,
    ours,
    reading,
    write,
)
from tests.rig import call, play, step

pytestmark = pytest.mark.host
MODEL = "claude-opus-5-6"
PRICES = f"[prices.{MODEL}]\ninput = 1\noutput = 5\ncache_read = 0.1\ncache_write = 1.25\n"
SMALL_WINDOW = {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "100000"}


def work(rig, first, count):
    """Reads, builds and writes, as a coding session has them."""
    for number in range(first, first + count):
        said = {"thinking": f"THOUGHT-{number}.", "text": f"PROSE-{number}."}
        if number % 4 == 1:
            yield bash(build_script(rig, 500, f"build{number}")[0], **said)
        elif number % 8 == 3:
            content = "".join(f"LIMIT_{number}_{n} = {n * 7919 % 1013}\n" for n in range(250))
            yield step(call("Write", file_path=str(rig.workspace / f"made{number}.py"), content=content), **said)
        else:
            yield reading(rig, number)


def whole_cost(requests):
    replies = [request.reply for request in requests]
    return sum(0.1 * each.cache_read + 1.25 * each.cache_write + 5 * each.output_tokens for each in replies)


def summaries(rig):
    return [request for request in rig.model.requests if request.asks_for_summary]


def ageings(rig):
    return rig.dopt("stats", "--json")["session"]["ageings"]


def test_a_long_run_ages_by_itself_loses_nothing_and_counts_truly(rig):
    rig.config(PRICES)
    write(rig, ".claude/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies.\n---\nSKILL-BODY")
    write(rig, "lib/CLAUDE.md", "NESTED-RULE")
    opening = [
        reading(rig, 100, "lib"),
        step(call("Skill", skill="tidy")),
        step(call("Read", file_path=write(rig, "a.png", PNG))),
        step(call("ToolSearch", query="select:WebFetch")),
    ]
    long_run = play(*opening, *work(rig, 0, 28), reading(rig, 101, "lib"), *work(rig, 28, 27))
    host = [*flags(), "--model", MODEL]
    rig.script(long_run, cache=True)
    rig.run("claude", *host, dopt=False)
    without = whole_cost(rig.model.steps)
    for made in rig.workspace.glob("made*.py"):
        made.unlink()

    rig.script(long_run, cache=True)
    rig.run("claude", *host, level=1)
    steps, stats = rig.model.steps, rig.dopt("stats", "--json")["session"]
    net = 100 * (1 - whole_cost(steps) / without)
    print(f"logged {net:.1f}%, counted {stats['bill']['net_percent']:.1f}%, ageings at {breaks(steps)}")
    assert len(steps) == 61 and 2 <= len(breaks(steps)) == stats["ageings"] <= 8 and not summaries(rig)
    assert not any("THOUGHT" in steps[n].text for n in breaks(steps))
    assert all(each.head == steps[0].head for each in steps)

    aged, original = steps[-1].results["call_p0s4n0"], answers(rig)[4]
    assert len(aged) < len(original) / 3
    stub = step(call("Write", file_path=str(rig.workspace / "stub.py"), content=aged))
    rig.script(play(step(ours("recover", id=re.search(r"r\d+", aged)[0])), stub, stub, match="AGAIN"))
    rig.model.plays.insert(0, play(match="no message has this"))  # so that its call ids are new
    rig.run("claude", *host, "--continue", prompt="AGAIN")
    resumed = rig.model.steps[0]
    assert resumed.extends(steps[-1])
    once = ["Run the scripted check.", "SKILL-BODY", "NESTED-RULE", "image/png", protocol(1).splitlines()[-1]]
    assert [text for text in [*once, *(f"PROSE-{n}." for n in range(55))] if resumed.text.count(text) != 1] == []
    assert "WebFetch" in resumed.tools
    assert answers(rig, 1)[0] == original
    assert not (rig.workspace / "stub.py").exists()
    assert net > 15 and stats["bill"]["net_percent"] == pytest.approx(net, abs=3)


@pytest.mark.parametrize("model", [MODEL, "claude-opus-4-6"])
def test_ageing_on_request_keeps_what_hooks_said(rig, model):
    write(rig, "lib/CLAUDE.md", "NESTED-RULE")
    note = """echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": "HOOK-NOTE"}}'"""
    stop = "[ -e stopped ] || { touch stopped; echo NOT-'FINISHED' >&2; exit 2; }"
    age = {"before": lambda _: rig.dopt("age")}
    rig.script(
        play(
            *work(rig, 4, 3),
            reading(rig, 9, "lib", **age),
            *work(rig, 10, 4),
            bash("true", **age),
            bash("true"),
            match="NOT-FINISHED",
        ),
        play(reading(rig, 0), step(call("ToolSearch", query="select:WebFetch")), reading(rig, 2), final="FIRST-ANSWER"),
    )
    hooks = {"PreToolUse": hook(note, "ToolSearch"), "Stop": hook(stop)}
    rig.run("claude", *flags(hooks=hooks), "--model", model)

    steps = rig.model.steps
    assert breaks(steps) == [8, 13] and ageings(rig) == 2
    for text in ("HOOK-NOTE", "NOT-FINISHED", "FIRST-ANSWER", "NESTED-RULE"):
        assert [each.text.count(text) for each in (steps[8], steps[-1])] == [1, 1], text


def test_subagents_age_side_by_side_and_the_parent_is_left_alone(rig):
    rig.config(PRICES)
    rig.script(
        play(*work(rig, 0, 30), match="TASK-A"),
        play(*work(rig, 40, 30), match="TASK-B"),
        play(step(delegate("TASK-A"), delegate("TASK-B"), thinking="PARENT-THOUGHT")),
        cache=True,
    )
    rig.dopt("depth", "extreme")
    rig.run("claude", *flags(), "--model", MODEL)

    first, second, parent = ([each for each in rig.model.steps if each.play == n] for n in range(3))
    assert breaks(first) and breaks(second) and len(breaks(first) + breaks(second)) == ageings(rig)
    assert len(first) == len(second) == 31 and not summaries(rig)
    assert breaks(parent) == [] and "PARENT-THOUGHT" in parent[-1].text


def test_an_older_copy_of_the_protocol_shrinks_and_the_newest_stays(rig):
    rearm, age = ({"before": lambda _, verb=verb: rig.dopt(verb)} for verb in ("rearm", "age"))
    rig.script(play(bash("true", **rearm), bash("true", **rearm), *work(rig, 4, 4), bash("true", **age), bash("true")))
    rig.run("claude", *flags(), level=1)

    rule, (before, after) = protocol(1).splitlines()[-1], rig.model.steps[6:8]
    assert (before.text.count(rule), after.text.count(rule)) == (3, 1)
    assert after.text.index(SUPERSEDED) < after.text.rindex(rule)


def test_asking_at_every_step_does_not_end_the_run(rig):
    rig.script(play(*(reading(rig, n, before=lambda _: rig.dopt("age")) for n in range(10))))
    assert rig.run("claude", *flags()).stdout == "done\n"
    assert len(breaks(rig.model.steps)) == ageings(rig) >= 2


def test_it_ages_before_the_host_would_summarise_and_the_protocol_follows_a_summary(rig):
    crowded, full = bash("true", input_tokens=62_000), bash("true", input_tokens=95_000)
    # The host keeps its last thinking after a summary, which the model refuses, with or without dopt.
    rig.script(play(*work(rig, 4, 12), crowded, full, bash("true")), expect_refusals=True)
    rig.run("claude", *flags(), level=1, env=SMALL_WINDOW)
    steps, stats = rig.model.steps, rig.dopt("stats", "--json")["session"]
    assert "THE-SUMMARY" not in steps[13].text and "[dopt: aged" in steps[13].text
    (summary,) = summaries(rig)
    assert summary.history[: len(steps[13].history) - 1] == steps[13].history[:-1]
    assert "THE-SUMMARY" in steps[14].text and steps[14].text.count(protocol(1).splitlines()[-1]) == 1
    assert (stats["ageings"], stats["host_summaries"]) == (1, 1)
    assert rig.dopt("status", "--json")["problems"] == []


def test_the_users_compact_is_the_hosts_own(rig):
    first = reading(rig, 1)
    rig.script(play(match="no message has this"), play(first, *work(rig, 4, 3)))
    rig.run("claude", *flags(), level=1)
    rig.run("claude", *flags(), "--continue", prompt="/compact KEEP-THE-PORTS")
    (summary,) = summaries(rig)
    assert "KEEP-THE-PORTS" in summary.text

    rig.script(play(first, match="AGAIN"))
    rig.run("claude", *flags(), "--continue", prompt="AGAIN")
    assert "THE-SUMMARY" in rig.model.steps[0].text and protocol(1).splitlines()[-1] in rig.model.steps[0].text
    assert "[dopt:" not in answers(rig)[0]  # no pointer to the read that the summary replaced
