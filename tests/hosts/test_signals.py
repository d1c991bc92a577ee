"""Cache misses, plan limits, a back-off, the trial and the receipt, through real hosts."""

import json
import shlex
import time
from contextlib import closing

import pytest

from dopt.core.store.database import Store
from tests.hosts.claude import bash, build_script, flags, interactive, module, reading, session_of
from tests.hosts.test_codex import FULL, PLAIN, plain
from tests.rig import call, play, step
from tests.rig.rig import DOPT, wait_until

pytestmark = pytest.mark.host
MODEL = ("--model", "claude-opus-4-6")


def go_away(rig, seconds):
    """Time passes for the model's cache, and for dopt, whose last request moves into the past."""
    rig.model.clock.advance(seconds)
    with closing(Store(rig.dopt_home / "store.db")) as store:
        for name, state in store.query("SELECT id, state FROM sessions"):
            state = json.loads(state)
            state["meter"]["at"] -= seconds
            store.query("UPDATE sessions SET state = ? WHERE id = ?", json.dumps(state).encode(), name)


def test_claude_codes_misses_each_have_their_cause(rig):
    def turn(*args, prompt="Go on."):
        rig.run("claude", *flags(), "--continue", *args, prompt=prompt)

    reads = [reading(rig, number) for number in range(6)]
    ask = bash("true", before=lambda _: rig.dopt("age"))
    rig.script(play(*reads, ask, bash("true"), bash("true", pause_s=4000)), cache=True)  # the provider loses it
    rig.run("claude", *flags(), *MODEL)
    go_away(rig, 4000)
    turn(*MODEL)
    turn(*MODEL, "--disallowedTools", "Write")
    turn("--model", "claude-sonnet-4-6")
    turn("--model", "claude-sonnet-4-6", prompt="/compact")
    turn("--model", "claude-sonnet-4-6")
    misses = rig.dopt("misses", "--json")["misses"]
    assert [each["cause"] for each in misses] == ["ageing", "unknown", "idle", "tools", "model", "summary"]
    idle, reply = misses[2], rig.model.steps[misses[2]["step"] - 1].reply
    assert idle["tokens"] == pytest.approx(reply.cache_write, rel=0.02)
    assert idle["usd"] == pytest.approx(idle["tokens"] * (6.25 - 0.5) / 1e6, rel=0.01)


def test_claude_code_shows_a_back_off_a_limit_its_own_cause_of_a_miss_and_a_receipt(rig):
    headers = {
        "anthropic-ratelimit-unified-status": "allowed",
        "anthropic-ratelimit-unified-5h-utilization": "0.42",
        "anthropic-ratelimit-unified-5h-reset": str(round(time.time()) + 3600),
        "anthropic-ratelimit-unified-7d-utilization": "0.07",
        "anthropic-ratelimit-unified-7d-reset": str(round(time.time()) + 86_400),
    }
    reads = [call("Read", file_path=module(rig, number)) for number in range(6)]
    rests = [bash("true"), bash("true"), bash("true"), bash("true", before=lambda _: rig.dopt("age"))]
    command, log = build_script(rig)
    last = [bash("true"), bash(command), step(text="THE-END", headers=headers)]
    rig.script(play(step(*reads), *rests, *map(step, reads), *last), cache=True)
    status = {"type": "command", "command": shlex.join([*DOPT, "statusline", "--stdin"])}
    subscriber = {"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "made-up"}
    with interactive(rig, *flags(statusLine=status), *MODEL, env=subscriber) as terminal:
        terminal.wait_for("today $0.00")
        terminal.enter("Read them twice.")
        terminal.wait_for("backed off after 6 harm signals", 60)
        terminal.wait_for("THE-END")
        terminal.wait_for("backed off!")
        assert "\n".join(log) in rig.model.steps[-1].results["call_p0s12n0"]
        limits = rig.dopt("limits", "--json")["limits"]
        assert [(each["name"], each["used_percent"]) for each in limits] == [("5h", 42), ("week", 7)]
        terminal.enter("/effort low")
        terminal.wait_for("Yes, switch")  # the host warns that the cache will be lost
        terminal.press("Enter")
        terminal.wait_for("Set effort level")
        terminal.enter("Go on.")
        wait_until(lambda: rig.dopt("misses", "--json")["misses"][-1]["detail"] == "effort changed", 10)
        assert rig.dopt("misses", "--json")["misses"][-1]["cause"] == "model"
        terminal.enter("/exit")
        terminal.wait_for(f"dopt: to resume: dopt run claude --resume {session_of(rig)}")
        assert "dopt: 15 steps, $" in terminal.screen


def test_a_fork_in_claude_code_follows_its_source_whatever_is_drawn_for_it(rig):
    command, log = build_script(rig)
    rig.script(play(bash(command)), cache=True)
    for share, args in ((1e-9, ()), (1, ("--continue", "--fork-session")), (1, ())):
        rig.dopt("trial", "on")
        with closing(Store(rig.dopt_home / "store.db")) as store:
            store.query("UPDATE settings SET value = ? WHERE name = 'trial_share'", str(share))
        assert "dopt:" not in rig.run("claude", *flags(), *MODEL, *args).stderr
    _, source, fork, _, held_out = rig.model.steps
    assert fork.extends(source)
    assert ["\n".join(log) in each.results["call_p0s0n0"] for each in (source, held_out)] == [False, True]
    assert b"mcp__dopt" not in held_out.raw
    result = rig.dopt("trial", "--json")
    assert (result["sessions_with_savings"], result["sessions_held_out"]) == (1, 1)
    assert [result["comparisons"][1][group] for group in ("with_savings", "held_out")] == [1.5, 2]


def test_codex_reports_its_limits_which_the_trial_counts(rig):
    def used(percent):
        return {
            "x-codex-primary-used-percent": str(percent),
            "x-codex-primary-window-minutes": "300",
            "x-codex-primary-reset-at": str(resets_at),
            "x-codex-secondary-used-percent": "8.5",
            "x-codex-secondary-window-minutes": "10080",
            "x-codex-secondary-reset-after-seconds": "7200",
        }

    resets_at = round(time.time()) + 3 * 3600
    rig.dopt("trial", "on")
    rig.script(play(step(plain("true"), headers=used(47)), step(text="done", headers=used(50))))
    rig.run("codex", *FULL, *PLAIN)
    short, weekly = rig.dopt("limits", "--json")["limits"]
    assert (short["used_percent"], short["resets_at"], weekly["used_percent"]) == (50, resets_at, 8.5)
    assert short["reached_at"] == pytest.approx(time.time() + 2 * 3600, abs=300)
    points = rig.dopt("trial", "--json")["comparisons"][3]
    assert {points["with_savings"], points["held_out"]} == {3, None}
