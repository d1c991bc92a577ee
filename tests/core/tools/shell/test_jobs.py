"""A background job prints into the same stream as later commands, and their results must say so."""

import sys

import pytest

from tests.core.tools.conftest import NEEDS_PWSH, eventually, running

WARNING = "[a background job of an earlier command may have printed some of this]"
JOB = "touch started; until [ -e go ]; do sleep 0.02; done; echo LATE; touch printed"
RELEASE = "sh -c 'touch go; until [ -e printed ]; do sleep 0.02; done; echo NEXT'"


def start_job(agent, workspace, redirect=""):
    (workspace / "job.sh").write_text(JOB)
    return int(agent.run(f"sh job.sh {redirect} & echo $!", pwsh="(Start-Process sh job.sh -PassThru).Id").text)


def test_a_job_that_prints_during_a_later_command_is_named_until_it_has_ended(either, workspace):
    pid = start_job(either, workspace)
    assert either.run("true").text == "(no output)"
    assert either.run(RELEASE).text == f"LATE\nNEXT\n{WARNING}"
    eventually(lambda: not running(pid))
    assert either.run("echo alone").text == "alone\n"


def test_a_job_that_printed_and_ended_between_commands_is_named(either, workspace):
    pid = start_job(either, workspace)
    (workspace / "go").touch()
    eventually(lambda: not running(pid))
    assert either.run("sh -c 'echo NEXT; exit 3'").text == f"LATE\nNEXT\n{WARNING}\n[exit code: 3]"


def test_a_detached_job_is_named(agent):
    agent.run(f"(setsid sh -c '{JOB}' &)" if sys.platform == "linux" else f"(sh -c '{JOB}' &)")
    assert agent.run(RELEASE).text == f"LATE\nNEXT\n{WARNING}"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows where a process's output goes")
def test_a_job_that_writes_to_a_file_is_not_named(agent, workspace):
    start_job(agent, workspace, "> log 2>&1")
    eventually((workspace / "started").exists)  # until then it may still hold the shell's own output
    assert agent.run(RELEASE).text == "NEXT\n"


@NEEDS_PWSH
def test_a_powershell_thread_job_is_named(new_agent, workspace):
    agent = new_agent("pwsh")
    script = "while (-not (Test-Path go)) { Start-Sleep -m 20 }; [Console]::WriteLine('LATE'); touch printed"
    assert agent.run(f"$job = Start-ThreadJob {{ {script} }}").text == "(no output)"
    assert agent.run(f"{RELEASE}; $null = Wait-Job $job").text == f"LATE\nNEXT\n{WARNING}"
    assert agent.run("echo alone").text == "alone\n"


def test_long_output_is_still_shortened_and_keeps_the_warning(engine, workspace):
    def run(command):
        call = {"event": "call", "session": "s", "tool": "shell_run", "arguments": {"command": command}}
        return engine.handle(call)["text"]

    engine.handle({"event": "start", "session": "s", "host": "dsh", "workspace": str(workspace), "level": 1})
    run("sleep 60 &")
    shown = run("for n in {1..2000}; do echo 'waiting for the database'; done")
    assert len(shown) < 500 and shown.endswith(WARNING)
