import time
from contextlib import closing
from pathlib import Path

import pytest

from dopt.core.config.model import Config
from dopt.core.demo import player
from dopt.core.demo.harness import ScriptedStep
from dopt.core.engine.engine import Engine
from dopt.core.session.state import load_state
from dopt.core.store import sessions
from dopt.core.verbs.scope import Scope
from dopt.core.views import history, overview, unattached
from dopt.core.views.advice import advice
from dopt.core.views.results import ResultSearch
from dopt.core.views.summary import summarise
from tests.core.logs.writers import claude, moves, save


@pytest.fixture
def agent(store, workspace):
    with closing(Engine(store, Config())) as engine:
        yield player.start(engine, workspace, "s", "claude")


def test_the_parts_of_the_context_add_up_and_a_long_plot_keeps_its_ageings(agent, store, monkeypatch):
    list(player.session(agent, 3))
    monkeypatch.setattr(overview, "MAX_POINTS", 20)
    context = overview.context(store, "s")
    assert sum(context.fill.values()) == pytest.approx(load_state(store, "s").meter.next_tokens)
    assert all(tokens > 0 for tokens in context.fill.values())
    assert 10 < len(context.points) <= 20 and context.points[-1].step == agent.steps
    assert any(point.aged for point in context.points)


def test_advice_names_only_what_there_is_to_do(agent, store, workspace):
    def topics():
        return [each.topic for each in advice(Scope(store, Config(), str(workspace)), overview.context(store, "s"), 0)]

    agent.step(ScriptedStep("Hello."))
    assert topics() == []
    list(player.session(agent, 1))
    for line in ("level 0", "modes json off"):
        agent.engine.handle({"event": "command", "session": "s", "text": line})
    assert topics() == ["modes_off", "idle_tools", "tier"]


def test_a_search_is_literal_and_takes_in_later_results(agent, store):
    search = ResultSearch("100%_")
    for output, found in (("1000 of them", 0), ("\0done 100%_", 1), ("中文 100%_", 2)):
        agent.step(ScriptedStep("", "Bash", {"command": "make"}, output))
        assert len(search.results(store, "s", 10)) == found


def test_history_shows_no_day_in_part(store):
    rows = [(f"day:2030-01-0{day}:/{project}", "model", "m", "steps", 1) for day in (1, 2) for project in "ab"]
    store.many("INSERT INTO totals VALUES (?, ?, ?, ?, ?)", rows)
    found = history.history(store, "day", 3)
    assert [(group.name, group.bill.steps) for group in found.groups] == [("2030-01-02", 2)] and found.more
    assert [group.bill.steps for group in history.history(store, "project", 4).groups] == [2, 2]


def test_a_growing_log_is_replayed_again_and_one_that_ran_with_dopt_is_left_out(store, workspace, monkeypatch):
    monkeypatch.setattr(unattached, "REPLAY_GAP_S", 0)
    monkeypatch.setattr(unattached, "REPLAY_GAP_FACTOR", 0)
    folder, ours = Path.home() / ".claude/projects/p", moves(1)
    ours[0].output = "[dopt: lines 2-9 left out; recover r4]"
    path = save(folder / "a.jsonl", claude(moves(3), "a"))
    save(folder / "b.jsonl", claude(ours, "b"))
    save(folder / "c.jsonl", claude(moves(1), "c"))
    sessions.begin(store, "c", "claude", "", "", None)
    with closing(unattached.UnattachedSessions()) as logs:
        for log in logs.logs(store):
            logs.replay(log.path)
        assert [log.session for log in logs.logs(store)] == ["a"] and not logs.due(path)
        time.sleep(0.02)
        save(path, claude(moves(6), "a"))
        logs.replay(path)
        seen = summarise(Scope(logs.replays[path].store, Config(), str(workspace), "a"), outside=True)
    recorded = sum(0.3 * move.cached + 3.75 * move.fresh + 15 * 40 for move in moves(6)) / 1e6
    assert seen.paid_usd == pytest.approx(recorded)
