"""Claude Code where dopt cannot edit requests, and as an organisation's own mod, where it can again."""

import json
import shutil
from pathlib import Path

import pytest

from tests.hosts.claude import answers, bash, breaks, build_script, flags, hook, ours, session_of
from tests.rig import play, step
from tests.rig.hosts import unavailable

pytestmark = pytest.mark.host


def run_managed(rig, settings, *args, **how):
    """The host gets an /etc of its own, with these managed settings in it."""
    if not shutil.which("bwrap"):
        unavailable("bwrap is not installed")
    (rig.folder / "managed").mkdir(exist_ok=True)
    (rig.folder / "managed" / "managed-settings.json").write_text(json.dumps(settings))
    usual = [word for path in Path("/etc").iterdir() if path.exists() for word in ("--ro-bind", str(path), str(path))]
    own = ["--tmpfs", "/etc", *usual, "--ro-bind", str(rig.folder / "managed"), "/etc/claude-code"]
    argv, env = rig.command("claude", *args, **how)
    return rig.finish(rig.spawn(["bwrap", "--dev-bind", "/", "/", *own, *argv], env))


def unedited_run(rig, run):
    """Tiers, tools and statistics work, and nothing is shortened. Gives what status then says."""
    build, log = build_script(rig)
    raise_tier = bash(build, before=lambda _: rig.dopt("level", 2))
    rig.script(play(raise_tier, step(ours("shell_run", command="echo hello"))))
    assert run().stderr == ""
    steps, stats = rig.model.steps, rig.dopt("stats", "--json")["session"]
    assert answers(rig)[0] == "\n".join(log) and answers(rig)[1].strip() == "hello"
    assert steps[-1].text.count("dopt protocol 2") == 1 and breaks(steps) == []
    assert (stats["bill"]["steps"], stats["results"], stats["removed_chars"]) == (3, 2, 0)
    return rig.dopt("--session", session_of(rig), "status")


def test_under_an_organisations_guard_status_says_what_is_off_and_who_can_mend_it(rig):
    status = unedited_run(rig, lambda: run_managed(rig, {"cleanupPeriodDays": 30}, *flags(), level=1))
    assert "guard" in status and "administrator" in status
    assert "dopt protocol 1" in rig.model.steps[0].text and "mcp__dopt__recover" not in rig.model.steps[0].tools
    assert "guard" in rig.dopt("--session", session_of(rig), "modes", "ageing")


def test_a_signed_request_is_not_edited(rig):
    signed = {"ANTHROPIC_CUSTOM_HEADERS": "x-amz-date: 20270101T000000Z"}
    assert "signed" in unedited_run(rig, lambda: rig.run("claude", *flags(), level=1, env=signed))


def test_the_host_is_asked_to_send_whole_requests_and_not_to_keep_a_thread_on_the_server(rig):
    rig.script(play(bash("echo $CLAUDE_CODE_TETHER_LIVE")))
    rig.run("claude", *flags())
    assert answers(rig)[0] == "0"

    rig.script(play(), expect_refusals=True)
    threads = {"CLAUDE_CODE_TETHER_LIVE": "1", "_CLAUDE_CODE_ASSUME_FIRST_PARTY_BASE_URL": "1"}
    rig.run("claude", *flags(), env=threads)
    assert "thread" in rig.model.steps[0].body
    assert "on the server" in rig.dopt("--session", rig.dopt("stats", "--json")["id"], "status")


@pytest.mark.parametrize("dopt", [False, True], ids=["plain", "dopt run"])
def test_as_the_organisations_mod_it_saves_and_the_users_rules_and_hooks_still_hold(rig, dopt):
    settings = json.loads(rig.dopt("install", "claude", "--organisation", rig.folder / "opt" / "dopt"))
    rig.config("level = 1")
    build, log = build_script(rig)
    (rig.workspace / "x").touch()
    commands = ("rm x", "touch forbidden", "touch allowed")
    rig.script(play(bash(build), *(step(ours("shell_run", command=command)) for command in commands)))
    hooks = {"PreToolUse": hook("if grep -q forbidden; then exit 2; fi", "Bash")}
    done = run_managed(rig, settings, *flags(permissions={"deny": ["Bash(rm:*)"]}, hooks=hooks), dopt=dopt)

    assert done.stderr == "" and len(answers(rig)[0]) < len("\n".join(log)) / 2
    assert {"x", "forbidden", "allowed"} & {path.name for path in rig.workspace.iterdir()} == {"x", "allowed"}
    assert rig.model.steps[-1].text.count("dopt protocol") == 1
    assert rig.dopt("--session", session_of(rig), "status", "--json")["problems"] == []
