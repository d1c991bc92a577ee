import json
import subprocess
import sys
import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dopt.core.servers import bridge
from tests.harness import DOPT, Bridge, Harness, build_log, dopt

BAD_LINES = {
    b"": "not JSON",
    b"{torn": "not JSON",
    b"\xff\xfe\x00": "not JSON",
    b"[]": "must be a JSON object",
    b"[" * 100_000: "nested too deeply",
    b'{"session": "s"}': "`event` is missing",
    b'{"event": "step"}': "`session` is missing",
    b'{"event": "dance", "session": "s"}': "unknown event 'dance'",
    b'{"event": "user", "session": "s", "text": 5}': "`text` must be a string",
    b'{"event": "result", "session": "s", "text": ""}': "`call_id` is missing",
    b'{"event": "assistant", "session": "s", "calls": [1]}': "`calls.0` must be an object",
    b'{"event": "assistant", "session": "s", "prompt_tokens": NaN}': "`prompt_tokens` must be a number",
    b'{"event": "start", "session": "s", "level": "high"}': "is no tier",
    b'{"event": "original", "session": "s", "call_id": "x"}': "has no result",
}


def test_a_bad_line_gets_an_error_that_names_the_cause_and_the_bridge_goes_on():
    last = b'\xef\xbb\xbf{"event": "start", "session": "s", "unheard_of": 1}\r'
    done = subprocess.run([*DOPT, "bridge"], input=b"\n".join([*BAD_LINES, last]), capture_output=True, check=True)
    *errors, started = map(json.loads, done.stdout.splitlines())
    for reply, cause in zip(errors, BAD_LINES.values(), strict=True):
        assert cause in reply["error"]
    assert started["tools"][0]["name"] == "recover"
    assert done.stderr == b""


def test_a_line_over_the_limit_is_skipped_whole(engine, monkeypatch, tmp_path):
    monkeypatch.setattr(bridge, "MAX_EVENT_BYTES", 1000)
    (tmp_path / "in").write_bytes(b"x" * 5000 + b'\n{"event": "step", "session": "s"}\n')
    with (tmp_path / "in").open("rb") as source, (tmp_path / "out").open("wb") as sink:
        bridge.serve(engine, source, sink)
    first, second = map(json.loads, (tmp_path / "out").read_text().splitlines())
    assert "over the limit" in first["error"]
    assert "error" not in second


def test_nuls_lone_surrogates_and_huge_integers_do_no_harm(workspace):
    text, arguments = build_log() + "\0 \ud83d 中文", {"command": "make \udc80\0", "n": 10**25}
    with Bridge() as process:
        agent = Harness(process, workspace=str(workspace))
        agent.user("title \ud800\0")
        call_id = agent.use("Bash", text, **arguments)
        assert agent.ask("original", call_id=call_id) == {"text": text, "arguments": arguments}
    assert dopt("recover", "r1", text=False).stdout == text.encode(errors="surrogatepass")


def test_killed_right_after_a_reply_it_still_has_the_original_and_the_tier(workspace):
    with Bridge() as process:
        agent = Harness(process, workspace=str(workspace))
        agent.command("level 3")
        agent.use("Bash", build_log(), command="make")
    assert dopt("recover", agent.last["id"]).stdout == build_log()
    status = json.loads(dopt("status", "--session", "s", "--json").stdout)
    assert (status["level"], status["live"]) == (3, False)
    assert "is gone" in dopt("status").stdout


def test_a_call_with_a_seq_lets_other_events_by_and_can_be_cancelled(workspace):
    with Bridge() as process:
        Harness(process, level=1, workspace=str(workspace))
        call = {"event": "call", "session": "s", "seq": 1, "tool": "shell_run"}
        process.write(json.dumps(call | {"arguments": {"command": "touch begun; sleep 999"}}).encode())
        while not (workspace / "begun").exists():
            time.sleep(0.01)
        assert process.handle({"event": "step", "session": "s", "seq": 2})["seq"] == 2
        replies = [process.handle({"event": "cancel", "session": "s", "seq": 3}), process.read()]
    assert next(reply for reply in replies if reply["seq"] == 1)["is_error"]


@pytest.mark.parametrize("args", [["bridge"], ["status"], ["--help"]])
def test_quick_commands_load_no_heavy_library(args):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *DOPT[1:], *args], input="", capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "click" in loaded
    assert not loaded & {"textual", "rich", "genai_prices", "aiohttp", "mcp", "jsonschema"}


KINDS = "start user step assistant result call check command original aged compacted kept saved catalogue notice end"
FIELDS = "text call_id tool arguments calls usage can prices level kept tools topic deadline at model data parent spill"
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "s", "recover", "\ud800", "\0"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "name", "input"]), inner),
    max_leaves=4,
)


@settings(max_examples=400, suppress_health_check=list(HealthCheck))
@given(st.sampled_from(KINDS.split()), st.dictionaries(st.sampled_from(FIELDS.split()), VALUES, max_size=4))
def test_no_event_makes_the_engine_itself_fail(engine, kind, fields):
    usual = {"event": kind, "session": "s", "text": "", "call_id": "c", "tool": "recover", "topic": "t"}
    reply = json.loads(bridge.answer(engine, json.dumps(usual | fields).encode()))
    assert not reply.get("error", "").startswith(("dopt failed", "cannot use"))
