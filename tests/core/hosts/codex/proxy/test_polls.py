import json

import pytest

from dopt.core.hosts.codex.proxy.polls import PollCall, as_poll, last_empty_wait_ms, with_wait

RUNNING = "Chunk ID: 9e\nWall time: 5.0 seconds\nProcess running with session ID 7\nOriginal token count: 0\nOutput:\n"
COMPLETED = "Script completed\nWall time 5.0 seconds\nOutput:\n"


def function(name, **arguments):
    return {"type": "function_call", "name": name, "call_id": "c", "arguments": json.dumps(arguments)}


def script(source):
    return {"type": "custom_tool_call", "name": "exec", "call_id": "c", "input": source}


def answered(call, output, call_id="c"):
    return [call | {"call_id": call_id}, {"type": "function_call_output", "call_id": call_id, "output": output}]


POLLS = [
    (function("write_stdin", session_id=7), PollCall("process 7", 5000)),
    (function("write_stdin", session_id=7, chars="", yield_time_ms=30000), PollCall("process 7", 30000)),
    (function("wait", cell_id="3", max_tokens=900), PollCall("cell 3", 10000)),
    (
        script("text(await tools.write_stdin({session_id: 7, chars: '', yield_time_ms: 1000}))"),
        PollCall("process 7", 5000),
    ),
    (
        script(
            '// @exec: {"max_output_tokens": 900}\nconst r = await tools.write_stdin({\n"session_id": 7,\n}); text(r)'
        ),
        PollCall("process 7", 5000),
    ),
]


@pytest.mark.parametrize(("call", "poll"), POLLS)
def test_a_poll_gets_another_wait_and_keeps_the_rest(call, poll):
    longer = with_wait(call, 60000)
    assert as_poll(call) == poll and as_poll(longer) == PollCall(poll.target, 60000)
    assert ("900" in str(longer)) == ("900" in str(call))
    assert call["name"] != "exec" or '"yield_time_ms":65000' in longer["input"].splitlines()[0]


@pytest.mark.parametrize(
    "call",
    [
        function("write_stdin", session_id=7, chars="y\n"),
        function("write_stdin", session_id=7, yield_time_ms="soon"),
        function("wait", cell_id="3", terminate=True),
        function("wait", cell_id="3") | {"namespace": "mcp__other"},
        function("exec_command", cmd="sleep 9"),
        script('await tools.write_stdin({session_id: 7, chars: "\\u0003"})'),
        script("await tools.write_stdin({session_id: load('id')})"),
        script("for (let n = 0; n < 9; n++) await tools.write_stdin({session_id: 7})"),
        script("await tools.write_stdin({session_id: 7}); await tools.exec_command({cmd: 'ls'})"),
        script("// @exec: soon\nawait tools.write_stdin({session_id: 7})"),
    ],
)
def test_a_call_that_does_more_than_wait_is_no_poll(call):
    assert as_poll(call) is None


@pytest.mark.parametrize(
    ("output", "waited"),
    [
        (RUNNING, 8000),
        (COMPLETED + '\n{"wall_time_seconds":5.0,"session_id":7,"output":""}', 8000),
        (RUNNING + "Listening on :8080\n", 0),
        (COMPLETED + '\n{"session_id":7,"output":"ready"}', 0),
        ("write_stdin failed: unknown process", 0),
    ],
)
def test_only_a_poll_that_brought_nothing_counts(output, waited):
    items = answered(function("write_stdin", session_id=7, yield_time_ms=8000), output)
    assert last_empty_wait_ms(items, "process 7") == waited


def test_other_work_or_a_word_from_the_user_starts_the_waits_anew():
    items = answered(function("write_stdin", session_id=7), RUNNING)
    assert last_empty_wait_ms(items + answered(function("wait", cell_id="3"), RUNNING, "d"), "process 7") == 5000
    assert last_empty_wait_ms(items + answered(function("exec_command", cmd="ls"), RUNNING, "d"), "process 7") == 0
    assert last_empty_wait_ms([*items, {"role": "user", "content": "And now?"}], "process 7") == 0
    assert last_empty_wait_ms(items, "process 8") == 0
