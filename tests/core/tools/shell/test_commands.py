"""Real bash and real PowerShell, through `shell_run`."""

import shutil
import subprocess
import sys

import pytest

from dopt.core.tools.shell.session import MAX_COMMAND_CHARS
from tests.core.tools.conftest import NEEDS_PWSH, eventually

TEXT = "héllo 中文 🙂 \u2028 ‘x’"


def test_directory_variables_and_functions_last(either, workspace):
    (workspace / "sub [1] 目录").mkdir()
    either.run(
        "cd sub*; x=7; export Y=8; f() { echo $x$Y; }; declare -A m=([k]=v)",
        pwsh='cd sub*; $x = 7; $env:Y = 8; function f { "$x$env:Y" }; $m = @{k = "v"}',
    )
    reply = either.run('f; echo "${m[k]}"; pwd', pwsh="f; $m.k; $PWD.Path")
    assert reply.text.splitlines() == ["78", "v", str(workspace / "sub [1] 目录")]


def test_a_failure_gives_both_streams_in_order_and_its_code(either):
    command = "sh -c 'echo out; echo err >&2; echo more; exit 3'"
    reply = either.run(command)
    assert (reply.text, reply.is_error, reply.ran) == ("out\nerr\nmore\n[exit code: 3]", True, command)
    assert not either.run("echo fine").is_error
    assert either.run("no-such-program").is_error


def test_unicode_is_right_both_ways(either, workspace):
    (workspace / "in").write_text(TEXT)
    assert either.run("cat in").text == TEXT
    assert either.run(f'echo "{TEXT}"').text == TEXT + "\n"
    either.run(f'echo "{TEXT}" | tee out')
    assert (workspace / "out").read_text() == TEXT + "\n"


def test_bytes_that_are_no_text_do_no_harm(either, workspace):
    (workspace / "blob").write_bytes(b"a\0ready\0\xff\r\n")
    assert either.run("cat blob").text == "a\0ready\0\ufffd\r\n"


@pytest.mark.parametrize(
    "unfinished",
    [("cat <<EOF\ntext", "@'\ntext"), ("echo 'open",) * 2, ('echo "open',) * 2, ("echo $(ls",) * 2, ("ls |",) * 2],
)
def test_an_unfinished_command_is_an_error_and_none_of_it_runs(either, workspace, unfinished):
    either.run("x=kept", pwsh="$x = 'kept'")
    reply = either.run(f"touch ran\n{unfinished[0]}", pwsh=f"touch ran\n{unfinished[1]}")
    assert reply.is_error and "none of it ran" in reply.text and reply.text.startswith("line ")
    assert not (workspace / "ran").exists()
    assert either.run("echo $x").text == "kept\n"


def test_awkward_endings_run(either):
    assert either.run("cat <<'EOF'\n$a\nEOF", pwsh="@'\n$a\n'@").text == "$a\n"
    assert either.run("# only a comment").text == "(no output)"
    assert either.run("echo a # a comment").text == "a\n"
    assert either.run("printf abc").text == "abc"
    assert either.run("echo a\r\n".replace("\r", "\r" if either.shell == "pwsh" else "")).text == "a\n"


def test_nothing_waits_for_input(either):
    assert either.run("cat").text == "(no output)"
    assert either.run("read x", pwsh="Read-Host x").is_error
    assert "EOFError" in either.run(f"{sys.executable} -c 'input()'").text
    assert either.run("echo next").text == "next\n"


@pytest.mark.skipif(not shutil.which("git"), reason="git is not on PATH")
def test_git_opens_no_pager_or_editor(either, workspace):
    settings = {"user.name": "n", "user.email": "n@example.com", "core.pager": "sleep 99", "core.editor": "sleep 99;"}
    subprocess.run(["git", "init", "-q"], check=True)
    for setting in settings.items():
        subprocess.run(["git", "config", *setting], check=True)
    either.run("git commit --allow-empty -m first")
    assert "first" in either.run("git --paginate log").text
    assert "empty commit message" in either.run("git commit --allow-empty").text


@pytest.mark.parametrize(
    ("bash", "pwsh", "code"),
    [("exit 1", "exit 1", 1), ("exec true", "[Environment]::Exit(0)", 0), ("kill -9 $$", "/bin/kill -9 $PID", 137)],
)
def test_a_shell_that_ends_is_reported_and_restarted_where_it_was(either, workspace, bash, pwsh, code):
    (workspace / "sub").mkdir()
    either.run("cd sub; x=lost", pwsh="cd sub; $x = 'lost'")
    reply = either.run(f"echo bye; {bash}", pwsh=f"echo bye; {pwsh}")
    assert reply.text.startswith("bye\n") and "variables, functions and background jobs are gone" in reply.text
    assert reply.text.endswith(f"\n[exit code: {code}]") == reply.is_error == bool(code)
    assert either.run('echo "[$x] $PWD"').text == f"[] {workspace / 'sub'}\n"


def test_endless_output_is_cut_and_marked(either):
    lines = either.run("seq 1 100000").text.splitlines()
    assert "the first 96,000 lines not kept" in lines[0]
    assert lines[1:] == [str(number) for number in range(96001, 100001)]
    reply = either.run("yes", timeout_s=0.5)
    assert "timed out" in reply.text and len(reply.text) < 10_000


def test_a_command_of_the_greatest_length_runs_and_a_longer_one_is_refused(either):
    assert either.run("echo done #".ljust(MAX_COMMAND_CHARS, "x")).text == "done\n"
    assert "over 1,000,000 characters" in either.run("#" * (MAX_COMMAND_CHARS + 1)).text


@pytest.mark.parametrize("command", ["echo a\0b", "echo \ud83d"])
def test_what_no_shell_can_take_is_refused(agent, command):
    reply = agent.run(command)
    assert reply.is_error and not reply.ran and "NUL or half" in reply.text


def test_a_background_job_lasts_and_its_output_comes_with_the_next_command(agent, workspace):
    agent.run("(until [ -e go ]; do sleep 0.02; done; seq 50000; touch finished) &")
    (workspace / "go").touch()
    eventually((workspace / "finished").exists)  # it printed more than a pipe holds, and was not blocked
    assert "50000\nmine\n[a background job" in agent.run("wait; echo mine").text


@pytest.mark.parametrize(
    "command",
    [
        "set -e; false; touch after",
        "set -e; (exit 1); touch after",
        "set -euo pipefail; f() { false | cat; touch after; }; for i in 1 2; do f; done; (touch after)",
    ],
)
def test_errexit_ends_the_command_but_not_the_shell(agent, workspace, command):
    assert agent.run(f"x=kept; {command}").text == "(no output)\n[exit code: 1]"
    assert not (workspace / "after").exists()
    assert agent.run("false; echo $x$unset").text == "kept\n"


@pytest.mark.parametrize(
    "command",
    [
        "exec >/dev/null 2>&1 </dev/zero",
        "exec 1>&- 2>&-",
        "set -xv",
        "break",
        "continue 3",
        "return",
        "IFS=0; PATH=; TMOUT=1",
        "read() { :; }; printf() { :; }; eval() { :; }; set() { :; }; trap() { :; }",
        "trap '' USR2; set -o posix -o noclobber",
        "echo $((1/0))",
        "set; env",
        "echo a \\",
    ],
)
def test_no_common_habit_upsets_the_next_command(agent, command):
    agent.run("x=kept")
    agent.run(command)
    assert agent.run("echo $x").text == "kept\n"


def test_bash_counts_lines_from_the_start_of_each_command(agent):
    agent.run("true\ntrue")
    assert "line 2: nope" in agent.run("true\nnope").text


@NEEDS_PWSH
def test_powershell_shows_objects_streams_and_errors_as_plain_text(new_agent):
    agent = new_agent("pwsh")
    assert agent.run("[pscustomobject]@{a = 1; b = 2}").text.split() == ["a", "b", "-", "-", "1", "2"]
    assert agent.run("Write-Host -Foreground Red a; Write-Warning b; Write-Progress c").text == "a\nWARNING: b\n"
    assert agent.run("Write-Error bad").text == "Write-Error: bad\n[exit code: 1]"
    assert agent.run("$x = 1; throw 'worse'; $x = 2").text == "Exception: worse\n[exit code: 1]"
    assert agent.run("break; $x = 3").text == "(no output)"
    assert agent.run("return $x").text == "1\n"


def test_a_missing_shell_is_named(new_agent, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "pwsh is not on PATH" in new_agent("pwsh").run("1").text
