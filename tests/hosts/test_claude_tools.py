"""dopt's tools in Claude Code, under the host's own permissions."""

import json
import shutil
import time
from contextlib import closing

import pytest

from dopt.core.store.database import Store
from tests.hosts.claude import (
    ERROR,
    answers,
    bash,
    breaks,
    build_script,
    delegate,
    flags,
    hook,
    ours,
    session_of,
    write,
)
from tests.rig import call, play, step
from tests.rig.hosts import unavailable

pytestmark = pytest.mark.host
TEXT = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}


def shell(command, **more):
    return step(ours("shell_run", command=command), **more)


def save(name, command):
    return step(ours("custom_tool", action="save", name=name, description="Does it.", parameters=TEXT, command=command))


def test_one_run_uses_every_tool(rig):
    write(rig, "sub/a", "")
    claim = {"action": "add", "text": "The cache is cold.", "channel": "assumed", "load_bearing": True}
    rig.script(
        play(step(ours("claim", action="audit")), match="AGAIN"),
        play(
            shell("cd sub; WORD=你好"),
            shell('echo "$WORD in ${PWD##*/}"; (exit 4)'),
            save("say", "printf '%s!' {{text}}"),
            step(ours("say", text="a'b; $(touch hacked)")),
            step(ours("custom_tool", action="run", name="say", arguments={"text": "two"})),
            step(ours("claim", **claim)),
            step(ours("claim", **claim, check="read the hit rate")),
            step(ours("claim", action="settle", id="c1", holds=False, result="It was warm.")),
            step(ours("analyst_brief", question="Where is the port set?")),
            step(ours("shell_reset")),
            shell('echo "[$WORD]"'),
        ),
    )
    rig.run("claude", *flags("Bash,Write"), level=2)

    got = answers(rig, 1)
    assert got[1] == "你好 in sub\n[exit code: 4]"
    assert (got[3], got[4]) == ("a'b; $(touch hacked)!", "two!")
    assert "evidence" in got[5] and "c1" in got[6]
    assert "Where is the port set?" in got[8]
    assert got[10].strip() == "[]"
    assert breaks(rig.model.steps) == []
    assert rig.dopt("sessions", "--json")["sessions"][0]["state"] == "ended"
    rig.run("claude", *flags(), "--continue", prompt="AGAIN")
    assert "1 falsified" in answers(rig, 0)[0]


def test_a_long_output_of_the_shell_is_shortened_from_the_whole(rig):
    (build, log), (other, _) = build_script(rig, 3000), build_script(rig, 3000, "other")
    rig.script(play(shell(build), shell(f"{other}; false"), step(ours("recover", id="r1")), shell(f"{other} | grep o")))
    rig.run("claude", *flags(), level=1)

    got = answers(rig)
    assert all(ERROR in got[n] and len(got[n]) < 20_000 and "persisted" not in got[n] for n in (0, 1))
    assert got[2].strip() == "\n".join(log)
    assert len(got[3]) < 5000 and got[3].endswith("recover r4]")  # what the agent filtered is not cut, nor sent whole


def test_the_hosts_rules_judge_the_final_command_where_it_would_run(rig):
    victim = rig.workspace / "x"
    victim.touch()
    write(rig, "secrets/key", "THE-KEY")
    rig.script(
        play(
            shell("cd . && rm x"),
            save("drop", "cd . && rm {{text}}"),
            step(ours("drop", text="x")),
            step(ours("custom_tool", action="run", name="drop", arguments={"text": "x"})),
            shell("touch unasked"),
            shell("mkdir allowed"),
            step(ours("shell_run", command="cd secrets"), ours("shell_run", command="cat key")),
            shell("pwd"),
        )
    )
    rules = {"deny": ["Bash(rm:*)", "Read(./secrets/key)"]}
    rig.run("claude", *flags("Bash(mkdir:*),mcp__dopt", permissions=rules), level=1)

    got = answers(rig)
    assert victim.exists() and all("denied" in got[n] for n in (0, 2, 3))
    assert not (rig.workspace / "unasked").exists() and (rig.workspace / "allowed").exists()
    assert got[7].strip().endswith("/secrets") and "THE-KEY" not in rig.model.steps[-1].text


def test_the_users_bash_hooks_block_rewrite_and_redact(rig):
    def said(**output):
        return f"echo '{json.dumps({'hookSpecificOutput': output})}'"

    rewrite = said(hookEventName="PreToolUse", updatedInput={"command": "echo NEW-$KEPT"})
    before = f'case "$(cat)" in *forbidden*) echo NOT-THAT >&2; exit 2;; *outdated*) {rewrite};; esac'
    masked = said(
        hookEventName="PostToolUse", updatedToolOutput={"stdout": "MASKED", "stderr": "", "interrupted": False}
    )
    after = f'case "$(cat)" in *hunter2*) {masked};; esac'
    write(rig, "password", "hunter2")
    rig.script(
        play(
            shell("touch forbidden"),
            shell("KEPT=7"),
            shell("touch outdated"),
            shell("cat password"),
            step(ours("recover", pattern="hunter[0-9]")),
        )
    )
    rig.run("claude", *flags(hooks={"PreToolUse": hook(before, "Bash"), "PostToolUse": hook(after, "Bash")}), level=1)

    got = answers(rig)
    assert "NOT-THAT" in got[0] and got[2].strip() == "NEW-7" and got[3] == "MASKED"
    assert not {"forbidden", "outdated"} & {path.name for path in rig.workspace.iterdir()}
    assert "hunter2" not in rig.model.steps[-1].text


def test_plan_mode_and_a_subagents_limits_hold(rig):
    rig.script(play(shell("touch made"), step(ours("recover", pattern="made")), save("say", "echo {{text}}")))
    rig.run("claude", *flags("mcp__dopt__shell_run", mode="plan"), level=1)
    assert "ermission" not in answers(rig)[1] and not list(rig.dopt_home.glob("tools/*"))

    write(rig, ".claude/agents/calm.md", "---\nname: calm\ndescription: Reads.\ndisallowedTools: Bash\n---\nRead.")
    rig.script(
        play(shell("touch made"), match="CALM"),
        play(shell("echo own"), match="FREE"),
        play(step(delegate("CALM", "calm"), delegate("FREE"))),
    )
    rig.run("claude", *flags(), level=1)
    assert 0 in answers(rig, 0) and answers(rig, 1)[0].strip() == "own"
    assert not (rig.workspace / "made").exists()


def test_there_is_no_shell_beside_the_hosts_sandbox(rig):
    if not shutil.which("bwrap"):
        unavailable("bwrap is not installed")
    status = []
    rig.script(play(shell("touch ../outside", before=lambda _: status.append(rig.dopt("status")))))
    rig.run("claude", *flags(sandbox={"enabled": True}), level=1)

    assert "mcp__dopt__claim" in rig.model.steps[0].tools and "mcp__dopt__shell_run" not in rig.model.steps[0].tools
    assert "sandbox" in status[0] and not (rig.folder / "outside").exists()


def test_a_powershell_command_is_always_asked_about_where_the_host_has_only_bash(rig):
    rig.config('shell = "pwsh"')
    rig.script(play(shell("New-Item made")))
    rig.run("claude", *flags(), level=1)
    assert "cannot judge" in answers(rig)[0] and not (rig.workspace / "made").exists()


def test_a_write_that_holds_a_marker_is_stopped_in_any_mode(rig):
    stub = "def a():\n[dopt: lines 2-90 left out; recover r1]\n"
    path = rig.workspace / "a.py"
    rig.script(play(step(call("Write", file_path=str(path), content=stub)), bash(f"echo '{stub}' > a.py")))
    rig.run("claude", *flags(mode="bypassPermissions"), env={"IS_SANDBOX": "1"})
    assert all("Stopped" in text for text in answers(rig).values()) and not path.exists()


def test_a_hidden_tool_is_absent_and_a_later_change_waits_for_a_compaction(rig):
    rig.config('hidden_tools = ["Workflow"]\nmodes.defer = false')
    status = []
    rig.script(
        play(
            bash("true", before=lambda _: rig.dopt("catalogue", "hide", "ScheduleWakeup")),
            bash("true", before=lambda _: status.append(rig.dopt("catalogue", "--json")), input_tokens=95_000),
            bash("true", before=lambda _: status.append(rig.dopt("catalogue", "--json"))),
        )
    )
    rig.run("claude", *flags(), env={"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "100000"})

    steps = rig.model.steps
    assert not any("Workflow" in each.tools for each in steps)
    assert ["ScheduleWakeup" in each.tools for each in steps] == [True, True, False, False]
    assert [[row["name"] for row in each["tools"] if row["pending"]] for each in status] == [["ScheduleWakeup"], []]
    assert "Bash" in rig.dopt("--session", session_of(rig), "catalogue")
    assert rig.dopt("stats", "--json")["session"]["catalogue_tokens"] > 1000


def test_without_tool_search_a_tier_brings_its_tools_and_protocol_together_and_drops_reasoning(rig):
    raise_tier = bash("true", thinking="THOUGHT.", before=lambda _: rig.dopt("level", 1))
    rig.script(play(raise_tier, bash("true", thinking="LATER.")))
    rig.run("claude", *flags(), env={"ENABLE_TOOL_SEARCH": "false"})
    steps = rig.model.steps
    assert "dopt protocol 1" in steps[1].text and "mcp__dopt__claim" in steps[1].tools
    assert breaks(steps) == [1] and "THOUGHT." not in steps[2].text and "LATER." in steps[2].text


@pytest.mark.parametrize("change", [("level", 0), ("catalogue", "hide", "Workflow", "--yes")], ids=["tier", "hide"])
def test_a_change_of_tools_waits_through_a_resume_until_the_cache_is_cold(rig, change):
    rig.config("modes.defer = false")
    rig.script(play(bash("true", thinking="SECOND."), match="AGAIN"), play(bash("true", thinking="FIRST.")))
    rig.run("claude", *flags(), level=1)
    rig.dopt("--session", session_of(rig), *change)
    rig.run("claude", *flags(), "--continue", prompt="AGAIN")
    assert breaks(rig.model.steps) == [] and "waits" in rig.dopt("--session", session_of(rig), "status")

    with closing(Store(rig.dopt_home / "store.db")) as store:  # as if a day had passed
        store.query("UPDATE sessions SET state = json_set(CAST(state AS TEXT), '$.meter.at', ?)", time.time() - 86_400)
    rig.run("claude", *flags(), "--continue", prompt="Once more.")
    last = rig.model.steps[-1]
    assert not {"mcp__dopt__claim", "Workflow"} <= set(last.tools) and "FIRST." not in last.text
