"""The real pi: its guards, its session tree, its compaction, its cache and its screen."""

import json
import shutil
from pathlib import Path

import pytest

from tests.hosts.claude import answers, breaks, build_script, module, session_of, sidecars
from tests.hosts.plugins import GREET, id_in, note_in
from tests.rig import call, hosts, play, step
from tests.rig.rig import wait_until
from tests.rig.routes import CLAUDE, CLAUDE_BY_OPENROUTER
from tests.rig.terminal import Terminal

pytestmark = pytest.mark.host
GUARD = Path(__file__).parent / "pi_guard.js"


def bash(command, **more):
    return step(call("bash", command=command), **more)


def shell(command):
    return step(call("shell_run", command=command))


def reads(rig, first, count):
    return [step(call("read", path=module(rig, n)), thinking=f"On to {n}.") for n in range(first, first + count)]


def folder(rig):
    hosts.configure("pi", rig.home, rig.model.url)
    return rig.home / ".pi" / "agent"


def settings(rig, **more):
    path = folder(rig) / "settings.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | more))


def stored(rig):
    return "".join(path.read_text() for path in (folder(rig) / "sessions").rglob("*.jsonl"))


def test_off_is_off(rig):
    rig.script(play(bash(build_script(rig)[0])))
    rig.run("pi", dopt=False)
    rig.dopt("modes", "all", "off")
    rig.run("pi")
    alone, attached = rig.model.steps[1], rig.model.steps[3]
    assert attached.body == alone.body


@pytest.mark.parametrize(("is_installed", "is_guard_first"), [(False, False), (True, False), (True, True)])
def test_other_extensions_guard_dopts_shell_and_nothing_runs_twice(rig, is_installed, is_guard_first):
    if not is_guard_first:
        (folder(rig) / "extensions").mkdir()
        shutil.copy(GUARD, folder(rig) / "extensions" / "a_guard.js")
    (rig.workspace / "x").touch()
    (rig.workspace / "secrets").mkdir()
    rig.config("level = 1")
    if is_installed:
        rig.dopt("install", "pi")
    rig.script(
        play(
            shell("rm x"),
            step(call("custom_tool", action="save", **GREET | {"command": "rm {{who}}"})),
            step(call("custom_tool", action="run", name="greet", arguments={"who": "x"})),
            shell("touch before; echo once >> log"),
            shell("echo hunter$((1 + 1))"),
            shell("cd secrets"),
            shell("cat key"),
        )
    )
    rig.run("pi", *(["-e", GUARD] if is_guard_first else []), dopt=not is_installed)
    got = answers(rig)
    assert all("The guard says no." in got[n] for n in (0, 2, 6))
    assert {path.name for path in rig.workspace.iterdir()} == {".git", "x", "secrets", "after", "log"}
    assert (rig.workspace / "log").read_text() == "once\n"
    assert is_guard_first or (got[4].strip() == "***" and "hunter2" not in stored(rig))


def test_a_shell_that_is_not_pis_plain_one_is_not_bypassed(rig):
    settings(rig, shellCommandPrefix="ulimit -t 60")
    rig.script(play())
    rig.run("pi", level=1)
    assert "claim" in rig.model.steps[0].tools and "shell_run" not in rig.model.steps[0].tools


def test_an_agent_that_is_not_given_recover_loses_nothing(rig):
    build, log = build_script(rig)
    rig.script(play(bash(build)))
    rig.run("pi", "--tools", "bash")
    assert "\n".join(log) in answers(rig)[0]


def test_a_copied_marker_is_not_written(rig):
    def copy(request):
        return step(call("write", path="copy.txt", content=note_in(request.results["call_p0s0n0"])))

    rig.script(play(bash(build_script(rig)[0]), copy))
    rig.run("pi")
    assert "marker" in answers(rig)[1] and not (rig.workspace / "copy.txt").exists()


@pytest.mark.parametrize("model", [CLAUDE, CLAUDE_BY_OPENROUTER])
def test_a_later_batch_writes_only_what_is_behind_the_frontier_and_pi_stores_the_originals(rig, model):
    rig.config(f'[prices."{model}"]\ninput = 1\noutput = 5\ncache_read = 0.2\ncache_write = 1.25\n')
    rig.script(*(play(*reads(rig, 12 * n, 12), match=f"TURN-{n}") for n in reversed(range(5))), cache=True)
    rig.run("pi", "-p", *(f"TURN-{n}" for n in range(5)), prompt=None, model=model, level=2)
    steps = rig.model.steps
    first, *later = (steps[n].reply.cache_read for n in breaks(steps))
    assert first == steps[0].reply.input_tokens < max(later)
    assert "[dopt: aged" not in stored(rig) and "dopt protocol" not in stored(rig)


def test_with_its_sidecar_killed_each_request_still_extends_the_last(rig):
    def kill(_):
        for sidecar in sidecars(rig):
            sidecar.kill()

    rig.script(play(bash(build_script(rig)[0]), bash("true", before=kill), bash("true")))
    rig.run("pi", level=2)
    assert breaks(rig.model.steps) == [] and "[dopt:" in answers(rig)[0]


def test_a_fork_goes_on_from_its_source_and_recovers(rig):
    build, log = build_script(rig)
    recover = play(lambda request: step(call("recover", id=id_in(request.results["call_p1s0n0"]))), match="FORK")
    rig.script(recover, play(bash(build)))
    rig.run("pi", level=2)
    rig.run("pi", "--fork", session_of(rig), prompt="FORK")
    assert breaks(rig.model.steps) == [] and "\n".join(log) in answers(rig)[0]


def test_a_session_that_pi_does_not_keep_leaves_nothing(rig):
    rig.script(play(bash(build_script(rig)[0])))
    rig.run("pi", "--no-session")
    assert "[dopt:" in answers(rig)[0] and rig.dopt("sessions", "--json")["sessions"] == []


def test_in_a_terminal_the_tree_and_a_compaction_leave_no_dangling_marker(rig):
    settings(rig, compaction={"keepRecentTokens": 50})
    turns = {"FIRST": [bash("true")], "SECOND": reads(rig, 0, 1), "BRANCH": reads(rig, 0, 1), "AFTER": reads(rig, 0, 1)}
    rig.script(*(play(*steps, match=prompt, final=f"{prompt}-DONE") for prompt, steps in reversed(turns.items())))

    def say(prompt):
        terminal.enter(prompt)
        terminal.wait_for(f"{prompt}-DONE")
        return rig.model.steps[-1]

    with Terminal(rig, *rig.command("pi", prompt=None)) as terminal:
        terminal.wait_for("dopt: tier 0")
        terminal.enter("/dopt level 2")
        terminal.wait_for("dopt: tier 2")
        say("FIRST")
        whole = list(say("SECOND").results.values())[-1]

        terminal.enter("/tree")
        terminal.wait_for("Session Tree")
        terminal.press("-l", "SECOND")
        terminal.wait_for("(2/2)")
        terminal.press("Up", "Enter")
        terminal.wait_for("No summary")
        terminal.press("Enter")
        terminal.wait_for("Navigated")
        terminal.press("C-u")
        branch = say("BRANCH")
        assert "SECOND" not in branch.text and list(branch.results.values())[-1] == whole

        terminal.enter("/compact")
        wait_until(lambda: '"type":"compaction"' in stored(rig))
        terminal.wait_for("Compacted")
        after = say("AFTER")
        assert list(after.results.values())[-1] == whole and after.text.count("dopt protocol 2") == 1
        assert "dopt protocol" not in terminal.screen and "/dopt" not in after.text

        terminal.enter("/new")
        wait_until(lambda: len(rig.dopt("sessions", "--json")["sessions"]) == 2)
    assert len(sidecars(rig)) <= 1
