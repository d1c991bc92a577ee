"""The installed `dopt-tui`, on a real terminal."""

import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from dopt.core.protocol.tiers import protocol
from tests.hosts import claude, plugins
from tests.rig import Rig, call, play, step
from tests.rig.rig import wait_until
from tests.rig.terminal import Terminal

DASHBOARD = str(Path(sys.executable).with_name("dopt-tui"))


@pytest.mark.host
def test_a_tier_pressed_beside_claude_code_reaches_its_next_request(tmp_path):
    asked, pressed, seen = threading.Event(), threading.Event(), threading.Event()
    with (
        Rig(tmp_path) as rig,
        Terminal(rig, ["sh", "-c", '"$0"; echo "status $?"; read _', DASHBOARD], rig.env, 60, 24) as terminal,
    ):
        counting = step(call("Bash", command="seq 1 3000"), before=lambda _: (asked.set(), pressed.wait(60)))
        rig.script(play(counting, step(text="Counted.", before=lambda _: seen.wait(60))), cache=True)
        terminal.wait_for("No agent is running")
        host = rig.start("claude", "--allowedTools", "Bash")
        assert asked.wait(90)
        terminal.wait_for("● working")
        terminal.press("2")
        terminal.wait_for("◌ pending")
        pressed.set()
        terminal.wait_for("Next step")
        wait_until(lambda: "pending" not in terminal.screen)
        terminal.press("e")
        terminal.wait_for("seq 1 3000")
        seen.set()
        rig.finish(host)
        terminal.wait_for("○ ended")
        assert [protocol(2).splitlines()[-1] in request.text for request in rig.model.steps] == [False, True]
        terminal.press("q")
        terminal.wait_for("status 0")


@pytest.mark.host
def test_the_demo_plays_answers_a_tier_and_leaves_nothing_even_when_killed(tmp_path):
    with Rig(tmp_path) as rig, Terminal(rig, [DASHBOARD, "--demo"], rig.env, 60, 24) as terminal:
        terminal.wait_for("DEMO")
        terminal.wait_for("Saved, est.")
        terminal.press("3")
        terminal.wait_for("tier   3 deep")
        terminal.press("n12", "Enter")  # in one burst, as over a slow link
        terminal.wait_for("auto-resend 12")
        terminal.press(":level 1", "Enter")
        terminal.wait_for("tier   1 light")
        assert "auto-resend 12" in terminal.screen
        next(each for each in rig.processes("--demo") if each.name() != "tmux: server").kill()
        wait_until(lambda: not rig.processes("dopt.core.demo"))
        assert not list((tmp_path / "tmp").glob("dopt-*")) and not rig.dopt_home.exists()


def test_without_a_terminal_it_says_what_to_use_instead():
    done = subprocess.run([DASHBOARD], capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 1 and "needs a terminal" in done.stderr


@pytest.mark.host
def test_three_real_agents_are_rows_and_a_tier_goes_to_the_selected_one(tmp_path):
    released, reached = threading.Event(), threading.Semaphore(0)
    held = step(text="Done.", before=lambda _: (reached.release(), released.wait(240)))
    limits = {
        "anthropic-ratelimit-unified-status": "allowed",
        "anthropic-ratelimit-unified-5h-utilization": "0.42",
        "anthropic-ratelimit-unified-5h-reset": str(round(time.time()) + 3600),
    }
    with Rig(tmp_path) as rig, Terminal(rig, [DASHBOARD], rig.env, 100, 30) as dashboard:
        reads = [claude.reading(rig, number, "services/storefront/src/shop/domain") for number in range(3)]
        rig.script(
            play(*reads, step(text="THE-END", headers=limits), match="Read the modules"),
            play(step(call("exec_command", cmd="seq 1 3000")), held, match="Count up"),
            play(plugins.bash("seq 3000 -1 1"), held, match="Count down"),
            cache=True,
        )
        with claude.interactive(rig, env={"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "made-up"}) as first:
            dashboard.wait_for("dopt is attached", 90)
            first.enter("Read the modules")
            first.wait_for("THE-END", 90)
            hosts = []
            for host, prompt, project in (("codex", "Count up", "payments"), ("opencode", "Count down", "warehouse")):
                subprocess.run(["git", "init", "-q", "-b", f"on-{host}", tmp_path / project], env=rig.env, check=True)
                hosts.append(rig.spawn(*rig.command(host, prompt=prompt), cwd=tmp_path / project))
                assert reached.acquire(timeout=90)
            dashboard.wait_for("all 3")
            dashboard.wait_for("1 waiting")
            rows = dashboard.screen.split("\n")
            assert "claude 5-hour limit" in rows[0] and "▶ ws" in rows[2] and "waits for you" in rows[2]
            assert "payments on-codex" in rows[3] and "warehouse on-opencode" in rows[4]
            assert all("working" in row for row in rows[3:5]) and "system prompt  " in dashboard.screen
            dashboard.press("Down", "3")  # in one burst
            dashboard.wait_for("Reasoning tier of payments on-codex ◌ pending")
            sessions = {row["host"]: row["id"] for row in rig.dopt("sessions", "--json")["sessions"]}
            levels = {host: rig.dopt("status", "--session", name, "--json")["level"] for host, name in sessions.items()}
            assert levels == {"claude": 0, "codex": 3, "opencode": 0}
            released.set()
            for host in hosts:
                rig.finish(host)
            dashboard.wait_for("○ ended")
