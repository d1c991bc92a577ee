"""One scenario for all the real hosts: shorten, recover, change tier, use the tools, age, resume, recall, usage."""

import json

import pytest

from tests.hosts import plugins
from tests.hosts.claude import ERROR, answers, build_script, module
from tests.hosts.plugins import GREET, id_in, session_stats
from tests.rig import call, play, step
from tests.rig.routes import GPT

pytestmark = pytest.mark.host
FACT = "The staging database listens on port 6543 behind pgbouncer."
QUESTION = "Which port does the staging database use with pgbouncer?"


class Plugin:
    flags = ()

    def __init__(self, name):
        self.name = name

    def shell(self, command):
        return call("bash", command=command, description="Run it")

    def shell_for(self, model):
        return self.shell

    def ours(self, tool, /, **args):
        return call(tool, **args)

    def resume(self, rig):
        return plugins.resume(rig, self.name)


class Claude(Plugin):
    flags = ("--permission-mode", "default", "--allowedTools=Bash,Read,mcp__dopt__custom_tool")

    def shell(self, command):
        return call("Bash", command=command)

    def ours(self, tool, /, **args):
        return call(f"mcp__dopt__{tool}", **args)

    def resume(self, rig):
        return ["--continue"]


class Codex(Plugin):
    flags = ("--dangerously-bypass-approvals-and-sandbox",)

    def shell(self, command):
        return {"name": "exec", "input": f"text((await tools.exec_command({{cmd: {json.dumps(command)}}})).output)"}

    def shell_for(self, model):
        """Only its maker's newest models run in code mode."""
        return self.shell if model == GPT else lambda command: call("exec_command", cmd=command)

    def ours(self, tool, /, **args):
        return {"name": tool, "namespace": "mcp__dopt", "args": args}

    def resume(self, rig):
        return ["resume", "--last"]


class Pi(Plugin):
    def shell(self, command):
        return call("bash", command=command)

    def resume(self, rig):
        return ["--continue"]


HOSTS = {host.name: host for host in [Plugin("dsh"), Claude("claude"), Codex("codex"), Plugin("opencode"), Pi("pi")]}


@pytest.mark.parametrize("host", HOSTS.values(), ids=HOSTS)
def test_the_whole_job(rig, host):
    build, log = build_script(rig)
    ours, shell = host.ours, host.shell
    source = module(rig, 1)
    first_turn = play(
        step(shell(build)),
        lambda request: step(ours("recover", id=id_in(request.results["call_p1s0n0"]), lines="200-202")),
        step(shell(f"cat {source}"), before=lambda _: rig.dopt("level", 3)),
        step(ours("shell_run", command="cd src")),
        step(ours("custom_tool", action="save", **GREET)),
        step(ours("shell_run", command="pwd")),
        step(ours("custom_tool", action="run", name="greet", arguments={"who": "you"})),
        step(
            ours("claim", action="add", text="The build fails", channel="observed", load_bearing=True, evidence=ERROR)
        ),
        step(ours("analyst_brief", question="Why is the port undeclared?")),
        step(ours("shell_reset"), before=lambda _: rig.dopt("age")),
        step(shell("echo aged")),
    )
    second_turn = play(lambda request: step(ours("recover", id=id_in(request.results["call_p1s2n0"]))), match="GO ON")
    rig.script(second_turn, first_turn, cache=True)
    done = rig.run(host.name, *host.flags, prompt=FACT, level=1)
    requests, got = list(rig.model.steps), answers(rig, 1)
    assert "never attached" not in done.stderr

    assert ERROR in got[0] and len(got[0]) < len("\n".join(log)) / 2
    recovered = "\n".join(got[1].split("\n")[-3:])
    assert recovered in "\n".join(log[190:202]) and recovered not in got[0]  # a host's own heading has lines too
    assert ["dopt protocol 3" in "".join(each.history) for each in requests[2:4]] == [False, True]
    assert requests[3].extends(requests[2])
    assert f"{rig.workspace}/src" in got[5]
    assert "hello you" in got[6]
    assert "c1" in got[7]
    assert "Why is the port undeclared?" in got[8]
    assert "Shell reset" in got[9]
    digest = requests[-1].results["call_p1s2n0"]
    assert "[dopt:" in digest and len(digest) < len(got[2]) / 2

    rig.run(host.name, *host.flags, *host.resume(rig), prompt="GO ON")
    resumed = rig.model.steps[len(requests)]
    assert resumed.results["call_p1s2n0"] == digest
    assert "".join(resumed.history).count("dopt protocol 3") == 1
    assert (rig.workspace / "src/module_1.py").read_text().strip() in answers(rig)[0]

    stats, replies = session_stats(rig), [each.reply for each in rig.model.steps]
    assert (stats["ageings"], stats["recoveries"]) == (1, 2)
    bill = stats["bill"]
    assert (bill["steps"], bill["cache_read_tokens"]) == (len(replies), sum(each.cache_read for each in replies))
    prompt_tokens = bill["uncached_tokens"] + bill["cache_read_tokens"] + bill["cache_write_tokens"]
    assert prompt_tokens == sum(each.input_tokens for each in replies)

    rig.script(play())
    rig.run(host.name, *host.flags, prompt=QUESTION)
    assert "6543" in "".join(rig.model.steps[0].history)
