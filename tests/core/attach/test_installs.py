"""Installs through upgrades and moves."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from dopt.core.attach import adapter_copy, doctor, installs
from dopt.core.attach.installs import find_install, installer_of, refresh_installs
from dopt.core.attach.launch import ADAPTERS, DOPT
from dopt.core.cli.main import dopt
from tests.core.attach.installs_of_0_1 import install_0_1

each_host = pytest.mark.parametrize("host", ["claude", "dsh", "opencode"])


def users_files():
    return {path: path.is_file() and path.read_bytes() for path in Path.home().rglob("*")}


@pytest.fixture
def package(tmp_path, monkeypatch):
    """The adapters in dopt's package, as files that a test may change."""
    copy = shutil.copytree(ADAPTERS, tmp_path / "package", ignore=shutil.ignore_patterns("*.py", "__pycache__"))
    monkeypatch.setattr(adapter_copy, "ADAPTERS", copy)
    return copy


@each_host
@pytest.mark.parametrize("is_refreshed", [False, True])
def test_an_install_of_0_1_is_recognised_refreshed_and_undone_exactly(host, is_refreshed, dopt_home):
    (Path.home() / ".dsh").mkdir()
    (Path.home() / ".dsh/cordis.patch.yml").write_text("# mine\n- id: a\n")
    before = users_files()
    installs.install(host)
    fresh = users_files()
    installs.uninstall(host)

    install_0_1(host, dopt_home)
    finding = list(doctor.check([host]))[-1]
    assert (finding.state, finding.fix) == ("failed", f"Run `dopt install {host}`.")
    if is_refreshed:
        assert f"updated its install in {host}" in CliRunner().invoke(dopt, ["status"]).stderr
        assert users_files() == fresh and refresh_installs() == []
    assert installs.uninstall(host)
    assert users_files() == before
    assert not list(dopt_home.glob("installs/*")) and not list(dopt_home.glob("adapters/*"))


@each_host
def test_an_upgrade_reaches_the_copy_and_leaves_no_old_file(host, package, dopt_home):
    (package / host / "adapter" / "old.mjs").write_text("old")
    installs.install(host)
    (package / host / "adapter" / "old.mjs").unlink()
    (package / "link" / "new.mjs").write_text("new")
    assert len(refresh_installs()) == 1
    names = {path.name for folder in (Path.home(), dopt_home) for path in folder.rglob("*")}
    assert "new.mjs" in names and "old.mjs" not in names
    assert not any(str(ADAPTERS).encode() in data for data in users_files().values() if data)


@each_host
def test_a_python_that_has_gone_is_replaced_and_another_dopts_is_left(host, dopt_home, tmp_path):
    other = tmp_path / "other" / "python"
    other.parent.mkdir()
    other.symlink_to(DOPT[0])
    install_0_1(host, dopt_home, str(other))
    theirs = users_files()
    assert refresh_installs() == [] and users_files() == theirs
    other.unlink()
    assert refresh_installs() and find_install(host).python == Path(DOPT[0])


@each_host
@pytest.mark.parametrize("is_from_0_1", [False, True])
def test_another_home_leaves_the_install_alone(host, is_from_0_1, package, dopt_home, tmp_path, monkeypatch):
    if is_from_0_1:
        install_0_1(host, dopt_home)
    else:
        installs.install(host)
    (package / "link" / "new.mjs").write_text("new")
    installed = users_files()
    monkeypatch.setenv("DOPT_HOME", str(tmp_path / "for one command"))
    assert refresh_installs() == [] and users_files() == installed


@each_host
def test_the_home_is_remembered_also_for_the_uninstall(host, dopt_home, tmp_path, monkeypatch):
    installs.install(host)
    monkeypatch.setenv("DOPT_HOME", str(tmp_path / "second 家"))
    assert find_install(host).home == dopt_home
    installs.install(host)
    monkeypatch.delenv("DOPT_HOME")
    assert find_install(host).home == tmp_path / "second 家"
    installs.uninstall(host)
    assert users_files() == {} and not list(tmp_path.glob("*/adapters/*"))


def test_the_copy_stays_while_another_config_folder_uses_it(tmp_path, monkeypatch):
    installs.install("dsh")
    monkeypatch.setenv("DSH_HOME", str(tmp_path / "work"))
    installs.install("dsh")
    installs.uninstall("dsh")
    monkeypatch.delenv("DSH_HOME")
    assert installer_of("dsh").is_current()


def test_a_refresh_that_fails_is_reported_and_the_command_goes_on(dopt_home):
    install_0_1("dsh", dopt_home)
    (dopt_home / "adapters").write_text("a file where the folder should be")
    done = CliRunner().invoke(dopt, ["status"])
    assert done.exit_code == 0 and "its install in dsh is out of date: cannot write" in done.stderr


def test_a_host_is_known_by_its_alias():
    assert "attaches to claude" in CliRunner().invoke(dopt, ["install", "claude-code"]).output
    assert "claude runs without dopt" in CliRunner().invoke(dopt, ["uninstall", "claude-code"]).output


@pytest.mark.parametrize("is_old_mod", [True, False])
def test_a_sidecar_refreshes_the_install_and_gives_the_old_mod_no_savings(is_old_mod, dopt_home, workspace):
    install_0_1("claude", dopt_home)
    can = {"confirm_ageing": True, "rewrite_notes": True, "inject_at_start": False, "hide_at_once": False}
    log = "\n".join(f"compiling unit_{n * 7919 % 1009}.c with flags set {n * 31 % 97}" for n in range(2000))
    events = [{"event": "start", "host": "claude-code", "workspace": os.fspath(workspace), "can": can}]
    if not is_old_mod:
        events[0]["can"] = {}
    events += [
        {"event": "result", "call_id": "c", "tool": "Bash", "arguments": {"command": "make"}, "text": log},
        {"event": "command", "text": "status"},
    ]
    lines = "".join(json.dumps(each | {"session": "s"}) + "\n" for each in events)
    done = subprocess.run([*DOPT, "bridge"], input=lines, capture_output=True, text=True, check=True)
    start, result, status = map(json.loads, done.stdout.splitlines())
    assert "recover" in [tool["name"] for tool in start["tools"]]
    assert ("text" not in result) == ("adapter of dopt 0.1" in status["text"]) == is_old_mod
    assert installer_of("claude").is_current()
