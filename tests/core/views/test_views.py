import re
import subprocess
import time
from contextlib import closing
from datetime import date, timedelta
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
from dopt.core.views.agents import agent_rows
from dopt.core.views.paths import relative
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
    for line in ("level 0", "modes defer off"):
        agent.engine.handle({"event": "command", "session": "s", "text": line})
    assert topics() == ["defer", "modes_off", "tier"]


def test_a_search_is_literal_and_takes_in_later_results(agent, store):
    search = ResultSearch("100%_")
    for output, found in (("1000 of them", 0), ("\0done 100%_", 1), ("中文 100%_", 2)):
        agent.step(ScriptedStep("", "Bash", {"command": "make"}, output))
        assert len(search.results(store, "s", 10)) == found


def test_history_has_the_logs_of_agents_without_dopt_unless_they_are_left_out(agent, store):
    agent.step(ScriptedStep("Hello."))
    log = save(Path.home() / ".claude/projects/p/a.jsonl", claude(moves(3), "a"))
    log.write_text(re.sub(r"\d{4}-\d\d-\d\dT", f"{date.today() - timedelta(3)}T", log.read_text()))
    own, both = (history.history(store, Config(), with_logs=logs).groups["day"] for logs in (False, True))
    assert [day.requests for day in own] == [1] and both[0] == own[0]
    assert both[1].usd > 0 and both[1].saved_usd is None and own[0].saved_usd is not None


def test_an_agent_waits_for_its_user_between_turns_and_its_pace_is_of_the_last_quarter_hour(agent, store):
    def row():
        return agent_rows(store, Config())[0]

    assert row().activity == "waiting"
    agent.lag_s = 2000
    agent.user("Go.")
    assert row().activity == "working"
    agent.step(ScriptedStep("", "Bash", {"command": "make"}, "ok"))
    assert (row().activity, row().usd_an_hour) == ("working", 0)
    earlier_usd, agent.lag_s = row().usd, 0
    agent.step(ScriptedStep("Done."))
    assert row().activity == "waiting" and row().usd_an_hour == pytest.approx(4 * (row().usd - earlier_usd))


def test_an_agent_in_a_worktree_has_its_repositorys_name_and_its_own_branch(store, tmp_path):
    def git(*args):
        subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@t", *args], cwd=tmp_path, check=True)

    git("init", "-q", "-b", "trunk", "shop")
    git("-C", "shop", "commit", "-q", "--allow-empty", "-m", "start")
    git("-C", "shop", "worktree", "add", "-q", "-b", "fix/税", "../second")
    git("-C", "shop", "worktree", "add", "-q", "--detach", "../third")
    for name in ("shop", "second", "third", "plain"):
        sessions.begin(store, name, "claude", "", str(tmp_path / name), None)
    found = [(row.project, row.branch) for row in agent_rows(store, Config())]
    assert found[:2] == [("shop", "trunk"), ("shop", "fix/税")] and found[3] == ("plain", "")
    assert re.fullmatch("[0-9a-f]{7}", found[2][1])


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("/w/app/src/a.py, /w/app/b.py from line 3", "src/a.py, b.py from line 3"),
        ("cd /w/app && ls '/w/app/' --out=/w/app/x", "cd . && ls './' --out=x"),
        ("…w/app/src/a.py", "src/a.py"),
        ("…x/app/src/a.py", "…x/app/src/a.py"),
        ("/w/app2/a.py /old/w/app/a.py /w/app.bak", "/w/app2/a.py /old/w/app/a.py /w/app.bak"),
    ],
)
def test_only_a_path_in_the_workspace_is_made_relative(text, shown):
    assert relative(text, "/w/app") == shown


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
