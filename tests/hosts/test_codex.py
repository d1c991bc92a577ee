"""The real Codex through `dopt run`: what reaches the model."""

import json
import re
from itertools import pairwise

import pytest

from tests.rig.model import call, play, step

pytestmark = pytest.mark.host
FULL = ("-s", "danger-full-access")
PLAIN = ("-m", "gpt-5.5")
BUILD = "bash build.sh"


def write_build(rig):
    lines = [f"echo 'compiling unit_{n * 7919 % 1009}.c with flags set {n * 31 % 97}'" for n in range(700)]
    lines[350] = "echo 'error: undefined symbol frobnicate'"
    (rig.workspace / "build.sh").write_text("\n".join(lines))


def script(command):
    return {"name": "exec", "input": f"text((await tools.exec_command({{cmd: {json.dumps(command)}}})).output)"}


def plain(command):
    return call("exec_command", cmd=command)


def ours(name, /, **args):
    return {"name": name, "namespace": "mcp__dopt", "args": args}


def declared(request):
    lists = [request.body.get("tools", []), *(item.get("tools", []) for item in request.messages)]
    return [
        tool["name"] for each in lists for space in each if space.get("name") == "mcp__dopt" for tool in space["tools"]
    ]


def note_in(text):
    return re.search(r"\[dopt: [^\]]*recover r\d+[^\]]*\]", text)[0]


def result_id(text):
    return re.search(r"recover (r\d+)", text)[1]


@pytest.mark.parametrize(("flags", "shell"), [((), script), (PLAIN, plain)], ids=["code mode", "plain tools"])
def test_it_shortens_recovers_guards_and_changes_tier(rig, flags, shell):
    write_build(rig)

    def imitate(request):
        patch = f"*** Begin Patch\n*** Add File: copy.txt\n+{note_in(request.results['call_p0s0n0'])}\n*** End Patch\n"
        name, text = (
            ("apply_patch", patch) if flags else ("exec", f"text(await tools.apply_patch({json.dumps(patch)}))")
        )
        return step({"name": name, "input": text}, before=lambda _: rig.dopt("level", 2))

    rig.script(
        play(
            step(shell(BUILD)),
            lambda request: step(ours("recover", id=result_id(request.results["call_p0s0n0"]), lines="200-201")),
            imitate,
            step(ours("claim", action="add", text="It builds", channel="guessed")),
        ),
        cache=True,
    )
    done = rig.run("codex", *FULL, *flags)
    first, second, third, fourth, last = rig.model.steps
    log, recovered, refused, claimed = last.results.values()
    assert "error: undefined symbol frobnicate" in log and log.count("compiling") < 350
    assert recovered.count("compiling unit_") == 2
    assert refused.startswith("Stopped") and "dopt_stopped" not in last.text
    assert not (rig.workspace / "copy.txt").exists()
    assert "c1" in claimed
    assert declared(first) == ["recover"]
    assert declared(last) == ["recover", "claim", "analyst_brief"]  # `exec` cannot ask, so it gets no shell
    assert "dopt protocol 2" in fourth.text and "dopt protocol" not in third.text
    assert second.extends(first) and third.extends(second) and last.extends(fourth)
    assert fourth.history[: len(third.history)] == third.history
    stats = rig.dopt("stats", "--json")["session"]
    assert stats["bill"]["steps"] == 5 and stats["stopped_writes"] == 1
    assert stats["bill"]["cache_read_tokens"] == sum(each.reply.cache_read for each in rig.model.steps)
    assert "never attached" not in done.stderr and not rig.processes()
    assert not any(b"made-up-key" in path.read_bytes() for path in rig.dopt_home.rglob("*") if path.is_file())


def test_edits_are_repeated_through_a_kill_a_resume_and_a_fork(rig):
    write_build(rig)
    killed = []

    def kill(request):
        if not killed:
            killed.append(request)
            rig.processes("dopt.core.hosts.codex.proxy")[0].kill()

    def age(_):
        rig.dopt("age")

    fillers = [step(script(f"echo {n}"), thinking=f"THOUGHT-{n}") for n in range(8)]
    ageing = step(script("echo last"), before=age)
    rig.script(play(step(script(BUILD)), step(script("echo on"), before=kill), *fillers, ageing, step(script("true"))))
    rig.run("codex", *FULL, level=1)
    steps = rig.model.steps
    assert steps[1] is killed[0] and steps[2].raw == steps[1].raw
    aged = next(each for each in steps if "aged" in each.results.get("call_p0s0n0", ""))
    assert all(later is aged or later.extends(earlier) for earlier, later in pairwise(steps))
    assert "THOUGHT-0" in steps[4].text and "THOUGHT-0" not in aged.text
    before, thread = steps[-1], steps[-1].headers["thread-id"]
    assert before.text.count("dopt protocol 1") == 1

    rig.run("codex", *FULL, "resume", thread, prompt="Go on.")
    resumed = rig.model.steps[-1]
    assert resumed.extends(before) and resumed.text.count("dopt protocol 1") == 1

    rig.script(play(match="Alone"), play(step(ours("recover", id="r1", pattern="frobnicate"))))
    rig.run("codex", *FULL, "fork", thread, prompt="Try it otherwise.")
    forked, recovered = rig.model.steps
    assert "error: undefined symbol" in recovered.results["call_p1s0n0"]
    assert forked.headers["thread-id"] != thread and forked.extends(resumed)
    assert declared(forked) == declared(resumed)

    rig.run("codex", *FULL, "resume", thread, prompt="Alone.", dopt=False)
    alone = rig.model.steps[-1]
    assert alone.results["call_p0s0n0"].count("compiling") == 699 and "[dopt:" not in alone.text


def test_with_everything_off_it_sends_what_codex_alone_sends(rig):
    rig.dopt("modes", "all", "off")
    runs = []
    for dopt in (False, True):
        rig.script(play(step(script("seq 500"))))
        rig.run("codex", *FULL, dopt=dopt)
        runs.append([([*map(_without_ids, each.history)], set(each.headers)) for each in rig.model.steps])
    assert runs[0] == runs[1] and len(runs[0]) == 2


def _without_ids(text):
    return re.sub(r"[0-9a-f]{8}-[0-9a-f-]{27}|Wall time [\d.]+", "", text)


def test_a_subagent_has_its_own_session_and_a_summary_brings_the_protocol_back(rig):
    write_build(rig)
    spawn = {"name": "spawn_agent", "namespace": "collaboration"}
    spawn["args"] = {"task_name": "child", "message": "CHILD-TASK go", "fork_turns": "none"}
    rig.script(
        play(
            step(script(BUILD)),
            lambda request: step(ours("recover", id=result_id(request.results["call_p0s0n0"]), lines="9")),
            match="CHILD-TASK",
        ),
        play(
            step(spawn),
            step({"name": "wait_agent", "namespace": "collaboration", "args": {}}),
            step(script(BUILD), input_tokens=200_000),
            step(script(BUILD)),
        ),
    )
    rig.run("codex", *FULL, "-c", "model_auto_compact_token_limit=150000", level=2)
    child = [each for each in rig.model.steps if each.play == 0][-1]
    assert "dopt protocol 2" in child.text and "compiling unit_" in child.results["call_p0s1n0"]
    assert [each.asks_for_summary for each in rig.model.requests].count(True) == 1
    last = rig.model.steps[-1]
    assert "THE-SUMMARY" in last.text and last.text.count("dopt protocol 2") == 1
    assert declared(last) == declared(child) == ["recover", "claim", "analyst_brief"]
    assert "error: undefined symbol" in last.results["call_p1s3n0"]  # no pointer to what the summary took
    parent, own = rig.dopt("sessions", "--json")["sessions"]
    assert own["parent"] == parent["id"] and own["steps"] == 3
    assert rig.dopt("stats", "--json")["session"]["host_summaries"] == 1
    assert "THE-SUMMARY" not in rig.dopt("memory")
