"""Claude Code's interactive screen, on a real terminal."""

import threading
from contextlib import suppress

import pytest

from dopt.core.protocol.tiers import protocol
from tests.hosts.claude import answers, breaks, flags, interactive, ours, reading, sidecars
from tests.rig import play, step
from tests.rig.rig import wait_until

pytestmark = pytest.mark.host


def approve(terminal):
    terminal.wait_for("Do you want to proceed?")
    wait_until(lambda: terminal.press("Enter") or "Do you want to proceed?" not in terminal.screen)  # deaf at first


def test_it_is_steered_and_aged_mid_turn_and_starts_anew_after_clear(rig):
    waiting, typed = threading.Event(), threading.Event()

    def hold(_request):
        waiting.set()
        assert typed.wait(60)

    def age(_request):
        rig.dopt("age")

    rig.script(
        play(reading(rig, 0), match="THIRD", final="THIRD-DONE"),
        play(*(reading(rig, n) for n in range(10, 13)), match="SECOND", final="SECOND-DONE"),
        play(
            reading(rig, 0, before=hold),
            *(reading(rig, n, **{"before": age} if n == 4 else {}) for n in range(1, 9)),
            final="FIRST-DONE",
        ),
    )
    with interactive(rig, *flags()) as terminal:
        terminal.wait_for("dopt: tier 0 off")
        terminal.enter("/dopt level 2")
        terminal.wait_for("dopt: tier 2 standard")
        terminal.enter("FIRST")
        assert waiting.wait(60)
        terminal.enter("TYPED-MID-TURN")
        wait_until(lambda: "queued" in terminal.screen)
        typed.set()
        terminal.wait_for("FIRST-DONE")
        terminal.enter("/dopt age")
        wait_until(lambda: "age" in rig.dopt("status", "--json")["pending"])
        terminal.enter("SECOND")
        terminal.wait_for("SECOND-DONE")
        assert "⚠" not in terminal.screen and "TYPED-MID-TURN" in rig.dopt("memory")
        steps, before = rig.model.steps, rig.dopt("status", "--json")["session"]

        terminal.enter("/clear")
        wait_until(lambda: "SECOND-DONE" not in terminal.screen)
        terminal.enter("THIRD")
        terminal.wait_for("THIRD-DONE")
        after = rig.dopt("status", "--json")
        terminal.enter("/exit")
        wait_until(lambda: not sidecars(rig))

    assert "mcp__dopt__claim" in steps[0].tools and protocol(2).splitlines()[-1] in steps[0].text
    assert breaks(steps) == [5, 10] and "THOUGHT" not in steps[10].text
    assert steps[-1].text.count("TYPED-MID-TURN") == 1 and "tier 2 standard" not in steps[-1].text
    assert after["session"] != before and after["level"] == 2
    assert "[dopt:" not in answers(rig, 0)[0]
    assert rig.dopt("--session", before, "stats", "--json")["session"]["bill"]["steps"] == len(steps)


def test_after_a_rewind_nothing_points_at_what_was_taken_back(rig):
    read = reading(rig, 0)
    rig.script(
        play(read, match="THIRD", final="THIRD-DONE"),
        play(read, match="SECOND", final="SECOND-DONE"),
        play(final="FIRST-DONE"),
    )
    with interactive(rig, *flags()) as terminal:
        terminal.wait_for("dopt: tier 0")
        for prompt in ("FIRST", "SECOND"):
            terminal.enter(prompt)
            terminal.wait_for(f"{prompt}-DONE")
        terminal.enter("/rewind")
        terminal.wait_for("(current)")
        terminal.press("Up", "Enter")
        terminal.wait_for("Restore conversation")
        # A new dialog ignores keys for a moment; but one Enter too many would send the restored prompt again.
        for _ in range(3):
            if "Restore conversation" not in terminal.screen:
                break
            terminal.press("Enter")
            with suppress(AssertionError):
                wait_until(lambda: "Restore conversation" not in terminal.screen, 5)
        terminal.press("C-u")
        terminal.enter("THIRD")
        terminal.wait_for("THIRD-DONE")
    assert "SECOND-DONE" not in rig.model.steps[-1].text and answers(rig, 0)[0] == answers(rig, 1)[0]


def test_a_command_is_asked_about_and_can_be_cancelled(rig):
    def sleeping():
        return [each for each in rig.processes() if each.cmdline() == ["sleep", "987"]]

    rig.script(
        play(step(ours("shell_run", command='sleep 11; echo "[$KEPT]"')), match="SECOND", final="SECOND-DONE"),
        play(step(ours("shell_run", command="export KEPT=yes; touch made; sleep 987"))),
    )
    with interactive(rig, *flags("Read"), level=1) as terminal:
        terminal.wait_for("dopt: tier 1")
        terminal.enter("FIRST")
        terminal.wait_for("Do you want to proceed?")
        assert "touch made" in terminal.screen and not (rig.workspace / "made").exists()
        approve(terminal)
        wait_until(sleeping)
        terminal.press("Escape")
        wait_until(lambda: not sleeping(), 10)
        terminal.wait_for("Interrupted")
        terminal.enter("SECOND")
        approve(terminal)
        terminal.wait_for("SECOND-DONE")
    assert answers(rig)[0].strip() == "[yes]"  # and a call may outlast the ten seconds that the host gives a hook
