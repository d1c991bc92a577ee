import json

import pytest

from dopt.core.protocol.tiers import SUPERSEDED, TIERS, protocol
from dopt.core.store import settings
from tests.harness import Harness, build_log

FIVE = ["shell_run", "shell_reset", "claim", "custom_tool", "analyst_brief"]


def test_tiers_add_up_to_nineteen_rules():
    assert [len(tier.rules) for tier in TIERS] == [0, 3, 6, 8, 2]
    for level in range(1, 5):
        assert protocol(level).split("\n")[1:] == [rule for tier in TIERS[: level + 1] for rule in tier.rules.values()]


@pytest.mark.parametrize(("level", "most"), [(1, 581), (2, 646), (3, 779), (4, 799)])
def test_the_cost_shown_is_that_of_the_text_sent(engine, level, most):
    reply = engine.handle({"event": "start", "session": "s", "level": level})
    five = json.dumps(reply["tools"][1:], separators=(",", ":"), ensure_ascii=False)
    shown = json.loads(engine.handle({"event": "command", "session": "s", "text": "levels --json"})["text"])
    assert shown["levels"][level]["chars"] == len(reply["inject"]) + len(five)
    assert shown["levels"][level]["chars"] / 4 <= shown["levels"][level]["tokens"] <= most


def test_off_is_off(engine, workspace):
    engine.handle({"event": "command", "session": "other", "text": "modes all off"})
    agent = Harness(engine, workspace=str(workspace))
    agent.user("build it")
    log = agent.use("Bash", "\x1b[31m" + build_log(), command="make")
    for seed in range(30):
        agent.read(seed)
    assert (agent.tools, agent.hidden, agent.notes(), agent.rewrites) == ([], [], [], [])
    assert agent.shown(log) == "\x1b[31m" + build_log()
    assert list(workspace.iterdir()) == []


def test_a_tier_change_on_turn_three_is_appended(engine):
    agent = Harness(engine)
    for turn in range(3):
        agent.user(f"turn {turn}")
        agent.idle(1)
    assert agent.tools == ["recover"]
    agent.command("level standard")
    agent.idle(2)
    assert agent.notes() == [protocol(2)]
    assert agent.tools == ["recover", *FIVE]
    assert agent.requests[3][: len(agent.requests[2])] == agent.requests[2]


def test_going_back_to_zero_withdraws_the_rules_and_tools(engine):
    agent = Harness(engine, level=3)
    agent.command("level 0")
    agent.idle(2)
    assert "no longer apply" in agent.notes()[-1]
    assert (len(agent.notes()), agent.tools) == (2, ["recover"])
    assert agent.ask("call", tool="shell_run", arguments={"command": "true"})["is_error"]


def test_rearm_asked_twice_is_sent_once(engine):
    agent = Harness(engine, level=1)
    agent.command("rearm")
    agent.command("rearm")
    agent.idle(3)
    assert agent.notes() == [protocol(1), protocol(1, again=True)]


def test_rearm_fires_at_the_threshold_until_it_is_off(engine):
    agent = Harness(engine, level=1)
    agent.command("rearm 6")
    agent.idle(3)  # two messages a step
    assert len(agent.notes()) == 1
    agent.idle(1)
    assert len(agent.notes()) == 2
    agent.command("rearm off")
    agent.idle(10)
    assert len(agent.notes()) == 2


def test_the_protocol_follows_a_hosts_summary(engine):
    agent = Harness(engine, level=2)
    agent.idle(1)
    agent.ask("compacted")
    assert agent.step()["inject"] == protocol(2)


def test_superseded_copies_shrink_at_the_next_ageing(engine):
    agent = Harness(engine, level=1, can={"rewrite_notes": True})
    agent.command("level 2")
    agent.idle(1)
    agent.command("age")
    assert agent.step()["rewrite"]["notes"] == [{"old": protocol(1), "new": SUPERSEDED}]


def test_a_resume_keeps_the_tier_and_does_not_repeat_the_protocol(make_engine):
    agent = Harness(make_engine())
    agent.command("level 3")
    agent.command("rearm 50")
    agent.idle(1)
    agent.resume(make_engine())
    agent.idle(1)
    status = json.loads(agent.command("status --json")["text"])
    assert (status["level"], status["rearm"], len(agent.notes())) == (3, 50, 1)


def test_a_stored_zero_differs_from_none_and_an_unreadable_record_from_both(make_engine, store):
    agent = Harness(make_engine(level=2))
    assert "level" not in settings.read(store, settings.of_session("s"))
    agent.command("level 0")
    assert "tier 0" in agent.command("level")["text"]
    for unreadable in ("{torn", '"three"'):
        store.query("UPDATE settings SET value = ? WHERE name = 'level'", unreadable)
        assert "tier 2" in agent.command("level")["text"]


def test_a_subagent_follows_its_parents_tier(engine):
    parent = Harness(engine, "parent", level=1)
    child = Harness(engine, "child", parent="parent")
    parent.command("level 4")
    child.idle(1)
    assert child.notes() == [protocol(1), protocol(4, again=True)]


def test_a_step_that_comes_too_late_sends_nothing_and_loses_nothing(engine):
    agent = Harness(engine)
    agent.command("level 1")
    assert agent.step(deadline=1) == {}
    assert agent.step()["inject"] == protocol(1)


def test_hidden_tools_are_named_counted_and_shown_again(engine):
    agent = Harness(engine)
    agent.ask("catalogue", tools=[{"name": "Workflow", "chars": 4000}, {"name": "Bash", "chars": 800}])
    agent.idle(1)
    assert "never-called ones still cost 1.0k" in agent.command("catalogue")["text"]
    assert "no such tool: Wrkflow" in agent.command("catalogue hide Workflow Wrkflow")["text"]
    agent.idle(1)
    assert (agent.hidden, agent.figures()["catalogue_tokens"]) == (["Workflow"], 1000)
    agent.command("modes catalogue off")
    agent.idle(1)
    assert agent.hidden == []


def test_hiding_waits_for_a_rewrite_where_it_would_disturb_history(engine):
    agent = Harness(engine, can={"hide_at_once": False})
    agent.ask("catalogue", tools=[{"name": "Workflow", "chars": 4000}])
    agent.read(1)
    agent.command("catalogue hide Workflow")
    agent.idle(4)
    assert agent.hidden == []
    assert json.loads(agent.command("catalogue --json")["text"])["tools"][0]["pending"]
    agent.command("age")
    agent.step()
    assert agent.hidden == ["Workflow"]


def test_a_note_is_recalled_in_the_next_session_of_that_workspace_only(engine, workspace, tmp_path):
    first = Harness(engine, "first", workspace=str(workspace))
    first.user("The invoice exporter must round with banker_rounding, never half up.")
    first.ask("end")
    question = "Why does the invoice exporter use banker_rounding?"
    assert "never half up" in Harness(engine, "next", workspace=str(workspace)).user(question)["inject"]
    (tmp_path / "elsewhere").mkdir()
    assert Harness(engine, "other", workspace=str(tmp_path / "elsewhere")).user(question) == {}
