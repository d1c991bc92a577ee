"""Cache marks, and batches that rewrite only what lies behind the frontier, as a provider's cache bills them."""

import pytest

from dopt.core.ageing.planner import DIGEST_STEPS
from dopt.core.config.modes import DEPTHS, MODES
from dopt.core.session.state import load_state
from tests.billed import CLAUDE, DEEPSEEK, GPT, OTHER_CLAUDE, PRICES, BilledHarness, work

KEPT = DEPTHS["standard"].kept_steps


@pytest.fixture
def engine(make_engine):
    return make_engine(prices=PRICES)


def prompt_tokens(usage):
    return sum(usage.values()) - usage["output"]


def explore(agent, first, prose_words=1):
    """Two reads, which are stale by the end."""
    agent.user("Look around. " * prose_words)
    calls = [agent.read(first), agent.read(first + 1)]
    agent.idle(KEPT + 2)
    return calls


def after_a_pause(agent, seconds=600):
    agent.now += seconds
    reply = agent.step()
    agent.answer("Here again.")
    return reply


def with_an_old_generation(engine, **host):
    agent = BilledHarness(engine, **host)
    old = explore(agent, 1, prose_words=8000)
    assert set(after_a_pause(agent)["rewrite"]["results"]) == set(old)
    return agent, old


@pytest.mark.parametrize(
    ("host", "marks", "short_tail"),
    [
        ({}, ["opening"], True),
        ({"can": {"short_tail": False}}, ["opening"], False),
        ({"can": {"age": False}}, ["opening"], False),
        ({"can": {"marks": False}}, [], False),
        ({"model": GPT}, ["opening"], False),
        ({"model": "gpt-5.4"}, [], False),
        ({"model": DEEPSEEK}, [], False),
        ({"model": "home-made-7b"}, [], False),
    ],
)
def test_marks_are_given_once_where_harness_and_provider_take_them(engine, host, marks, short_tail):
    agent = BilledHarness(engine, **host)
    agent.user("Hello.")
    agent.idle(1)
    assert (agent.marks, agent.short_tail) == (marks, short_tail)
    assert not agent.step().keys() & {"marks", "short_tail"}


def test_marks_are_given_again_after_a_restart_and_taken_away_with_the_mode(engine, make_engine):
    agent, _ = with_an_old_generation(engine)
    agent.idle(1)
    marks = agent.marks
    agent.resume(make_engine(prices=PRICES))
    assert len(marks) == 2 and agent.step()["marks"] == marks
    agent.command("modes cache off")
    assert agent.step() == {"marks": [], "short_tail": False}


def test_after_a_pause_only_the_young_generation_is_aged_and_written_again(engine):
    agent, old = with_an_old_generation(engine)
    first = agent.usages[-1]
    assert first["cache_write_1h"] > 20_000
    agent.idle(DIGEST_STEPS)
    young = explore(agent, 3)
    assert all(not usage["cache_write_1h"] for usage in agent.usages[-20:])
    assert set(after_a_pause(agent)["rewrite"]["results"]) == set(young)
    assert agent.usages[-1]["cache_read"] == first["cache_read"] + first["cache_write_1h"]
    assert set(old) <= set(after_a_pause_with_news(agent)["rewrite"]["results"])


def after_a_pause_with_news(agent):
    explore(agent, 5)
    return after_a_pause(agent, 4000)


@pytest.mark.parametrize("host", [{"ttl": "5m"}, {"model": GPT}, {"model": DEEPSEEK}], ids=str)
def test_a_batch_that_is_paid_for_reads_the_old_generation_from_the_cache(engine, host):
    agent = BilledHarness(engine, **host)
    explore(agent, 1, prose_words=8000)
    agent.command("age")
    agent.idle(1)
    old_tokens = prompt_tokens(agent.usages[-1])
    while len(agent.rewrites) < 2:
        agent.read(len(agent.requests), functions=100)
    assert agent.usages[-1]["cache_read"] > 0.98 * old_tokens


def test_a_pause_is_no_free_ageing_when_the_user_chose_the_hour(engine):
    agent = BilledHarness(engine, can={"short_tail": False})
    explore(agent, 1, prose_words=8000)
    assert "rewrite" not in after_a_pause(agent)


def test_a_lifetime_that_the_harness_tells_outranks_the_usage(engine):
    agent = BilledHarness(engine, can={"short_tail": False})
    explore(agent, 1, prose_words=8000)
    agent.now += 600
    assert "rewrite" in agent.step(cache_life_s=300)


def test_the_frontier_is_not_counted_on_once_the_usage_shows_that_marks_are_ignored(engine):
    agent = BilledHarness(engine, ttl="5m", obeys=False)
    explore(agent, 1, prose_words=8000)
    while len(agent.rewrites) < 3:
        agent.read(len(agent.requests), functions=100)
    given = agent.step().get("marks")
    assert given == ["opening"]


def test_the_frontier_stands_after_all_the_results_of_a_step(engine):
    agent, _ = with_an_old_generation(engine)
    agent.step()
    calls = [{"id": name, "name": "Bash", "arguments": {"command": f"echo {name}"}} for name in ("first", "last")]
    explore(agent, 3)
    agent.step()
    agent.answer(calls=calls)
    for call in calls:
        agent.ask("result", call_id=call["id"], tool="Bash", text="ok")
        agent.history.append(["results", call["id"], "ok"])
    assert after_a_pause(agent)["marks"][-1] == "last"


@pytest.mark.parametrize(("event", "fields"), [("compacted", {}), ("kept", {"calls": []})])
def test_no_mark_names_a_result_that_has_left_the_context(engine, event, fields):
    agent, _ = with_an_old_generation(engine)
    agent.ask(event, **fields)
    assert agent.step()["marks"] == ["opening"]


def test_the_frontier_goes_back_when_a_batch_was_not_applied(engine):
    agent = BilledHarness(engine, can={"confirm_ageing": True})
    explore(agent, 1)
    agent.now += 600
    assert len(agent.step()["marks"]) == 2
    agent.ask("aged", applied=False)
    agent.answer()
    assert agent.step()["marks"] == ["opening"]


def test_a_switch_of_model_is_a_free_ageing_but_not_the_way_back_to_a_warm_cache(engine):
    agent = BilledHarness(engine)
    agent.user("Hello. " * 20_000)
    agent.idle(1)
    agent.model = OTHER_CLAUDE
    calls = explore(agent, 1)
    agent.model = CLAUDE
    agent.idle(1)
    assert agent.rewrites == []
    agent.model = "claude-fable-5-2"
    assert set(agent.step()["rewrite"]["results"]) == set(calls)


def test_a_skills_own_model_ages_nothing(engine):
    agent = BilledHarness(engine)
    explore(agent, 1, prose_words=8000)
    before = prompt_tokens(agent.usages[-1])
    agent.model = OTHER_CLAUDE
    agent.step(temporary_model=True)
    agent.answer()
    agent.model = CLAUDE
    agent.idle(1)
    assert agent.rewrites == [] and agent.usages[-1]["cache_read"] >= before


def test_a_lapse_counts_as_dopts_cost(engine):
    agent = BilledHarness(engine)
    agent.user("Nothing here can age. " * 5000)
    agent.idle(1)
    before = agent.figures()["bill"]["net_percent"]
    for _ in range(3):
        after_a_pause(agent)
    assert agent.figures()["bill"]["net_percent"] < 0 < before


@pytest.mark.parametrize("host", [{"ttl": "1h"}, {"ttl": "5m"}, {"model": GPT}], ids=str)
def test_a_replay_of_a_run_without_dopt_foretells_the_bill_with_it(make_engine, engine, host):
    alone = work(BilledHarness(make_engine(prices=PRICES, modes=dict.fromkeys(MODES, False)), "alone", **host), 3, 5)
    live = work(BilledHarness(engine, "live", **host), 3, 5)

    class Replay(BilledHarness):
        def answer(self, text="", calls=()):
            super().answer(text, calls, usage=alone.usages[len(self.requests)])

    replay = work(Replay(engine, "replay", replayed=True, **host), 3, 5)
    replay.ask("notice", topic="replay", save=True)
    net = 100 * (1 - live.cost() / alone.cost())
    assert net > 5 and replay.figures()["bill"]["net_percent"] == pytest.approx(net, abs=3)


def kept_alive(agent, after_s):
    agent.now += after_s
    return agent.ask("warmed", usage=agent.use_cache(), at=agent.now)


def test_a_cache_that_was_kept_warm_is_no_free_ageing_and_counts_as_a_saving(engine):
    agent = BilledHarness(engine, ttl="5m", can={"warm": True})
    explore(agent, 1, prose_words=8000)
    kept_alive(agent, 270)
    assert "rewrite" not in after_a_pause(agent, 200)
    assert agent.figures()["bill"]["net_percent"] > 10


def test_a_keep_alive_has_not_missed_when_only_the_tail_has_lapsed(engine):
    agent, _ = with_an_old_generation(engine, can={"warm": True})
    explore(agent, 3, prose_words=8000)
    assert "warm_after_s" in kept_alive(agent, 3570)


def test_the_usage_corrects_the_estimate_of_what_a_batch_removed(engine):
    agent = BilledHarness(engine)
    explore(agent, 1)
    agent.history.append(["reasoning", None, "unreported " * 1000])
    agent.idle(1)
    before = prompt_tokens(agent.usages[-1])
    after_a_pause(agent)
    meter = load_state(engine.store, agent.session).meter
    assert meter.without_tokens == pytest.approx(before, rel=0.02)


def test_a_session_that_often_loses_its_whole_cache_does_not_pay_for_an_hour(engine):
    agent = BilledHarness(engine)
    for first in (1, 3, 5, 7):
        explore(agent, first, prose_words=8000)
        agent.lose_cache()
        agent.idle(1)
    assert "rewrite" in after_a_pause(agent)
    assert agent.marks == ["opening"] and not agent.usages[-1]["cache_write_1h"]


def test_a_session_that_misses_at_each_turn_ages_sooner_at_the_next(engine):
    def ages_at_the_last_turn(session, *, misses):
        agent = BilledHarness(engine, session, ttl="5m")
        for _ in range(8):
            agent.user("Go on. " * 1000)
            if misses:
                agent.lose_cache()
            agent.idle(1)
        explore(agent, 1)
        agent.read(3, functions=150)
        agent.idle(KEPT)
        agent.user("Go on.")
        return "rewrite" in agent.step()

    assert ages_at_the_last_turn("misses", misses=True)
    assert not ages_at_the_last_turn("hits", misses=False)
