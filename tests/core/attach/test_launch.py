"""`dopt run`, with a shell script standing in for the host's program."""

import os
import signal
import subprocess

import pytest

from dopt.core.attach.launch import DOPT, run_folder

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the stand-in host is a shell script")


@pytest.fixture
def run(tmp_path):
    def start(script, *args, **options):
        host = tmp_path / "claude"
        host.write_text(f'#!/bin/sh\n[ "$1" = --version ] && exec echo 99.0.0\n{script}\n')
        host.chmod(0o755)
        env = os.environ | {"PATH": f"{tmp_path}:/usr/bin:/bin"}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen([*DOPT, "run", *args], env=env, text=True, start_new_session=True, **pipes, **options)

    return start


def test_arguments_streams_and_the_exit_code_pass_through(run):
    process = run('shift; printf "%s|" "$@"; cat; exit 7', "--level", "deep", "claude", "--level", "a b", "--", "-h2")
    out, err = process.communicate("typed")
    assert (out, process.returncode) == ("--level|a b|--|-h2|typed", 7)
    assert "never attached" in err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_reaches_the_host_and_its_death_is_ours(run, number):
    process = run("echo up; exec sleep 60", "claude", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert process.stdout.readline() == "up\n"
    process.send_signal(number)
    assert "Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == -number


def test_a_hangup_that_the_caller_ignores_stays_ignored(run):
    process = run("kill -HUP $$; echo alive", "claude", preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    assert process.communicate()[0] == "alive\n"


def test_a_missing_host_or_a_bad_tier_is_named(run):
    assert "`opencode` is not on PATH" in run("", "opencode").communicate()[1]
    assert "loud" in run("", "--level", "loud", "claude").communicate()[1]


def test_the_run_folder_is_private_and_short_enough_for_a_socket(tmp_path, monkeypatch):
    (long := tmp_path / ("x" * 100)).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(long))
    with run_folder() as folder:
        assert len(str(folder)) < 80 and folder.stat().st_mode & 0o077 == 0
    assert not folder.exists()
