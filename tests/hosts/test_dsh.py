"""What is particular to the real DeepSeek Harness."""

import json
import shlex

import pytest

from tests.hosts.claude import ERROR, PNG, answers, breaks, build_script, module, write
from tests.hosts.plugins import FIVE, GREET, bash, dsh_patch, id_in, person, resume, seen_by_person, session_stats
from tests.rig import call, play, step

pytestmark = pytest.mark.host
OPEN = {"DSH_PERMISSION_MODE": "danger-full-access"}


def reading(rig, number, functions=70, **more):
    return step(call("read", file_path=module(rig, number, functions=functions)), **more)


def test_commands_steer_it_and_every_change_is_appended(rig):
    rig.config('hidden_tools = ["workflow", "web_search"]')
    typed = {"call_p0s0n0": ["/dopt level deep", "/dopt level nine"], "call_p0s3n0": ["/dopt rearm", "/dopt"]}
    rig.script(
        play(
            reading(rig, 0),
            step(call("custom_tool", action="save", **GREET)),
            step(call("greet", who="you")),
            bash("true"),
            *(reading(rig, number) for number in (1, 2)),
            bash("true", before=lambda _: rig.dopt("age")),
        ),
        cache=True,
    )
    rig.run("dsh", *person(rig, "dsh", typed=typed), env=OPEN)
    requests, shown = rig.model.steps, seen_by_person(rig)
    assert [each["kind"] for each in shown] == ["success", "error", "success", "success"]
    assert "3 deep" in shown[3]["text"]
    assert "recover" in requests[0].tools and not FIVE & set(requests[0].tools)
    assert "dopt protocol 3" in requests[1].said and set(requests[1].tools) >= FIVE
    assert answers(rig)[2] == "hello you\n"
    assert breaks(requests) == [7]
    assert [each.said.count("dopt protocol 3") for each in requests[3:]] == [1, 2, 2, 2, 1]
    assert not any({"workflow", "web_search"} & set(each.tools) for each in requests)
    assert "glob" in rig.dopt("catalogue", "--session", "session-")


def test_images_keep_their_place_and_the_spill_notice_stays(rig):
    command, _ = build_script(rig, lines=6000)
    rig.script(
        play(
            step(call("read_image", file_path=write(rig, "shot.png", PNG))),
            step(call("illustrated")),
            bash(f"{command}; echo {shlex.quote(ERROR)}; exit 3"),
        )
    )
    rig.run("dsh", *person(rig, "dsh", picture=True))
    blocks = [block for message in rig.model.steps[-1].messages for block in message["content"]]
    content = next(block["content"] for block in blocks if block.get("tool_use_id") == "call_p0s1n0")
    image = [block["type"] for block in content].index("image")
    before, after = ("".join(block.get("text", "") for block in part) for part in (content[:image], content[image:]))
    assert 0 < before.count("before") < 9 and "after" not in before
    assert 0 < after.count("after") < 9
    log = answers(rig)[2]
    assert ERROR in log and "[exit code: 3]" in log and len(log) < 8000
    assert str(rig.folder / "tmp") in log  # the file that holds the whole output


def test_subagents_and_forks_inherit_the_tier_age_and_recover(rig):
    command, log = build_script(rig)

    def age_the_child(_):
        child = next(row["id"] for row in rig.dopt("sessions", "--json")["sessions"] if row["parent"])
        rig.dopt("age", "--session", child)

    def delegate(tool, prompt):
        return step(call(tool, description="Look", prompt=prompt, run_in_background=False))

    def get_back(name):
        return lambda request: step(call("recover", id=id_in(request.results[name]), lines="200-200"))

    rig.script(
        play(
            *(reading(rig, n) for n in range(4)),
            bash("true", before=age_the_child),
            get_back("call_p0s0n0"),
            match="CHILD",
        ),
        play(get_back("call_p3s0n0"), match="FORKED"),
        play(delegate("subagent_fork", "FORKED"), match="SECOND"),
        play(bash(command), delegate("subagent", "CHILD")),
    )
    rig.run("dsh", level=2)
    rig.run("dsh", *resume(rig, "dsh"), prompt="SECOND")
    child = [each for each in rig.model.steps if each.play == 0]
    assert "dopt protocol 2" in child[0].said
    assert breaks(child) == [5]
    assert answers(rig)[5] in answers(rig)[0].split("\n")
    assert answers(rig, 1)[0] == log[199]
    rows = rig.dopt("sessions", "--json")["sessions"]
    root_steps = sum(each.play >= 2 for each in rig.model.steps)
    assert sorted((bool(row["parent"]), row["steps"]) for row in rows) == [(False, root_steps), (True, 2), (True, 7)]
    memory = rig.dopt("memory")
    assert "SECOND" in memory and "CHILD" not in memory


@pytest.mark.parametrize("mode", ["read-only", "workspace-write"])
def test_the_shell_is_in_the_hosts_sandbox(rig, mode):
    rig.script(
        play(
            step(call("shell_run", command=f"touch inside {rig.home}/outside; echo ran")),
            step(call("custom_tool", action="save", **GREET | {"command": "touch {{who}}"})),
            step(call("custom_tool", action="run", name="greet", arguments={"who": f"{rig.home}/by-tool"})),
        )
    )
    rig.run("dsh", level=1, env={"DSH_PERMISSION_MODE": mode})
    assert "ran" in answers(rig)[0]
    assert (rig.workspace / "inside").exists() == (mode == "workspace-write")
    assert not (rig.home / "outside").exists() and not (rig.home / "by-tool").exists()
    assert ("read-only mode" in answers(rig)[1]) == (mode == "read-only")
    assert (rig.dopt_home / "tools/greet.json").exists() == (mode == "workspace-write")


@pytest.mark.parametrize(("answer", "runs"), [("allowed-once", 1), ("rejected", 0)])
def test_other_plugins_guards_on_bash_govern_the_shell(rig, answer, runs):
    write(rig, "x", "")
    write(rig, "count", "")
    rig.script(
        play(
            step(call("shell_run", command="cd . && rm x")),
            step(call("custom_tool", action="save", **GREET | {"command": "rm {{who}}"})),
            step(call("greet", who="x")),
            step(call("shell_run", command="echo ASK >> count")),
        )
    )
    rig.run("dsh", *person(rig, "dsh", guards="rm ", asks="ASK", answer=answer), level=1)
    assert "GUARDED" in answers(rig)[0] and "GUARDED" in answers(rig)[2]
    assert (rig.workspace / "x").exists()
    assert seen_by_person(rig) == [{"asked": "echo ASK >> count"}]
    assert (rig.workspace / "count").read_text() == "ASK\n" * runs


def test_with_no_bash_there_is_no_shell_and_with_a_broken_sandbox_nothing_runs(rig):
    rig.script(play(step(call("shell_run", command="touch ran"))))
    rig.run("dsh", *dsh_patch(rig, {"id": "tool-bash", "disabled": True}), level=1)
    assert FIVE & set(rig.model.steps[0].tools) == {"claim", "analyst_brief"}
    broken = {"id": "sandbox", "config": {"runnerCommand": ["false"], "runnerFailureSignatures": ["x"]}}
    rig.run("dsh", *dsh_patch(rig, broken), level=1)
    assert "shell_run" in rig.model.steps[-1].tools
    assert not (rig.workspace / "ran").exists()


def small_window(rig, tokens):
    config = {"thresholdRatio": tokens / 1e6, "retainTokens": 3000}
    return dsh_patch(rig, {"id": "compaction-basic", "config": config})


def test_it_ages_before_the_host_would_summarise(rig):
    rig.script(play(*(reading(rig, number) for number in range(18))), cache=True)
    rig.run("dsh", *small_window(rig, 30_000))
    assert not any(each.asks_for_summary or "middle pruned" in "".join(each.history) for each in rig.model.requests)
    assert session_stats(rig)["ageings"] >= 1


def test_after_the_host_prunes_or_summarises_nothing_points_to_what_went(rig):
    rig.config("[modes]\nageing = false\n")
    big = reading(rig, 0, functions=250)
    rig.script(
        play(big, *(reading(rig, n, 40) for n in range(1, 9)), big, *(reading(rig, n, 40) for n in range(9, 26)), big),
        cache=True,
    )
    rig.run("dsh", *small_window(rig, 22_000), level=2)
    requests, got = rig.model.steps, answers(rig)
    assert "middle pruned" in requests[9].results["call_p0s0n0"]
    lines = got[0].partition("<content>\n")[2].split("\n")
    for at in (9, 27):  # the file is read again, and the host may prune its middle at once
        in_view = "\n".join(requests[at + 1].results.values())
        assert lines[5] in in_view and lines[990] in in_view
        assert lines[500] in in_view or "middle pruned" in in_view
    summarised = [each for each in requests if "THE-SUMMARY" in each.said]
    assert summarised and all("dopt protocol 2" in each.said for each in summarised)
    assert session_stats(rig)["host_summaries"] == sum(each.asks_for_summary for each in rig.model.requests)


def test_history_from_before_dopt_ages_too(rig):
    rig.script(
        play(*(bash("true") for _ in range(3)), bash("true", before=lambda _: rig.dopt("age")), match="SECOND"),
        play(reading(rig, 0)),
    )
    rig.run("dsh", dopt=False)
    rig.run("dsh", *resume(rig, "dsh"), prompt="SECOND")
    whole, aged = (rig.model.steps[at].results["call_p1s0n0"] for at in (-2, -1))
    assert whole == answers(rig, 1)[0] == rig.dopt("recover", id_in(aged))


def test_a_program_gets_whole_results_and_can_use_the_tools(rig):
    command, log = build_script(rig)
    code = f"const a = await tools.shell_run({{command: {json.dumps(command)}}}); return a.split('\\n').length"
    rig.script(play(step(call("run_code", code=code, description="Count"))))
    rig.run("dsh", level=1, env=OPEN | {"DSH_TOOLS_MODE": "ptc"})
    assert answers(rig)[0].strip() == str(len(log) + 1)


def test_the_protocol_is_not_lost_with_a_step_that_fails_before_its_request(rig):
    rig.script(play())
    rig.run("dsh", *person(rig, "dsh", fails=True), level=2, check=False)
    assert rig.model.steps == []
    rig.run("dsh", *resume(rig, "dsh"))
    assert rig.model.steps[0].said.count("dopt protocol 2") == 1


def test_an_adapter_that_does_not_load_is_reported(rig):
    rig.script(play(bash("echo hi")))
    done = rig.run("dsh", *dsh_patch(rig, {"id": "dopt-run", "disabled": True}))
    assert "never attached" in done.stderr
    assert answers(rig)[0] == "hi\n"
