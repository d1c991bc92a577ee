"""Timeouts, cancels and deaths leave nothing running."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from dopt.core.store import settings
from tests.core.tools.conftest import SHELLS, eventually, running

# A grandchild that ignores TERM, an orphan and, where the keeper can adopt one, a daemon with a session of its own.
STUBBORN = f"""
sh -c 'trap "" TERM INT HUP; echo $$ >> pids; exec sleep 999' &
(sh -c 'echo $$ >> pids; exec sleep 999' &)
({"setsid" if sys.platform == "linux" else ""} sh -c 'echo $$ >> pids; exec sleep 999' >/dev/null 2>&1 &)
echo $$ >> pids
echo started
wait
"""


@pytest.fixture
def stubborn(workspace):
    """Gives the pids of `sh stubborn`, once all have started."""
    (workspace / "stubborn").write_text(STUBBORN)
    (workspace / "pids").touch()

    def started():
        eventually(lambda: len((workspace / "pids").read_text().split()) == 4)
        return [int(pid) for pid in (workspace / "pids").read_text().split()]

    return started


def shell_pid(store):
    return settings.read(store, settings.of_session("s"))["shell"]["pid"]


def test_a_cancel_kills_the_whole_tree_and_keeps_the_shell(either, stubborn, workspace):
    either.run("x=kept", pwsh="$x = 'kept'")
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(either.run, "sh stubborn; touch after")
        pids = stubborn()
        either.toolbox.cancel("s")
        reply = pending.result()
    assert "cancelled" in reply.text and reply.text.endswith("[exit code: 130]")
    assert not any(map(running, pids))
    assert either.run("echo $x").text == "kept\n"
    assert not (workspace / "after").exists()


def test_a_timeout_gives_the_output_so_far_and_spares_earlier_jobs(either):
    job = int(either.run("sh -c 'sleep 999 >/dev/null & echo $!'").text)
    reply = either.run("echo so-far; /bin/sleep 999", timeout_s=2)
    assert reply.text.startswith("so-far\n[dopt: timed out after 2 s") and reply.text.endswith("[exit code: 124]")
    assert running(job)
    either.call("shell_reset")
    assert not running(job)


@pytest.mark.parametrize(
    ("bash", "pwsh"),
    [
        ("while :; do :; done", "while ($true) {}"),
        ("f() { while :; do sleep 9; done; }; for i in 1 2; do f; touch after; done", "1, 2 | % { Start-Sleep 99 }"),
        ("f() { sleep 99 | cat; }; f; (touch after)", "try { /bin/sleep 99 } catch { touch after }"),
    ],
)
def test_a_timeout_drops_the_rest_of_the_command(either, workspace, bash, pwsh):
    either.run("x=kept", pwsh="$x = 'kept'")
    assert "timed out" in either.run(f"{bash}; touch after", pwsh=f"{pwsh}; touch after", timeout_s=0.3).text
    assert either.run("echo $x").text == "kept\n"
    assert not (workspace / "after").exists()


def test_a_shell_that_does_not_answer_is_replaced(either, store):
    either.run("echo")
    frozen = shell_pid(store)
    psutil.Process(frozen).suspend()
    reply = either.run("echo " + "x" * 200_000, timeout_s=0.2)
    assert "timed out" in reply.text and "the shell ended" in reply.text
    assert not running(frozen)
    assert either.run("echo new").text == "new\n"


def test_a_cancel_also_drops_waiting_calls_but_no_later_one(agent, stubborn, workspace):
    agent.toolbox.cancel("s")
    with ThreadPoolExecutor() as pool:
        first = pool.submit(agent.run, "sh stubborn")
        stubborn()
        second = pool.submit(agent.run, "touch after")
        eventually(lambda: len(agent.toolbox._sessions["s"].calls) == 2)
        agent.toolbox.cancel("s")
    assert first.result().is_error and second.result().text == "Cancelled before it ran."
    assert not (workspace / "after").exists()
    assert agent.run("echo later").text == "later\n"


def test_a_stop_at_any_moment_leaves_the_shell_in_step(agent):
    agent.run("x=kept")
    for number in range(1, 40):
        agent.run("true\n/bin/true\ntrue", timeout_s=number / 10_000)
        assert agent.run(f"echo $x {number}").text == f"kept {number}\n"


def test_the_end_of_a_session_stops_its_command_and_its_shell(either, stubborn, store):
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(either.run, "sh stubborn")
        pids = [*stubborn(), shell_pid(store)]
        either.toolbox.end("s")
    assert pending.result().is_error
    assert not any(map(running, pids))
    assert "shell" not in settings.read(store, settings.of_session("s"))


@pytest.mark.parametrize("shell", SHELLS)
def test_shells_and_their_children_go_when_the_sidecar_is_killed_in_a_command(shell, stubborn, workspace, dopt_home):
    dopt_home.mkdir(exist_ok=True)
    (dopt_home / "config.toml").write_text(f'level = 1\nshell = "{shell}"')
    events = [
        {"event": "start", "host": "dsh", "model": "m", "workspace": str(workspace)},
        {"event": "call", "tool": "shell_run", "arguments": {"command": "sh stubborn"}},
    ]
    argv = [sys.executable, "-c", "from dopt.core.cli.main import main; main()", "bridge"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as bridge:
        try:
            bridge.stdin.writelines(json.dumps(event | {"session": "s"}) + "\n" for event in events)
            bridge.stdin.flush()
            pids = stubborn() + [child.pid for child in psutil.Process(bridge.pid).children(recursive=True)]
        finally:
            bridge.kill()
    eventually(lambda: not any(map(running, pids)))
