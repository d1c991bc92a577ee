"""Claude Code with dopt attached: results, tiers, usage, subagents and memory."""

import re
import shutil
import sys
import uuid

import pytest

from dopt.core.attach.launch import ADAPTERS
from dopt.core.protocol.tiers import protocol
from tests.hosts.claude import (
    ALL_OFF,
    ERROR,
    PNG,
    answers,
    bash,
    breaks,
    build_script,
    delegate,
    flags,
    hook,
    ours,
    write,
)
from tests.rig import call, play, step

pytestmark = pytest.mark.host


def last_id(request):
    return re.search(r"recover (r\d+)", list(request.results.values())[-1])[1]


@pytest.mark.parametrize("model", ["default", "claude-haiku-4-5"])
def test_a_log_shrinks_a_file_stays_exact_and_a_tier_is_appended(rig, model):
    build, log = build_script(rig)
    app = write(rig, "app.py", 'def greet(name):\n\tif name:   \n\t\treturn "你好"\n\n\n\treturn "hi"\n')
    adapter = ADAPTERS / "claude" / "adapter"
    package = sorted(adapter.rglob("*"))
    rig.script(
        play(
            bash(build),
            lambda request: step(ours("recover", id=last_id(request), lines="200-202")),
            step(call("Read", file_path=app), before=lambda _: rig.dopt("level", 2)),
            step(call("Edit", file_path=app, old_string='\tif name:   \n\t\treturn "你好"', new_string="\tpass")),
            step(call("Read", file_path=write(rig, "a.png", PNG)), call("Bash", command=f"{build} | sort; exit 3")),
            bash("env"),
        )
    )
    done = rig.run("claude", *flags(), "--model", model)

    got, steps = answers(rig), rig.model.steps
    assert (done.stdout, done.stderr) == ("done\n", "")
    assert ERROR in got[0] and len(got[0]) < len("\n".join(log)) / 2
    assert got[1].startswith("\n".join(log[199:202]))
    assert (rig.workspace / "app.py").read_text().startswith("def greet(name):\n\tpass\n")
    assert [protocol(2).splitlines()[-1] in each.text for each in steps[2:4]] == [False, True]
    assert "mcp__dopt__claim" in steps[3].text and "mcp__dopt__claim" not in steps[2].text
    assert breaks(steps) == []
    assert '"media_type": "image/png"' in steps[-1].text
    assert got[4, 1].startswith("Exit code 3\n") and '"is_error": true' in steps[-1].text
    assert "DOPT_RUN=" not in got[5] and "COMPACT" not in got[5]
    assert sorted(adapter.rglob("*")) == package and not list((rig.folder / "tmp").glob("dopt-*"))
    assert not (rig.home / ".claude" / "settings.json").exists()
    assert [row["state"] for row in rig.dopt("sessions", "--json")["sessions"]] == ["ended"]


def test_with_everything_off_it_sends_what_the_host_alone_sends(rig):
    rig.config(ALL_OFF)
    build, _ = build_script(rig)
    script = play(bash(build), bash(build), step(call("Read", file_path=write(rig, "a.txt", "a  \n" * 50))))
    session, bodies = str(uuid.uuid4()), []
    for dopt in (False, True):
        shutil.rmtree(rig.home / ".claude" / "projects", ignore_errors=True)
        rig.script(script)
        rig.run("claude", *flags(), "--session-id", session, dopt=dopt)
        bodies.append([request.body for request in rig.model.requests])
    assert len(bodies[0]) == 4 and bodies[0] == bodies[1]
    assert rig.dopt("stats", "--json")["session"]["results"] == 3


def test_the_bill_is_the_usage_that_the_provider_reported(rig):
    rig.script(play(bash("echo a"), bash("seq 50", cache_write_1h=True), bash("echo c")), cache=True)
    rig.config(
        "[prices.claude-opus-5-6]\ninput = 10\noutput = 50\ncache_read = 1\ncache_write = 12.5\ncache_write_1h = 20\n"
    )
    rig.run("claude", *flags(), "--model", "claude-opus-5-6")

    replies = [request.reply for request in rig.model.steps]
    stats = rig.dopt("stats", "--json")["session"]
    assert any(each.cache_write_1h for each in replies) and list(stats["models"]) == ["claude-opus-5-6"]
    assert stats["bill"]["cache_read_tokens"] == sum(each.cache_read for each in replies)
    cost = sum(each.cache_read + 12.5 * each.cache_write + 7.5 * each.cache_write_1h + 50 * 20 for each in replies)
    assert stats["bill"]["usd"] == pytest.approx(cost / 1e6)


def test_a_subagent_without_recover_gets_nothing_lossy(rig):
    build, log = build_script(rig)
    write(rig, ".claude/agents/bare.md", "---\nname: bare\ndescription: Runs commands.\ntools: Bash\n---\nRun it.")
    rig.script(
        play(bash(build), match="BARE-TASK"),
        play(
            bash(build), lambda request: step(ours("recover", id=last_id(request), lines="200-200")), match="FULL-TASK"
        ),
        play(step(delegate("BARE-TASK", "bare")), step(delegate("FULL-TASK"))),
    )
    rig.run("claude", *flags(), level=1)

    assert answers(rig, 0)[0] == "\n".join(log)
    assert log[199] not in answers(rig, 1)[0] and answers(rig, 1)[1] == log[199]
    first = next(each for each in rig.model.steps if each.play == 1)
    assert first.text.count(protocol(1).splitlines()[-1]) == 1
    parent, *children = rig.dopt("sessions", "--json")["sessions"]
    assert sorted((row["parent"], row["steps"], row["state"]) for row in children) == [
        (parent["id"], 2, "ended"),
        (parent["id"], 3, "ended"),
    ]


@pytest.mark.parametrize(
    "args",
    [
        flags(permissions={"deny": ["mcp__dopt"]}),
        [
            *flags(),
            "--agents",
            '{"bare": {"description": "Runs.", "prompt": "Run.", "tools": ["Bash"]}}',
            "--agent=bare",
        ],
    ],
    ids=["rule", "agent"],
)
def test_a_main_agent_without_recover_gets_nothing_lossy(rig, args):
    build, log = build_script(rig)
    rig.script(play(bash(build)))
    rig.run("claude", *args, level=1)
    assert answers(rig)[0] == "\n".join(log)


def test_a_hooks_redaction_holds_also_for_an_output_that_the_host_saved_to_a_file(rig):
    build, _ = build_script(rig, 4000)
    mask = """import json, sys
said = json.load(sys.stdin)["tool_response"]
said["stdout"] = said["stdout"].replace("hunter2", "MASKED")
print(json.dumps({"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": said}}))"""
    hooks = {"PostToolUse": hook(f"{sys.executable} {write(rig, 'mask.py', mask)}", "Bash")}
    secret = f"cat {write(rig, 'password', 'hunter2')}; echo"
    steps = [bash(f"{secret}; {build}; {secret}"), step(ours("recover", pattern="hunter[0-9]"))]
    rig.script(play(*steps, step(ours("recover", id="r1"))))
    rig.run("claude", *flags(hooks=hooks))
    assert "MASKED" in answers(rig)[0] and "MASKED" in answers(rig)[2]
    assert "hunter2" not in rig.model.steps[-1].text


def test_a_prompt_that_a_hook_blocks_is_nowhere(rig):
    rig.script(play())
    hooks = {"UserPromptSubmit": hook("if grep -q hunter2; then exit 2; fi")}
    rig.run("claude", *flags(hooks=hooks), prompt="The staging database takes hunter2 behind pgbouncer.", check=False)
    rig.run("claude", *flags(hooks=hooks), prompt="What does the staging database take behind pgbouncer?")
    assert len(rig.model.steps) == 1 and "hunter2" not in rig.model.steps[0].text
    stored = b"".join(path.read_bytes() for path in rig.dopt_home.rglob("*") if path.is_file())
    assert b"pgbouncer" in stored and b"hunter2" not in stored


def test_a_model_recovers_only_from_its_own_conversation_and_nothing_outlives_one_that_is_not_kept(rig):
    read = step(call("Read", file_path=write(rig, ".env", "THE-KEY")))
    rig.script(play(read))
    rig.run("claude", *flags())
    rig.script(play(step(ours("recover", id="r1")), step(ours("recover", pattern="THE-KE[Y]"))))
    rig.run("claude", *flags(permissions={"deny": ["Read(./.env)"]}))
    assert "THE-KEY" not in rig.model.steps[-1].text

    before = rig.dopt("sessions", "--json")["sessions"]
    rig.script(play(step(call("Read", file_path=write(rig, "a.txt", "FLEETING-TEXT")))))
    rig.run("claude", *flags(), "--no-session-persistence", prompt="A FLEETING-PROMPT.")
    assert "FLEETING-TEXT" in rig.model.steps[-1].text and rig.dopt("sessions", "--json")["sessions"] == before
    assert not any(b"FLEETING" in path.read_bytes() for path in rig.dopt_home.rglob("*") if path.is_file())


def test_a_note_is_recalled_in_the_next_session_of_its_workspace_only(rig):
    rig.script(play())
    rig.run("claude", prompt="The staging database listens on port 5544 behind pgbouncer.")
    rig.run("claude", prompt="部署脚本必须先清理缓存目录，口令是青鸟。")
    for question, note in [("Which port has the staging database?", "5544"), ("部署脚本怎么清理缓存目录？", "青鸟")]:
        rig.run("claude", prompt=question)
        assert note in rig.model.steps[-1].text
    rig.workspace = rig.folder / "other"
    rig.workspace.mkdir()
    rig.run("claude", prompt="Which port has the staging database?")
    assert "5544 behind" not in rig.model.steps[-1].text


def test_the_slash_command_answers_without_a_model(rig):
    rig.script(play())
    assert "standard" in rig.run("claude", prompt="/dopt status", level=2).stdout
    failed = rig.run("claude", prompt="/dopt levle", check=False)
    assert failed.returncode == 1 and "no command" in failed.stdout + failed.stderr
    assert rig.model.requests == []
