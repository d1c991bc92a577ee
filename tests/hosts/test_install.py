"""`dopt install`, `uninstall` and `doctor` with the real hosts."""

import json
import sys

import pytest

from tests.hosts.claude import ERROR, answers, build_script, sidecars
from tests.hosts.plugins import BOTH, HERE, bash, dsh_patch
from tests.rig import call, hosts, play, step
from tests.rig.rig import DOPT, wait_until

pytestmark = pytest.mark.host
USERS_PATCH = "\ufeff# mine 我的\r\n- id: tool-web  # not this\r\n  disabled: true".encode()


def dopt(rig, host, *args):
    environment = rig.command(host, prompt=None)[1]
    return rig.finish(rig.spawn([*DOPT, *args], environment), check=False)


def config_files(rig):
    found = [*rig.home.glob(".dsh/*.yml"), *rig.home.glob(".config/opencode/plugins/*")]
    found += rig.home.glob(".pi/agent/extensions/*")
    return {path: path.read_bytes() for path in found}


@pytest.mark.parametrize("host", [*BOTH, "pi"])
def test_an_install_attaches_once_survives_dopts_removal_and_is_undone(rig, host):
    (rig.home / ".dsh").mkdir()
    (rig.home / ".dsh/cordis.patch.yml").write_bytes(USERS_PATCH)
    before = config_files(rig)
    assert "wrote" in dopt(rig, host, "install", host).stdout
    assert "already" in dopt(rig, host, "install", host).stdout
    ((path, installed),) = config_files(rig).items() - before.items()
    rig.config("level = 1")
    command, _ = build_script(rig)
    del rig.env["DOPT_HOME"]  # as in a desktop app
    for through_run, level in ((False, 1), (True, 2)):
        running = []
        rig.script(play(bash(command), step(text="done", before=lambda _, seen=running: seen.extend(sidecars(rig)))))
        home = {"DOPT_HOME": str(rig.dopt_home)} if through_run else {}
        assert "never attached" not in rig.run(host, dopt=through_run, level=level, env=home).stderr
        said = rig.model.steps[-1].said
        assert (len(running), said.count("dopt protocol"), f"dopt protocol {level}" in said) == (1, 1, True)
        assert ERROR in answers(rig)[0] and "[dopt:" in answers(rig)[0]
        assert "web_fetch" not in rig.model.steps[0].tools
        wait_until(lambda: not sidecars(rig))
    rig.env["DOPT_HOME"] = str(rig.dopt_home)
    assert len(rig.dopt("sessions", "--json")["sessions"]) == 2
    assert "attaches by its install" in dopt(rig, host, "doctor", host).stdout

    for gone in ((rig.dopt_home / "adapters").as_uri(), sys.executable):
        path.write_bytes(installed.replace(gone.encode(), f"{gone}-gone".encode()))
        rig.script(play(bash(command)))
        rig.run(host, dopt=False)
        assert "[dopt:" not in answers(rig)[0] and ERROR in answers(rig)[0]
    doctor = dopt(rig, host, "doctor", host)
    assert doctor.returncode == 1 and "out of date" in doctor.stdout and f"dopt install {host}" in doctor.stdout

    path.write_bytes(installed)
    dopt(rig, host, "uninstall", host)
    assert config_files(rig) == before


@pytest.mark.parametrize("host", hosts.HEADLESS)
def test_doctor_tries_the_host_and_leaves_no_trace(rig, host):
    findings = json.loads(dopt(rig, host, "doctor", host, "--json").stdout)
    assert [(each["topic"], each["state"]) for each in findings] == [
        (each, "ok") for each in ("config", "store", "shell", host)
    ]
    assert rig.model.requests == []
    assert rig.dopt("sessions", "--json")["sessions"] == []
    wait_until(lambda: not rig.processes(), 10)


def test_dshs_web_app_finds_the_install(rig):
    dopt(rig, "dsh", "install", "dsh")
    rig.config("level = 1")
    command, _ = build_script(rig)
    rig.script(play(bash(command), step(call("shell_run", command=f"touch inside {rig.home}/outside"))))
    visitor = {"id": "visitor", "name": str(HERE / "dsh_visitor.mjs"), "config": {"cwd": str(rig.workspace)}}
    rig.start("dsh", "web", *dsh_patch(rig, {"insert": [visitor]}), "--no-open", prompt=None, dopt=False)
    wait_until(lambda: len(rig.model.steps) == 3, 90)
    assert "dopt protocol 1" in rig.model.steps[0].said
    assert "[dopt:" in answers(rig)[0]
    assert (rig.workspace / "inside").exists() and not (rig.home / "outside").exists()
