import json
import random

import pytest

from dopt.core.signals.trial import compare, trial_result
from dopt.core.store import retention, trial_units
from dopt.core.store.trial_units import TrialUnit
from tests.core.signals.simulated_users import World, outcome
from tests.harness import Harness, build_log


@pytest.mark.parametrize("world", [World(), World(tail="pareto", share=0.2), World(typical=True)], ids=str)
def test_a_user_who_looks_every_day_is_seldom_told_of_an_effect_that_is_not_there(world):
    assert outcome(world, users=40, days=25, sessions_a_day=10).ever_claimed <= 0.1


@pytest.mark.parametrize("world", [World(0.8, is_even=False), World(0.35, typical=True)], ids=str)
def test_the_interval_holds_the_true_effect_and_finds_a_large_one(world):
    found = outcome(world, users=40, days=20, sessions_a_day=25)
    assert found.always_covered >= 0.9
    assert found.ever_claimed >= 0.5


def units(held_out, count, usd, model="m"):
    draw = random.Random(usd)
    return [TrialUnit(held_out, "h", model, 2, 10, usd * draw.uniform(0.9, 1.1)) for _ in range(count)]


def test_one_huge_session_decides_nothing():
    alike = units(True, 100, 1) + units(False, 100, 1)
    assert compare(alike, "usd_per_turn", 0.5).verdict == "same"
    assert compare(alike + units(True, 1, 500), "usd_per_turn", 0.5).verdict == "too_early"


def test_a_dearer_model_in_one_group_is_not_taken_for_an_effect():
    uneven = units(True, 90, 1) + units(False, 110, 1) + units(True, 30, 5, "big") + units(False, 10, 5, "big")
    assert abs(compare(uneven, "usd_per_turn", 0.5).saving_percent) < 3


def test_a_saving_is_positive_and_a_loss_negative():
    saved = compare(units(True, 80, 2) + units(False, 80, 1.5), "usd_per_turn", 0.5)
    lost = compare(units(True, 80, 2) + units(False, 80, 3), "usd_per_turn", 0.5)
    assert (saved.verdict, lost.verdict) == ("lower", "higher")
    assert 0 < saved.low_percent < 25 < saved.high_percent
    assert lost.low_percent < -50 < lost.high_percent < 0


@pytest.fixture
def drawn(engine, monkeypatch):
    """Starts a session in a trial, with the draw's outcome given."""
    Harness(engine, "before").command("trial on")

    def start(name, *, held_out, **more):
        monkeypatch.setattr("dopt.core.session.trial.random.random", lambda: 0 if held_out else 0.99)
        return Harness(engine, name, **more)

    return start


def is_shortened(agent):
    log = build_log(len(agent.requests))
    return agent.shown(agent.use("Bash", log, command="make")) != log


def test_a_held_out_session_is_untouched_and_metered_and_says_so(drawn, store, workspace):
    held, other = drawn("held", held_out=True, workspace=str(workspace)), drawn("other", held_out=False)
    for agent in (held, other):
        agent.user("Build it.")
    assert (is_shortened(held), is_shortened(other)) == (False, True)
    assert (held.tools, other.tools) == ([], ["recover"])
    assert "holds this session out" in held.command("status")["text"]
    assert "held out" in held.command("statusline")["text"]
    assert [
        mode["name"] for mode in json.loads(held.command("modes --json")["text"])["modes"] if not mode["cannot"]
    ] == ["memo"]
    rows = trial_units.used(store)
    assert [(row.held_out, row.turns, row.steps) for row in rows] == [(True, 1, 1), (False, 1, 1)]
    assert rows[0].usd == pytest.approx(held.figures()["bill"]["usd"])
    assert "too early" in held.command("trial")["text"]


@pytest.mark.parametrize("held_out", [True, False])
def test_subagents_forks_and_resumes_follow_their_session(drawn, make_engine, store, held_out):
    first = drawn("first", held_out=held_out)
    first.idle(1)
    child = drawn("child", held_out=not held_out, parent="first")
    child.user("A task, and no turn of the user's.")
    fork = drawn("fork", held_out=not held_out, forked_from="first")
    first.resume(make_engine())
    assert [is_shortened(each) for each in (first, child, fork)] == [not held_out] * 3
    assert [(row.held_out, row.turns, row.steps) for row in trial_units.used(store)] == [(held_out, 0, 4)]


def test_a_session_from_before_the_trial_stays_out_of_it(engine, store):
    agent = Harness(engine)
    agent.idle(1)
    agent.command("trial on")
    agent.resume(engine)
    assert is_shortened(agent)
    assert trial_units.used(store) == []


def test_off_frees_a_session_for_good_and_the_figures_outlast_it(drawn, store):
    agent = drawn("held", held_out=True)
    agent.idle(1)
    agent.command("trial off")
    agent.command("trial on")
    assert is_shortened(agent)
    assert "trial reset" in agent.command("trial on --share 20")["text"]
    agent.ask("end")
    assert retention.purge(store, only="held").deleted
    assert [row.steps for row in trial_units.used(store)] == [1]


def test_a_reset_needs_a_yes(drawn, store):
    agent = drawn("held", held_out=True)
    agent.idle(1)
    assert json.loads(agent.command("trial reset --json")["text"])["sessions_held_out"] == 1
    agent.command("trial reset --yes")
    assert (trial_result(store).on, trial_result(store).sessions_held_out) == (False, 0)
