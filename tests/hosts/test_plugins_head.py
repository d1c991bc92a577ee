"""What waits until it is needed in DeepSeek Harness and OpenCode, and where OpenCode's cache marks go."""

import pytest

from tests.hosts.claude import answers, breaks, module
from tests.hosts.plugins import BOTH, bash, fork, opencode_config, person, resume
from tests.rig import PAIRS, call, play, step
from tests.rig.full_setup import SERVERS, fill_workspace, server_command
from tests.rig.rig import wait_until
from tests.rig.routes import CLAUDE, CLAUDE_BY_OPENROUTER, KIMI

pytestmark = pytest.mark.host


def mcp_tool(host, name):
    return f"mcp__wiki__{name}" if host == "dsh" else f"wiki_{name}"


def full_setup(rig, host):
    """Gives the host's arguments. Its rules deny the tool `update_file` of the server `wiki`."""
    commands = {server: server_command(server) for server in SERVERS}
    denied = mcp_tool(host, "update_file")
    if host == "opencode":
        fill_workspace(rig.workspace, "AGENTS.md", ".opencode", "mode: subagent")
        servers = {server: {"type": "local", "command": command} for server, command in commands.items()}
        opencode_config(rig, mcp=servers, permission={denied: "ask"})  # which nobody is there to allow
        return []
    fill_workspace(rig.workspace, "AGENTS.md", ".agents")
    rows = [
        {
            "id": server,
            "name": "@deepseek-ai/dsh-mcp-client",
            "config": {"serverName": server, "transport": "stdio", "command": program, "args": args},
        }
        for server, (program, *args) in commands.items()
    ]
    return person(rig, host, {"insert": rows}, denies=denied)


@pytest.mark.parametrize(("host", "most"), [("dsh", 0.5), ("opencode", 0.6)])
def test_the_first_request_is_lighter_and_names_what_waits(rig, host, most):
    args = full_setup(rig, host)
    rig.script(play(), cache=True)
    for dopt in (False, True):
        rig.run(host, *args, dopt=dopt)
    alone, attached = rig.model.steps
    ratio = attached.reply.input_tokens / alone.reply.input_tokens
    print(f"first request with dopt, against without: {ratio:.3f}")
    assert ratio <= most
    waiting = set(alone.tools) - set(attached.tools)
    assert len(waiting) >= 60 and all(f" {name}" in attached.text for name in waiting)
    assert {"bash", "edit", "write", "skill"} <= set(attached.tools) and "LAST-RULE-OF-wiki" in attached.text


@pytest.mark.parametrize(("host", "model"), [pair for pair in PAIRS if pair[0] in BOTH and pair[1] != KIMI])
def test_what_is_loaded_runs_under_the_hosts_rules_and_keeps_the_prefix_through_a_resume(rig, host, model):
    args, get, update = full_setup(rig, host), mcp_tool(host, "get_file"), mcp_tool(host, "update_file")

    def use(name):
        return call("use_tool", name=name, input={"id": "第 7"})

    load = step(call("load_tools", names=[get, update, "no_such"]), thinking="THOUGHT.")
    both = step(use(get), call("bash", command="echo beside", description="Run it"), thinking="THOUGHT.")
    rig.script(play(step(use(update)), match="AGAIN"), play(load, both))
    rig.run(host, *args, model=model)
    again = rig.run(host, *args, *resume(rig, host), prompt="AGAIN", model=model, check=False)
    steps, got = rig.model.steps, answers(rig, 1)
    assert breaks(steps) == [] and get not in steps[-1].tools
    assert f'"{get}"' in got[0] and '"properties"' in got[0] and "no_such is not" in got[0]
    assert (got[1], got[1, 1]) == ("wiki ran get_file", "beside\n")
    assert "use_tool" in "".join(steps[-1].history) and "第 7" in steps[-1].text
    assert "wiki ran update_file" not in steps[-1].text
    assert "Denied by a rule" in answers(rig)[0] if host == "dsh" else "auto-rejecting" in again.stderr


def test_a_fork_keeps_its_sources_tools(rig):
    full_setup(rig, "opencode")
    opencode_config(rig, tools=dict.fromkeys(["question", "plan_enter", "plan_exit"], False))  # else a fork gains them
    rig.script(play(match="FORK"), play(bash("true", thinking="THOUGHT.")))
    rig.run("opencode", model=CLAUDE)
    fork(rig, "opencode", "FORK")
    wait_until(lambda: len(rig.model.steps) == 3)
    assert breaks(rig.model.steps) == [] and "use_tool" in rig.model.steps[-1].tools


@pytest.mark.parametrize("model", [CLAUDE, CLAUDE_BY_OPENROUTER])
def test_opencodes_later_batches_read_the_old_generation_from_the_cache(rig, model):
    rig.config(f'depth = "extreme"\n[prices."{model}"]\ninput = 3\noutput = 15\ncache_read = 0.6\n')  # so it ages soon
    reads = (step(call("read", filePath=module(rig, n)), text=f"PROSE-{n}. " * 40) for n in range(30))
    rig.script(play(*reads), cache=True)
    rig.run("opencode", model=model)
    steps = rig.model.steps
    batches = breaks(steps)
    read = [steps[at].reply.cache_read for at in batches]
    assert len(read) > 1 and min(read) >= steps[0].reply.input_tokens and max(read[1:]) > read[0] + 1000, (
        batches,
        read,
    )
    others = [at for at in range(1, len(steps)) if at not in batches]
    assert all(steps[at].reply.cache_read == steps[at - 1].reply.input_tokens for at in others)
