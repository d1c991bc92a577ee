"""The hosts on their own. If one is refused, suspect a rule or the scripted model's wire format first."""

import json

import pytest

from tests.hosts.plugins import resume
from tests.rig import PAIRS, Rig, call, play, step
from tests.rig.routes import CLAUDE
from tests.rig.signature import SignatureCheck

pytestmark = pytest.mark.host
FLAGS = {"claude": ["--allowedTools=Bash"], "codex": ["--dangerously-bypass-approvals-and-sandbox"]}


def echo(host, request, word):
    command = f"echo {word}"
    if host == "claude":
        return call("Bash", command=command)
    if host != "codex":
        return call("bash", command=command, description="Say it")
    if "exec_command" in request.tools:
        return call("exec_command", cmd=command)
    return {"name": "exec", "input": f"text((await tools.exec_command({{cmd: {json.dumps(command)}}})).output)"}


def resuming(rig, host):
    return {"claude": ["--continue"], "codex": ["resume", "--last"]}.get(host) or resume(rig, host)


@pytest.mark.parametrize(("host", "model"), PAIRS)
def test_a_host_alone_is_never_refused(tmp_path, host, model):
    def saying(*words, **more):
        return lambda request: step(*(echo(host, request, word) for word in words), **more)

    with Rig(tmp_path) as rig:
        first = [saying("one", thinking="FIRST."), saying("two", "three", thinking="SECOND.", text="So."), saying("4")]
        rig.script(play(*first, step(text="Done.", thinking="LAST.")), cache=True)
        rig.run(host, *FLAGS.get(host, []), model=model, dopt=False)
        steps = rig.model.steps
        assert [each.body["model"] for each in steps] == [model] * 4
        assert "three" in steps[-1].results["call_p0s1n1"]
        assert "FIRST." in steps[-1].text and "SECOND." in steps[-1].text
        if "claude" in model or "gpt" in model:
            assert len(SignatureCheck.of(steps[-1].prompt).valid) == 2
        assert steps[-1].reply.cache_read > 0.9 * steps[-2].reply.input_tokens
        assert rig.model.refusals == rig.model.warnings == []

        rig.script(play())
        rig.run(host, *FLAGS.get(host, []), *resuming(rig, host), model=model, dopt=False, prompt="Go on.")
        assert "call_p0s1n1" in rig.model.steps[0].results
        assert rig.model.refusals == rig.model.warnings == []


def test_claude_code_alone_is_refused_once_after_its_own_summary_and_recovers(tmp_path):
    """It keeps the last steps behind the summary with their thinking, and drops that only when refused."""
    steps = [step(call("Bash", command=f"echo {n}"), thinking=f"THOUGHT-{n}.") for n in range(5)]
    steps[3]["input_tokens"] = 990_000
    with Rig(tmp_path) as rig:
        rig.script(play(*steps), expect_refusals=True)
        rig.run("claude", *FLAGS["claude"], model=CLAUDE, dopt=False)
        (refusal,) = rig.model.refusals
        assert refusal.rule == "A9" and "THE-SUMMARY" in refusal.request.said
        assert "THOUGHT-3." in refusal.request.text and "THOUGHT-3." not in rig.model.steps[4].text
        assert "call_p0s4n0" in rig.model.steps[-1].results
