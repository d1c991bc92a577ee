"""A shell's life: its sandbox, its variables, idling, resets and what the dashboard is told."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from dopt.core.config.model import Config
from dopt.core.store import settings
from dopt.core.store.database import Store
from dopt.core.tools.reply import Caller
from dopt.core.tools.toolbox import Toolbox
from tests.core.tools.conftest import eventually, running

SCOPE = settings.of_session("s")
READ_ONLY = ("bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--unshare-pid", "--proc", "/proc", "--die-with-parent")
needs_bwrap = pytest.mark.skipif(
    not shutil.which("bwrap") or subprocess.run([*READ_ONLY, "true"], capture_output=True).returncode != 0,
    reason="bwrap is not on PATH, or cannot make a sandbox here",
)


def state(store):
    return settings.read(store, SCOPE).get("shell")


def test_the_store_shows_the_shell(agent, store, workspace):
    pid = int(agent.run("mkdir sub; cd sub; echo $$").text)
    shown = state(store)
    assert shown == {"program": "bash", "pid": pid, "cwd": str(workspace / "sub"), "used": shown["used"], "busy": False}


def test_the_host_can_learn_where_the_next_command_runs(either, store, workspace):
    assert either.toolbox.cwd("s") == ""
    either.run("mkdir sub; cd sub; PWD=/", pwsh="mkdir sub; cd sub")
    assert either.toolbox.cwd("s") == str(workspace / "sub")
    either.run("exit")
    assert either.toolbox.cwd("s") == str(workspace / "sub")
    settings.write(store, SCOPE, "shell_reset", True)
    assert either.toolbox.cwd("s") == ""


def test_reset_starts_afresh_in_the_workspace(either, workspace):
    assert either.call("shell_reset").text == "No shell was open."
    either.run("cd ..; x=lost", pwsh="cd ..; $x = 'lost'")
    assert "gone" in either.call("shell_reset").text
    assert either.run('echo "[$x] $PWD"').text == f"[] {workspace}\n"


def test_a_reset_from_the_dashboard_stops_even_a_busy_shell_and_the_model_is_told(agent, store):
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(agent.run, "x=lost; sleep 999")
        pid = eventually(lambda: state(store))["pid"]
        assert state(store)["busy"]
        settings.write(store, SCOPE, "shell_reset", True)
    assert "cancelled" in pending.result().text
    eventually(lambda: settings.read(store, SCOPE) == {})
    assert not running(pid)
    assert "as the user reset the last one" in agent.run("echo $x").text


def test_a_reset_is_honoured_before_the_next_command(agent, store):
    agent.run("x=lost")
    settings.write(store, SCOPE, "shell_reset", True)
    assert agent.run("echo [$x]").text.endswith("are gone]\n[]\n")
    assert "shell_reset" not in settings.read(store, SCOPE)


def test_an_idle_shell_closes_but_a_busy_one_does_not(new_agent, store, workspace):
    agent = new_agent(shell_idle_s=0.2)
    pid = int(agent.run("mkdir sub; cd sub; sleep 0.6; echo $$").text)
    eventually(lambda: not running(pid) and not state(store))
    notice, directory = agent.run("pwd").text.splitlines()
    assert "idle for 0.2 s" in notice and directory == str(workspace / "sub")


def test_a_shell_killed_between_commands_is_replaced(agent, store):
    psutil.Process(int(agent.run("echo $$").text)).kill()
    eventually(lambda: not state(store))
    assert agent.run("echo new").text.endswith("are gone]\nnew\n")


def test_a_restart_whose_directory_is_gone_goes_to_the_workspace(agent, workspace):
    agent.run("mkdir sub; cd sub; rmdir ../sub")
    agent.run("exit")
    assert agent.run("pwd").text.endswith(f"]\n{workspace}\n")
    assert "is no longer there" in agent.but(session="other", workspace=str(workspace / "sub")).run("pwd").text


def test_sessions_have_their_own_shells_and_run_at_once(agent, workspace):
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(agent.run, "x=mine; touch begun; until [ -e go ]; do sleep 0.02; done; echo $x")
        eventually((workspace / "begun").exists)
        assert agent.but(session="other").run("echo [$x]; touch go").text == "[]\n"
    assert waiting.result().text == "mine\n"


def test_a_shell_outlives_the_thread_that_started_it(agent):
    with ThreadPoolExecutor() as pool:
        pool.submit(agent.run, "x=kept")
    assert agent.run("echo $x").text == "kept\n"


def test_a_broken_store_does_not_fail_a_command(tmp_path):
    (tmp_path / "store.db").write_text("no database" * 100)
    toolbox = Toolbox(Store(tmp_path / "store.db"), Config(shell="bash"))
    assert toolbox.call(Caller("s", str(tmp_path)), "shell_run", {"command": "echo fine"}).text == "fine\n"
    toolbox.close()


@pytest.mark.parametrize(("host", "gets"), [("dsh", set()), ("unknown", set()), ("claude", {"GH_TOKEN"})])
def test_a_shell_gets_no_more_credentials_than_the_hosts_own(new_agent, monkeypatch, host, gets):
    names = {"DEEPSEEK_API_KEY", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "DOPT_SOCKET", "GH_TOKEN", "PLAIN"}
    for name in names:
        monkeypatch.setenv(name, "made-up")
    listed = new_agent(host=host).run("env").text.splitlines()
    assert {line.partition("=")[0] for line in listed} & names == {"PLAIN", *gets}


@needs_bwrap
def test_a_read_only_sandbox_holds_and_the_shell_restarts_when_it_changes(either, workspace):
    either.run("touch free")
    confined = either.but(sandbox=(*READ_ONLY, "--"))
    reply = confined.run("touch confined")
    assert "the host's sandbox changed" in reply.text and "Read-only file system" in reply.text
    assert [file.name for file in workspace.iterdir()] == ["free"]


@needs_bwrap
def test_a_timeout_in_a_sandbox_keeps_the_shell_and_a_reset_ends_all(either, store, workspace):
    installed = str(Path(shutil.which("pwsh") or shutil.which("bash")).resolve().parents[2])  # it may be under /tmp
    shown = ("--ro-bind", installed, installed) if installed.startswith("/tmp/") else ()
    confined = either.but(
        sandbox=(*READ_ONLY, "--tmpfs", "/tmp", *shown, "--bind", str(workspace), str(workspace), "--")
    )
    with ThreadPoolExecutor() as pool:  # --die-with-parent goes by the thread that started the sandbox
        pool.submit(confined.run, "x=kept; touch made", pwsh="$x = 'kept'; touch made")
    shell = psutil.Process(state(store)["pid"])
    assert shell.name() == either.shell
    assert "timed out" in confined.run("sh -c '(sleep 999 &); sleep 999'", timeout_s=1).text
    assert not [found for found in shell.parent().children(recursive=True) if found != shell and running(found.pid)]
    assert confined.run("echo $x; ls").text == "kept\nmade\n"
    confined.call("shell_reset")
    assert not running(shell.pid)


def test_a_sandbox_that_cannot_start_runs_nothing(agent, workspace):
    reply = agent.but(sandbox=("no-such-sandbox",)).run("touch ran")
    assert reply.is_error and "bash did not start" in reply.text and "no-such-sandbox" in reply.text
    assert not (workspace / "ran").exists()
