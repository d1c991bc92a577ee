"""Every tool, as a harness reaches it."""

import json
import subprocess
import sys


def bridge(workspace, *calls):
    events = [{"event": "start", "host": "dsh", "model": "m", "workspace": str(workspace)}]
    events += [{"event": "command", "text": "level 1"}, {"event": "step"}]
    events += [
        call if "event" in call else {"event": "call", "tool": call.pop("tool"), "arguments": call} for call in calls
    ]
    lines = "".join(json.dumps(event | {"session": "s"}) + "\n" for event in events)
    argv = [sys.executable, "-c", "from dopt.core.cli.main import main; main()", "bridge"]
    done = subprocess.run(argv, input=lines, capture_output=True, text=True, check=True, timeout=120)
    return [json.loads(line).get("text") for line in done.stdout.splitlines()[3:]]


def test_one_run_uses_every_tool_and_the_next_finds_what_it_left(workspace):
    greet = {"name": "greet", "description": "d", "parameters": {"who": "string"}, "command": 'echo "$x {{who}}"'}
    said = bridge(
        workspace,
        {"tool": "shell_run", "command": "x=hello"},
        {"tool": "custom_tool", "action": "save", **greet},
        {"tool": "custom_tool", "action": "run", "name": "greet", "arguments": {"who": "世界"}},
        {"event": "result", "call_id": "1", "tool": "bash", "arguments": {"command": "make"}, "text": "2 tests failed"},
        {"tool": "claim", "action": "add", "text": "flaky", "channel": "observed", "evidence": "2 tests failed"},
        {"tool": "claim", "action": "settle", "id": "c1", "holds": False, "result": "fails always"},
        {"tool": "analyst_brief", "question": "Why?"},
        {"tool": "shell_reset"},
    )
    assert said[2].strip() == "hello 世界" and "grounded in r" in said[4]
    assert "read-only" in said[6] and said[7].startswith("Shell reset")
    said = bridge(workspace, {"tool": "claim", "action": "audit"}, {"tool": "greet", "who": "you"})
    assert "c1 falsified: flaky" in said[0] and said[1].rstrip() == " you"
