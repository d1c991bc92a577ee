"""Claude Code's own history, screen, checkpoints and hooks are what they would be without dopt."""

import re
import shutil
import subprocess
from contextlib import suppress

import pytest

from tests.hosts.claude import answers, bash, breaks, build_script, flags, hook, interactive, module, ours, reading
from tests.rig import call, play, step
from tests.rig.rig import wait_until
from tests.rig.routes import HAIKU

pytestmark = pytest.mark.host

EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PreCompact", "PostCompact", "Stop")
TURNS = ("FIRST", "SECOND", "THIRD")
_CHANGING = re.compile(r"dopt: tier.*|✻ .*|Thought for \w+|\d+s ago|\d+ ?[ms]\b|\d+:\d\d [AP]M")
_HINTS = re.compile(r"Tip:.*|tmux focus.*|. \w+ · /effort|· ← for agents|[▀-▟]+")  # and the logo, which moves


def steady(screen):
    """Without times, the hints that come and go, and dopt's own status line."""
    return [line for each in screen.splitlines() if (line := _HINTS.sub("", _CHANGING.sub("", each)).strip())]


def choose(terminal, gone):
    """A new dialog ignores keys for a moment; but one Enter too many would act on what comes next."""
    for _ in range(3):
        if gone not in terminal.screen:
            return
        terminal.press("Enter")
        with suppress(AssertionError):
            wait_until(lambda: gone not in terminal.screen, 5)


def dialog(terminal):
    return terminal.screen.partition("Rewind")[2]


def select(terminal, prompt):
    for _ in range(10):
        if f"❯ {prompt}" in (before := dialog(terminal)):
            return
        terminal.press("Up")
        with suppress(AssertionError):
            wait_until(lambda before=before: steady(dialog(terminal)) != steady(before), 5)


def clear_restored(terminal, prompt):
    """A rewind puts its prompt back into the input line, a moment after the files."""
    wait_until(lambda: f"{prompt}-DONE" not in terminal.screen and prompt in terminal.screen)
    wait_until(lambda: terminal.press("C-u") or prompt not in terminal.screen)


def long_session(rig, dopt):
    """Three turns that each read, build and edit, then a resume and a rewind. Gives all that a person sees of it."""
    for folder in (rig.home / ".claude", rig.workspace / "src"):
        shutil.rmtree(folder, ignore_errors=True)
    (log := rig.folder / "hooks.log").write_text("")
    (notes := rig.workspace / "notes.txt").write_text("turn 0\n")
    hooks = {event: hook(f"echo {event} >> {log}") for event in EVENTS}
    build, _ = build_script(rig)

    def turn(number):
        edit = call("Edit", file_path=str(notes), old_string=f"turn {number}", new_string=f"turn {number + 1}")
        age = {"before": lambda _: rig.dopt("age")} if dopt else {}
        reads = [reading(rig, 10 * number + n) for n in range(3)]
        steps = [*reads, bash(build), step(call("Read", file_path=str(notes))), step(edit, **age)]
        return play(*steps, match=TURNS[number], final=f"{TURNS[number]}-DONE")

    rig.script(*(turn(number) for number in reversed(range(len(TURNS)))))
    seen = {}
    with interactive(rig, *flags(hooks=hooks), dopt=dopt, level=2, rows=150) as terminal:
        terminal.wait_for("dopt: tier 2" if dopt else "❯")
        for prompt in TURNS:
            terminal.enter(prompt)
            terminal.wait_for(f"{prompt}-DONE")
            wait_until(lambda prompt=prompt: terminal.screen.count("· done") == TURNS.index(prompt) + 1)
        seen["screen"] = steady(terminal.screen)
        terminal.enter("/export ../export.txt")
        wait_until((rig.folder / "export.txt").exists)
        terminal.enter("/exit")
        terminal.wait_for("Resume this session")
    seen["export"] = steady((rig.folder / "export.txt").read_text())
    (rig.folder / "export.txt").unlink()
    seen["hooks"] = log.read_text()
    seen["git"] = subprocess.check_output(["git", "status", "--ignored", "--short"], cwd=rig.workspace, env=rig.env)

    seen["restored"] = []
    with interactive(rig, *flags(), "-c", dopt=dopt, rows=150) as terminal:
        terminal.wait_for("THIRD-DONE")
        for prompt in reversed(TURNS):
            terminal.enter("/rewind")
            terminal.wait_for("(current)")
            # The host fills in each prompt's changes a moment later.
            wait_until(lambda: dialog(terminal).count("notes.txt +") == len(TURNS) - len(seen["restored"]))
            seen.setdefault("rewind", steady(dialog(terminal)))
            select(terminal, prompt)
            choose(terminal, "(current)")
            terminal.wait_for("Restore code and conversation")
            choose(terminal, "Restore code and conversation")
            wait_until(lambda: notes.read_text() not in ("", "turn 3\n", *seen["restored"]))
            seen["restored"].append(notes.read_text())
            clear_restored(terminal, prompt)
    return seen


def test_a_long_session_looks_the_same_and_every_checkpoint_restores_after_a_resume(rig):
    alone = long_session(rig, dopt=False)
    attached = long_session(rig, dopt=True)
    assert len(breaks(rig.model.steps)) == rig.dopt("stats", "--json")["all_time"]["ageings"] == 3
    assert attached["restored"] == ["turn 2\n", "turn 1\n", "turn 0\n"]
    for name, seen in alone.items():
        assert attached[name] == seen, name


@pytest.mark.parametrize("model", ["claude-opus-4-6", HAIKU])
def test_a_file_whose_read_has_aged_can_still_be_edited(rig, model):
    path = module(rig, 0)
    edit = call("Edit", file_path=path, old_string="(value)", new_string="(other)", replace_all=True)
    rig.script(play(step(edit), match="EDIT"), play(*(reading(rig, n) for n in range(5))))
    rig.run("claude", *flags(), model=model)
    rig.dopt("--session", rig.dopt("stats", "--json")["id"], "age")
    rig.run("claude", *flags(), "--continue", prompt="EDIT", model=model)
    assert "[dopt: aged" in rig.model.steps[-1].results["call_p1s0n0"]
    assert "(other)" in (rig.workspace / "src/module_0.py").read_text()


def test_a_model_that_thinks_once_a_turn_ages_only_between_turns(rig):
    age = {"before": lambda _: rig.dopt("age")}
    first = [reading(rig, n, **age if n == 4 else {}) for n in range(7)]
    rig.script(play(reading(rig, 9), match="AGAIN"), play(*first))
    rig.run("claude", *flags(), model=HAIKU)
    rig.run("claude", *flags(), "--continue", prompt="AGAIN", model=HAIKU)
    assert breaks(rig.model.steps) == [8] and rig.model.warnings == []


def test_a_fork_goes_on_from_its_sources_edits_and_recovers_after_that_is_purged(rig):
    build, log = build_script(rig)
    first = [bash(build), *(reading(rig, n) for n in range(4)), reading(rig, 4, before=lambda _: rig.dopt("age"))]
    recover = step(ours("recover", id="r1", lines="200-200"), before=lambda _: rig.dopt("purge", "--yes"))
    rig.script(play(recover, match="FORK"), play(*first, reading(rig, 5)))
    rig.run("claude", *flags(), level=2)
    count = len(rig.model.steps)
    rig.run("claude", *flags(), "--continue", "--fork-session", prompt="FORK")
    steps = rig.model.steps
    assert steps[count].extends(steps[count - 1]) and steps[-1].text.count("dopt protocol") == 1
    assert answers(rig, 0)[0] == log[199]


def test_a_history_that_has_outgrown_the_window_still_compacts_and_resumes_without_dopt(rig):
    def grow(first):
        return [reading(rig, n, before=lambda _: rig.dopt("age")) for n in range(first, first + 24)]

    window = {"window_tokens": 50_000, "expect_refusals": True}
    rig.script(play(match="WITHOUT"), play(*grow(0)), **window)
    rig.run("claude", *flags())
    session, last = rig.dopt("stats", "--json")["id"], rig.model.steps[-1]
    assert not rig.model.refusals

    rig.run("claude", *flags(), "--resume", session, "--fork-session", prompt="/compact")
    (summary,) = [each for each in rig.model.requests if each.asks_for_summary]
    assert summary.extends(last) and not rig.model.refusals

    done = rig.run("claude", *flags(), "--resume", session, prompt="WITHOUT", dopt=False, check=False)
    assert rig.model.refusals and done.stdout == "done\n"
