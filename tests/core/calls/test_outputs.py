import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dopt.core.calls.describe import describe
from dopt.core.calls.outputs import lines, readable, sent_chars, unwrap
from dopt.core.hosts.registry import profiles

SHELL = describe("", "bash", {"command": "make"})
WRAPPED = [
    ("claude", "Exit code 2\nBODY", 2, True),
    ("claude", "<tool_use_error>BODY</tool_use_error>", None, True),
    ("claude", "<persisted-output>\nSaved to: /a\n\nPreview (2KB):\nBODY\n...\n</persisted-output>", None, False),
    ("codex", "Script failed\nWall time 1 seconds\nOutput:\nBODY", None, True),
    ("codex", "Chunk ID: a\nWall time: 1 seconds\nProcess exited with code 0\nOutput:\nBODY", 0, False),
    ("copilot-cli", "BODY\n<exited with exit code 1>", 1, True),
    ("dsh", "BODY\n[output truncated; full output: /a]\n[exit code: 3]", 3, True),
    ("dsh", "<path>a</path>\n<type>file</type>\n<content>\nBODY\n\n(End of file)\n</content>", None, False),
    ("mini-swe-agent", "<returncode>-9</returncode>\n<output>\nBODY\n</output>", -9, True),
    ("opencode", "BODY\n[exit code: 4]", 4, True),
    ("pi", "BODY\n\nCommand exited with code 1", 1, True),
]


@pytest.mark.parametrize(("host", "text", "code", "failed"), WRAPPED)
def test_wrappers_are_known_also_under_an_unknown_hosts_name(host, text, code, failed):
    for name in (host, "unheard-of"):
        output = unwrap(name, SHELL, text, False)
        assert (output.body, output.exit_code, output.failed) == ("BODY", code, failed)


def test_reminders_are_told_from_a_file_that_mentions_them():
    body = "1\ta <system-reminder>in a file</system-reminder>"
    first, second = "<system-reminder>\nOne.\n</system-reminder>", "<system-reminder>Two.</system-reminder>"
    assert unwrap("claude", SHELL, body, False).reminders == ""
    output = unwrap("claude", SHELL, f"{body}\n\n{first}\n{second}\n", False)
    assert (output.body, output.reminders) == (body, f"{first}\n{second}")


def test_escaped_output_is_read_as_it_was_printed():
    call = describe("codex", "exec", {"input": 'text(await tools.exec_command({cmd: "make"}))'})
    envelope = json.dumps({"wall_time_seconds": 1, "exit_code": 2, "output": '\x1b[31mno "x"\x1b[0m\r\nend'})
    text = f"Script completed\nWall time 1 seconds\nOutput:\n{envelope}"
    assert readable("codex", call, text) == 'no "x"\nend'
    assert unwrap("codex", call, text, False).exit_code == 2


def test_only_what_the_host_would_have_sent_counts():
    assert sent_chars("dsh", "x" * 10**6) == 50_000
    assert sent_chars("dsh", "中" * 10**5) == 50_000 // 3
    assert sent_chars("dsh", "short") == 5
    assert sent_chars("codex", "x" * 10**6) == 10**6


parts = [part for _, text, _, _ in WRAPPED for part in text.split("BODY")]
texts = st.lists(st.sampled_from([*parts, "<system-reminder>", "</system-reminder>", "\n"]) | st.text(max_size=3))


@given(st.sampled_from([*profiles(), "new"]), texts.map("".join))
def test_the_parts_make_up_the_result(host, text):
    output = unwrap(host, SHELL, text, False)
    assert output.head + output.body + output.tail == text
    assert "\n".join(lines(host, SHELL, text)) == text
