"""Tools on demand, keep-alives and polls, as any harness gets them on the bridge."""

import pytest

from dopt.core.engine.polls import LONGEST_WAIT_S
from tests.harness import Harness

CALL = [{"id": "c", "name": "Bash", "arguments": {"command": "make"}}]


def mcp(*names, chars=3000):
    return [{"name": name, "chars": chars, "mcp": True} for name in names]


def test_rare_tools_wait_but_not_those_that_a_model_must_think_of(engine):
    tools = [{"name": "Workflow"}, {"name": "Bash"}, *mcp("mcp__db__query", "mcp__notes__save_memory", "mcp__x__ask")]
    assert Harness(engine).ask("defer", tools=tools)["defer"] == ["Workflow", "mcp__db__query"]


def test_a_few_small_mcp_tools_and_those_already_sent_stay_up_front(engine):
    agent = Harness(engine)
    assert agent.ask("defer", tools=mcp("mcp__a__one", chars=500))["defer"] == []
    assert agent.ask("defer", tools=mcp("mcp__b__one", "mcp__b__two"), already_sent=True)["defer"] == []


def test_the_choice_holds_through_a_resume_and_a_switch_of_the_mode(make_engine):
    agent, tools = Harness(make_engine()), mcp("mcp__db__query", "mcp__db__drop")
    agent.ask("defer", tools=tools, loaded=["mcp__db__query"])
    agent.command("modes defer off")
    agent.resume(make_engine())
    reply = agent.ask("defer", tools=tools)
    assert (reply["defer"], reply["loaded"]) == (["mcp__db__query", "mcp__db__drop"], ["mcp__db__query"])
    assert Harness(agent.engine, "next").ask("defer", tools=tools)["defer"] == []


def test_a_tool_that_this_project_often_calls_stays_up_front(engine, tmp_path):
    def waiting(session, project):
        agent = Harness(engine, session, workspace=str(tmp_path / project))
        deferred = agent.ask("defer", tools=[{"name": "Workflow"}])["defer"]
        agent.use("Workflow", "done")
        agent.ask("end")
        return deferred

    assert [waiting(f"s{n}", "here") for n in range(4)] == [["Workflow"]] * 3 + [[]]
    assert waiting("other", "elsewhere") == ["Workflow"]


def waits(agent, calls=CALL):
    agent.step()
    return agent.ask("assistant", calls=calls, usage={"cache_write": 50_000}, at=agent.now).get("warm_after_s")


def test_keep_alives_end_before_they_cost_half_a_cold_cache(engine):
    agent, sent = Harness(engine, can={"warm": True}, prices={"cache_read": 0.1, "cache_write": 1.25}), 1
    assert waits(agent) == 270
    while agent.ask("warmed", usage={"cache_read": 50_000, "output": 1}):
        sent += 1
    assert 0.1 * sent <= (1.25 - 0.1) / 2 < 0.1 * (sent + 1)
    assert agent.figures()["keep_alives"] == sent and waits(agent) == 270


def test_a_keep_alive_that_misses_is_the_last(engine):
    agent = Harness(engine, can={"warm": True})
    waits(agent)
    assert agent.ask("warmed", usage={"cache_write": 50_000}) == {} and waits(agent) is None


@pytest.mark.parametrize("wanted", [False, True])
def test_an_idle_prompt_is_kept_warm_only_if_the_user_asks(make_engine, wanted):
    assert bool(waits(Harness(make_engine(warm_when_idle=wanted), can={"warm": True}), calls=[])) is wanted


def test_a_poll_waits_twice_as_long_up_to_a_limit_and_never_less_than_asked(engine):
    agent = Harness(engine, host="codex")
    assert agent.ask("poll", asked_s=5, last_empty_s=10) == {"wait_s": 20}
    assert agent.ask("poll", asked_s=5, last_empty_s=200) == {"wait_s": LONGEST_WAIT_S}
    assert agent.ask("poll", asked_s=300, last_empty_s=200) == {}
    agent.command("modes polls off")
    agent.step()
    assert agent.ask("poll", asked_s=5, last_empty_s=10) == {}
