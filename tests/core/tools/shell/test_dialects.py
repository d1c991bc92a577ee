import subprocess

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from dopt.core.tools.shell.dialects import surely_parses

WORDS = ["ls", "a=b", "-x", "'a b'", '"$a"', "$a", "2", "if", "done", "2>&1", ">f", "'", '"', "\\", "#", "(", "<<E", ""]
JOINTS = [" ", " ", " ", "", "|", " && ", "||", ";", "; ", ">", " > "]


@settings(max_examples=150)
@given(st.sampled_from(WORDS[:7]), st.lists(st.tuples(st.sampled_from(JOINTS), st.sampled_from(WORDS)), max_size=3))
def test_what_skips_the_syntax_check_would_pass_it(first, rest):
    command = first + "".join(joint + word for joint, word in rest)
    assume(surely_parses(command))
    checked = subprocess.run(["bash", "-n"], input=command.encode(), capture_output=True)
    assert (checked.returncode, checked.stderr) == (0, b"")


@pytest.mark.parametrize("command", ["git status", "cd a && pytest -k 'a b' 2>&1 | tail -5", 'ls "$HOME" 2>/dev/null'])
def test_everyday_commands_skip_it(command):
    assert surely_parses(command)
