"""Hosts that are too old, with a shell script standing in for the host's program."""

import os

import pytest

from dopt.core.attach import doctor
from dopt.core.attach.launch import launch
from dopt.core.attach.versions import why_too_old, why_too_old_cached

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the stand-in host is a shell script")


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}:/usr/bin:/bin")

    def make(host, says):
        (tmp_path / host).write_text(f'#!/bin/sh\necho "$*" >> {tmp_path}/runs\nprintf "{says}\\n"\n')
        (tmp_path / host).chmod(0o755)
        return str(tmp_path / host)

    return make


@pytest.mark.parametrize(
    ("host", "says", "is_too_old"),
    [
        ("claude", "2.1.331 (Claude Code)", True),
        ("claude", "2.1.99 (Claude Code)", True),
        ("claude", "2.1.358 (Claude Code)", False),
        ("claude", "2.10.0 (Claude Code)", False),
        ("claude", "using node 1.2.3\\n2.1.358 (Claude Code)", False),
        ("codex", "codex-cli 0.163.0", True),
        ("codex", "codex-cli 0.167.2", False),
        ("codex", "codex-cli 0.0.0", False),
        ("opencode", "1.3.2", True),
        ("opencode", "local", False),
    ],
)
def test_versions_are_compared_as_numbers(stand_in, host, says, is_too_old):
    assert bool(why_too_old(host, stand_in(host, says))) is is_too_old


def test_run_and_doctor_name_the_least_version_and_the_agent_runs_alone(stand_in, tmp_path, capfd):
    stand_in("codex", "codex-cli 0.163.0")
    assert launch("codex", ["exec", "task"]) == 0
    assert (tmp_path / "runs").read_text() == "--version\nexec task\n"
    reason = "Codex 0.163.0 is too old: dopt needs 0.167.2 or newer"
    assert capfd.readouterr().err == f"dopt: {reason}. It runs without dopt.\n"
    finding = list(doctor.check(["codex"]))[-1]
    assert (finding.state, finding.text) == ("failed", reason)


def test_a_host_that_has_passed_is_asked_again_only_once_its_file_has_changed(stand_in, tmp_path):
    program = stand_in("claude", "2.1.358")
    assert not why_too_old_cached("claude", program) and not why_too_old_cached("claude", program)
    assert (tmp_path / "runs").read_text() == "--version\n"
    (tmp_path / "claude").rename(tmp_path / "newer")
    assert why_too_old_cached("claude", stand_in("claude", "2.1.331"))
