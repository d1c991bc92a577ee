"""Claude Code goes on whatever happens to dopt, and leaves nothing behind. Also: the lasting install."""

import subprocess
import sys

import psutil
import pytest

from dopt.core.base import error_log
from dopt.core.base.errors import DoptError
from dopt.core.hosts.claude import installer as claude
from tests.hosts.claude import answers, bash, breaks, build_script, flags, ours, sidecars, write
from tests.rig import play, step
from tests.rig.rig import DOPT, wait_until

pytestmark = pytest.mark.host


def test_a_killed_sidecar_is_replaced_and_has_lost_nothing(rig):
    build, log = build_script(rig)

    def kill(_request):
        (sidecar,) = sidecars(rig)
        sidecar.kill()

    rig.script(
        play(
            bash(build, before=lambda _: rig.dopt("level", 3)),
            bash("echo alive", before=kill),
            step(ours("recover", id="r1", lines="200-200")),
            bash("true"),
        )
    )
    assert rig.run("claude", *flags(), level=1).stdout == "done\n"

    assert (answers(rig)[1], answers(rig)[2]) == ("alive", log[199])
    assert breaks(rig.model.steps) == [] and rig.model.steps[-1].text.count("dopt protocol") == 2
    assert rig.dopt("--session", rig.dopt("stats", "--json")["id"], "status", "--json")["level"] == 3


def test_a_frozen_sidecar_is_waited_for_once_and_taken_up_again(rig):
    (first, log), (second, other) = build_script(rig), build_script(rig, name="other")

    def thaw(_request):
        sidecars(rig)[0].resume()
        wait_until(lambda: rig.dopt("stats", "--json")["session"]["bill"]["steps"] >= 3)

    rig.script(
        play(
            bash(first, before=lambda _: sidecars(rig)[0].suspend()),
            step(ours("shell_run", command="touch made")),
            bash("true"),
            bash("true", before=thaw),
            bash(second),
        )
    )
    rig.run("claude", *flags(), level=1)

    got, steps = answers(rig), rig.model.steps
    assert got[0] == "\n".join(log) and len(got[4]) < len("\n".join(other)) / 2
    assert "did not answer" in got[1] and not (rig.workspace / "made").exists()
    assert breaks(steps) == []


def test_a_store_that_cannot_be_used_leaves_text_whole(rig):
    build, log = build_script(rig)
    rig.dopt_home.write_text("a file where the folder should be")
    rig.script(play(bash(build)))
    done = rig.run("claude", *flags())
    assert answers(rig)[0] == "\n".join(log) and "never attached" in done.stderr


def test_nothing_outlives_a_killed_host(rig):
    rig.script(play(step(ours("shell_run", command="sleep 987 | sleep 988"))))
    launcher = rig.start("claude", *flags(), level=1)
    wait_until(lambda: [each for each in rig.processes() if each.cmdline() == ["sleep", "988"]])
    (host,) = psutil.Process(launcher.pid).children()
    host.kill()
    assert rig.finish(launcher, check=False).returncode == -9
    wait_until(lambda: not rig.processes(), 10)


def test_it_says_when_the_mod_never_loaded(rig):
    rig.script(play())
    assert "never attached to claude" in rig.run("claude", *flags(disableAllHooks=True)).stderr
    assert rig.run("claude", "--version", prompt=None).stderr == ""


def test_an_install_attaches_once_and_is_undone_exactly(rig):
    build, log = build_script(rig)
    before = sorted(rig.home.rglob("*"))
    assert claude.install() and claude.install() == [] and claude.find()
    assert claude.uninstall() and sorted(rig.home.rglob("*")) == before

    claude.install()
    for dopt, level in ((False, None), (True, 1)):
        seen = []
        rig.script(play(bash(build, before=lambda _, seen=seen: seen.extend(sidecars(rig)))))
        home = {} if dopt else {"DOPT_HOME": ""}  # as in a desktop app, where the install must remember it
        assert rig.run("claude", *flags(), dopt=dopt, level=level, env=home).stderr == ""
        assert len(seen) == 1 and len(answers(rig)[0]) < len("\n".join(log)) / 2
        assert rig.model.steps[-1].text.count("dopt protocol") == (level or 0)
        assert rig.dopt("stats", "--json")["session"]["bill"]["steps"] == 2

    _, env = rig.command("claude")
    doctor = rig.finish(rig.spawn([*DOPT, "doctor", "claude"], env, stdin=subprocess.PIPE))
    assert "claude" in doctor.stdout

    setup = rig.home / ".claude/skills/dopt/hooks/setup.js"
    setup.write_text(setup.read_text().replace(sys.executable, str(rig.folder / "deleted")))
    rig.script(play(bash(build)))
    assert rig.run("claude", *flags(), dopt=False).stdout == "done\n"
    assert answers(rig)[0] == "\n".join(log)
    assert error_log.latest(rig.dopt_home).message == "dopt did not start"
    claude.uninstall()
    assert not (rig.home / ".claude/skills").exists()


def test_an_install_leaves_a_folder_of_the_users_alone(rig):
    own = rig.home / ".claude/skills/dopt"
    write(rig, own / "SKILL.md", "mine")
    with pytest.raises(DoptError, match="not dopt's"):
        claude.install()
    assert claude.uninstall() == [] and (own / "SKILL.md").read_text() == "mine"
