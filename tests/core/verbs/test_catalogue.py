import json

import pytest

from tests.harness import Harness

TOOLS = ["Bash", "Write", "Agent", "Skill", "ToolSearch", "Workflow", "Screenshot", "mcp__mail__send"]


def started(engine, session="s", **start):
    agent = Harness(engine, session, **start)
    agent.ask("catalogue", tools=[{"name": name, "chars": 4000} for name in TOOLS])
    agent.idle(2)
    return agent


def hidden(agent):
    agent.idle(1)
    assert json.loads(agent.command("status --json")["text"])["hidden_tools"] == agent.hidden
    return agent.hidden


def test_hiding_the_unused_asks_first_and_spares_core_tools_and_any_that_was_called(engine):
    agent = started(engine)
    agent.answer(calls=[{"id": "picture", "name": "Screenshot", "arguments": {}}])  # its result has no text
    asked = agent.command("catalogue hide unused")
    assert asked["is_error"] and "Workflow, mcp__mail__send." in asked["text"] and hidden(agent) == []
    agent.command("catalogue hide unused --yes")
    assert hidden(agent) == ["Workflow", "mcp__mail__send"]
    assert "hidden: Workflow, mcp__mail__send (`dopt catalogue show all`" in agent.command("status")["text"]
    never = [line.split()[0] for line in agent.command("catalogue")["text"].split("\n") if " never " in line]
    assert never == ["Workflow", "mcp__mail__send"]


@pytest.mark.parametrize(("host", "tool"), [("claude", "ToolSearch"), ("a harness of one's own", "Write")])
def test_a_core_tool_is_hidden_only_when_confirmed(engine, host, tool):
    agent = started(engine, host=host)
    assert "--yes" in agent.command(f"catalogue hide Workflow {tool}")["text"] and hidden(agent) == []
    agent.command(f"catalogue hide {tool} --yes")
    assert hidden(agent) == [tool]


def test_one_command_shows_every_tool_of_every_host_again(make_engine):
    engine = make_engine(hidden_tools=("Screenshot",))
    agents = [started(engine, host, host=host) for host in ("claude", "dsh")]
    for agent in agents:
        agent.command("catalogue hide Workflow")
        assert hidden(agent) == ["Screenshot", "Workflow"]
    assert agents[0].command("catalogue show all")["text"] == "no longer hidden: Screenshot, Workflow"
    assert [hidden(agent) for agent in agents] == [[], []]
