import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dopt.core.calls.describe import describe
from dopt.core.calls.scripts import Script
from dopt.core.calls.shell_syntax import simple_commands
from dopt.core.hosts.profile import Kind
from dopt.core.hosts.registry import profiles
from dopt.core.protocol.own_tools import own_tool


def shell(command):
    return describe("claude", "Bash", {"command": command})


def script(source):
    return describe("codex", "exec", {"input": source})


@pytest.mark.parametrize(
    "command",
    [
        "cat a.py",
        "cd src && sed -n '1,80p' a.py",
        "nl -ba a.py | sed -n 5,9p",
        "make; echo ---; git diff",
        "git -C 'my repo' --no-pager show HEAD",
        "git log -p -3",
        "git diff $(git merge-base main HEAD)..HEAD | head",
        "bash -lc 'cd x && head -5 a.py'",
        "LC_ALL=C timeout 5 /usr/bin/grep -rn x .",
        "for f in *.py; do cat $f; done",
        "find . -name '*.py' | xargs grep x",
        "find . -name a.py -exec cat {} \\;",
        "docker exec box cat /etc/hosts",
        "ssh box 'cat /etc/hosts'",
        "gh pr diff 3",
        "gh issue view 3",
        "curl https://raw.githubusercontent.com/a/b/main/c.py",
        "python -c \"print(open('a.py').read())\"",
        'echo "$(cat a.py)"',
        "Set-Location D:\\app; Get-Content a.ps1 | Select-Object -First 9",
        'pwsh.exe -NoProfile -Command "Select-String -Path *.cs -Pattern x"',
        "Get-ChildItem *.cs | ForEach-Object { Get-Content $_ }",
        "# look\ncat build.log",
    ],
)
def test_reading_commands(command):
    assert shell(command).reading


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ("pytest -v 2>&1 | tail -50", False),
        ("cargo test |\n  grep -v ok | cat", False),
        ("cat > a.py <<'EOF'\ncat b.py\nEOF\npython a.py", True),
        ("python3 -c 'print(1)'", True),
        ("python3 -m pytest -c setup.cfg", False),
        ("git commit -m \"$(cat <<'EOF'\nFix; cat x\nEOF\n)\"", False),
        ("sed -i s/a/b/ a.py && make", False),
        ("echo 'cat a.py' && npm test", False),
        ("tail -n 500 server.log", False),
        ("gh run view 7 --log-failed", False),
        ("npm run build | Select-Object -Last 9", False),
        ("cd src && ls -la", True),
        ("git log --oneline | head -50", True),
        ("gh api repos/a/b/pulls --jq '.[]'", True),
        ("cargo --help", True),
    ],
)
def test_logs_and_answers(command, answer):
    assert (shell(command).reading, shell(command).answer) == (False, answer)


@pytest.mark.parametrize(
    ("command", "paths"),
    [
        ("cat a.py 'my 文件.txt' 2>/dev/null", ("a.py", "my 文件.txt")),
        ("sed -n '1,9p' a.py; head -n 5 b.py", ("a.py", "b.py")),
        ("Get-Content D:\\app\\a.ps1", ("D:\\app\\a.ps1",)),
        ("cat > a.py <<EOF\nx\nEOF", ("a.py",)),
        ("grep x src", ()),
    ],
)
def test_paths_of_commands(command, paths):
    assert shell(command).paths == paths


@pytest.mark.parametrize(
    ("host", "tool", "arguments", "kind", "summary"),
    [
        ("claude", "Read", {"file_path": "a.py", "offset": 40}, Kind.READ, "a.py from line 40"),
        ("claude", "Grep", {"pattern": "x", "path": "src"}, Kind.SEARCH, "x in src"),
        ("claude", "AskUserQuestion", {}, Kind.INSTRUCTION, ""),
        ("claude", "mcp__jira__task", {"id": "A-1"}, Kind.OTHER, "A-1"),
        ("claude", "mcp__fs__read_file", {"path": "a"}, Kind.READ, "a"),
        ("claude", "mcp__dopt__shell_run", {"command": "make\n  all"}, Kind.SHELL, "make all"),
        ("codex", "shell", {"command": ["bash", "-lc", "ls"]}, Kind.SHELL, "bash -lc ls"),
        ("codex", "apply_patch", "*** Begin Patch\n*** Add File: a b.py\n+x", Kind.EDIT, "a b.py"),
        ("dsh", "todo_write", {}, Kind.TODO, ""),
        ("opencode", "write", {"filePath": "a.py"}, Kind.WRITE, "a.py"),
        ("new", "str_replace_editor", {"command": "view", "path": "a.py"}, Kind.READ, "a.py"),
        ("new", "run_it", {"cmd": "make"}, Kind.SHELL, "make"),
    ],
)
def test_kinds_and_summaries(host, tool, arguments, kind, summary):
    call = describe(host, tool, arguments)
    assert (call.kind, call.summary) == (kind, summary)


def test_commands_are_dug_out_of_a_script():
    call = script('await tools.exec_command({cmd: "make"}); await tools.exec_command({"cmd": `cat "a b.py"`})')
    assert (call.kind, call.command, call.paths, call.reading) == (Kind.SHELL, 'make\ncat "a b.py"', ("a b.py",), True)
    assert script('for (const cmd of ["git status", "cat a.py"]) text(await tools.exec_command({cmd}))').reading
    assert not script('text(await tools.write_stdin({session_id: 3, chars: ""}))').reading


def test_a_script_that_patches_is_an_edit_and_one_that_recovers_is_a_recovery():
    call = script('const p = "*** Begin Patch\\n*** Update File: a.py\\n-old\\n+new"; await tools.apply_patch(p)')
    assert (call.kind, call.paths, call.written.split("\n")[-1]) == (Kind.EDIT, ("a.py",), "new")
    assert script('text(await tools.mcp__dopt__recover({id: "r3"}))').kind is Kind.RECOVER


@pytest.mark.parametrize(
    "tool", ["mcp__serena__initial_instructions", "mcp__graph-memory__search_nodes", "mcp__team__getRules", "ask_human"]
)
def test_a_tool_that_gives_instructions_memories_or_answers_is_known_by_its_name(tool):
    assert describe("claude", tool, {}).kind is Kind.INSTRUCTION
    assert describe("claude", "mcp__linear__get_issue", {}).kind is Kind.OTHER


@pytest.mark.parametrize("prefix", ["", "dopt_", "mcp__dopt__", "mcp__plugin_dopt_dopt__", "dopt."])
def test_our_tools_are_known_under_a_prefix(prefix):
    assert own_tool(prefix + "recover") == "recover"
    assert own_tool(prefix + "shell_run") == "shell_run"


@pytest.mark.parametrize("tool", ["mcp__backup__recover", "adopt_claim", "recovery"])
def test_other_tools_are_not_ours(tool):
    assert own_tool(tool) is None


@given(st.lists(st.lists(st.text(min_size=1), min_size=1, max_size=4), min_size=1, max_size=3))
def test_quoted_words_come_back_as_they_were(commands):
    assert [simple.words for simple in simple_commands(" && ".join(map(shlex.join, commands)))] == commands


@given(st.text(alphabet="ab \"'`\\\n\t$;{}/中"))
def test_a_scripts_command_comes_back_as_it_was(command):
    literal = command.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    assert Script(f'tools.exec_command({{cmd: "{literal}"}})').commands == [command]


pieces = st.sampled_from(
    [*"\"'`\\\n;|&()<> ", "<<E", "$(", "cat", "bash -c", "git", "--", "xargs", "tools.exec", "cmd:"]
)
texts = st.lists(pieces | st.text(max_size=3)).map("".join)
keys = st.sampled_from(["command", "cmd", "input", "path", "offset", "content", "pattern"])
anything = st.recursive(st.none() | st.integers() | texts, lambda inner: st.lists(inner) | st.dictionaries(keys, inner))


@given(st.sampled_from([*profiles(), "new"]), st.sampled_from(["bash", "exec", "read", "edit", ""]), anything)
def test_any_arguments_are_described_in_one_short_line(host, tool, arguments):
    summary = describe(host, tool, arguments).summary
    assert len(summary) <= 120
    assert "\n" not in summary
