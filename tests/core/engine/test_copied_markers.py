import pytest

from tests.harness import Harness

STUB, OLD_STUB, CUT = "[dopt: aged; recover r4.in]", "[dopt: aged]", "[dopt: lines 2-90 left out; recover r1]"
PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n{}\n*** End Patch"


def is_stopped(agent, tool, arguments):
    return "deny" in agent.ask("check", tool=tool, arguments=arguments)


@pytest.mark.parametrize("stub", [STUB, OLD_STUB])
@pytest.mark.parametrize(
    ("tool", "field", "text"),
    [
        ("Write", "content", "{}"),
        ("Write", "content", "def a():\n    {}\n    return 1\n"),
        ("Bash", "command", "python3 - <<'END' import os {}"),
        ("Bash", "command", "grep -rn port {}"),
        ("Bash", "command", "echo '{}' > a.py"),
        ("Agent", "prompt", "Look into the rounding and {}"),
        ("SendMessage", "message", "{}"),
        ("mcp__tracker__create_issue", "body", "Round each line once {}"),
        ("mcp__dopt__shell_run", "command", "make {}"),
        ("apply_patch", "input", PATCH.format("+{}")),
    ],
)
def test_a_copied_stub_is_stopped_for_every_tool_also_after_a_read_has_shown_one(engine, stub, tool, field, text):
    agent = Harness(engine)
    agent.use("Read", f'1\tSTUB = "{stub}"\n2\tpass', file_path="/repo/stubs.py")
    assert is_stopped(agent, tool, {"file_path": "/repo/a.py", field: text.format(stub)})


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Write", {"file_path": "a.py", "content": f"def a():\n{CUT}\n"}),
        ("Bash", {"command": f"cat > a.py <<'END'\n{CUT}\nEND"}),
        ("mcp__files__push", {"files": [{"path": "a.py", "content": f"a\n{CUT}\nb"}]}),
    ],
)
def test_a_marker_for_lines_left_out_is_not_written_anywhere(engine, tool, arguments):
    assert is_stopped(Harness(engine), tool, arguments)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Bash", {"command": f"grep -rF '{OLD_STUB}' ."}),
        ("Bash", {"command": f"git log -p | rg -F '{CUT}' | head"}),
        ("Grep", {"pattern": STUB}),
        ("Edit", {"file_path": "a.py", "old_string": STUB, "new_string": "pass"}),
        ("apply_patch", {"input": PATCH.format(f"-{STUB}\n+pass")}),
        ("Edit", {"file_path": "stubs.py", "old_string": "pass", "new_string": f'STUB = "{OLD_STUB}"\nOTHER = 1'}),
        ("Write", {"file_path": "notes.md", "content": f"An aged call ends in `{OLD_STUB}`.\n"}),
        ("Agent", {"prompt": f"The log had this in it:\n{CUT}\nRecover it."}),
        ("mcp__tracker__create_issue", {"body": f"The output showed {CUT} where I expected the error."}),
    ],
)
def test_looking_for_removing_or_speaking_of_a_marker_goes_through(engine, tool, arguments):
    assert not is_stopped(Harness(engine), tool, arguments)


def test_a_marker_that_a_file_or_the_user_holds_may_be_written_again(engine):
    agent = Harness(engine)
    agent.use("Read", f"1\texpected = '''\n2\t{CUT}\n3\t'''", file_path="/repo/test_a.py")
    agent.user(f"Add this line to the docs: it ends in {STUB}")
    assert not is_stopped(agent, "Write", {"file_path": "/repo/test_a.py", "content": f"wanted = '''\n{CUT}\n'''"})
    assert not is_stopped(
        agent, "Write", {"file_path": "a", "content": f"Add this line to the docs: it ends in {STUB}"}
    )
