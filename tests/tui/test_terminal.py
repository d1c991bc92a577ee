"""The installed `dopt-tui`, on a real terminal."""

import subprocess
import sys
import threading
from pathlib import Path

import pytest

from dopt.core.protocol.tiers import protocol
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
