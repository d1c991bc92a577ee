"""Edits hold while Claude Code changes under them: another model, a reloaded mod."""

import re
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from tests.hosts.claude import (
    answers,
    bash,
    breaks,
    build_script,
    delegate,
    flags,
    interactive,
    ours,
    reading,
    sidecars,
    write,
)
from tests.rig import play, step
from tests.rig.rig import wait_until

pytestmark = pytest.mark.host


def test_what_has_aged_stays_so_with_a_model_whose_reminders_ride_in_results(rig):
    write(rig, "lib/CLAUDE.md", "NESTED-RULE")
    reads = [reading(rig, 0, "lib"), *(reading(rig, n) for n in range(1, 5))]
    rig.script(play(match="AGAIN"), play(*reads, bash("true", before=lambda _: rig.dopt("age"))))
    rig.run("claude", *flags(), model="claude-opus-5-6")
    aged = rig.model.steps[-1].results["call_p1s0n0"]
    rig.run("claude", *flags(), "--continue", prompt="AGAIN", model="claude-sonnet-4-6")
    last = rig.model.steps[-1]
    assert "[dopt: aged" in aged and last.results["call_p1s0n0"].startswith(f"{aged}\n\n<system-reminder>")
    assert last.text.count("NESTED-RULE") == 1 and rig.dopt("stats", "--json")["session"]["results"] == 6


def test_a_subagent_in_the_background_keeps_its_edits_and_its_session_when_the_mod_is_reloaded(rig):
    """The host puts a reload off until the main turn has ended, but it does not wait for subagents."""
    (first, log), (second, _) = build_script(rig), build_script(rig, name="other")
    has_begun = threading.Event()
    rig.script(
        play(
            bash(first, thinking="Hm."),
            bash("until [ -e go ]; do sleep 0.1; done", thinking="Hm.", before=lambda _: has_begun.set()),
            bash(second),
            lambda request: step(
                ours("recover", id=re.search(r"recover (r\d+)", request.results["call_p0s0n0"])[1], lines="200-200")
            ),
            match="THE-TASK",
        ),
        play(step(delegate("THE-TASK")), bash("true", before=lambda _: has_begun.wait(60)), final="MAIN-DONE"),
    )
    with interactive(rig, *flags(), level=2) as terminal:
        terminal.wait_for("dopt: tier 2")
        terminal.enter("FIRST")
        terminal.wait_for("MAIN-DONE")
        (old,) = sidecars(rig)
        mod = next(arg for arg in old.parent().cmdline() if arg.startswith("--plugin-dir=")).partition("=")[2]
        setup = Path(mod, "hooks/setup.js")
        for _ in range(4):  # under load the host now and then misses a change
            setup.write_text(f"{setup.read_text()}// changed\n")
            with suppress(AssertionError):
                wait_until(lambda: old not in sidecars(rig), timeout_s=8)
                break
        wait_until(lambda: sidecars(rig) and old not in sidecars(rig))
        write(rig, "go", "")
        wait_until(lambda: terminal.screen.count("MAIN-DONE") == 2)
        terminal.wait_for("dopt: tier 2")
        assert "skipped" not in terminal.screen
        parent, child = rig.dopt("sessions", "--json")["sessions"]
    for number in (0, 1):
        assert breaks([each for each in rig.model.steps if each.play == number]) == []
    got = answers(rig)
    assert "[dopt:" in got[0] and "[dopt:" in got[2] and got[3] == log[199]
    assert (parent["state"], child["steps"]) == ("live", 5)
