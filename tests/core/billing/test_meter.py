import json

import pytest

from dopt.core.billing.prices import prices_of
from dopt.core.config.model import Config, PriceOverride
from dopt.core.config.modes import MODES
from dopt.core.engine.engine import Engine
from dopt.core.session.state import load_state
from dopt.core.store.database import Store
from tests.harness import Harness, build_log

PRICES = {
    "dear": PriceOverride(input=10, output=50, cache_read=1, cache_write=12.5, cache_write_1h=20),
    "cheap": PriceOverride(input=1, output=2, cache_read=0.02),
}


def work(agent):
    for seed in range(60):
        agent.read(seed) if seed % 3 else agent.use("Bash", build_log(seed), command="make")
    return agent


def test_the_net_saving_is_what_the_same_run_without_dopt_shows(engine):
    alone = work(Harness(Engine(Store(None), Config(modes=dict.fromkeys(MODES, False)))))
    agent = work(Harness(engine))
    real = 100 * (1 - agent.cost() / alone.cost())
    assert real > 30
    assert agent.figures()["bill"]["net_percent"] == pytest.approx(real, abs=2)
    assert alone.figures()["bill"]["net_percent"] == 0
    alone.engine.store.close()


def test_a_run_where_dopt_cost_more_than_it_saved_is_negative(engine):
    agent = Harness(engine, level=4)
    agent.idle(10)
    assert agent.figures()["bill"]["net_percent"] < -3
    assert agent.figures()["bill"]["net_usd"] < 0


def test_a_recovery_is_charged_as_a_whole_request(engine):
    plain, recovering = Harness(engine, "plain"), Harness(engine, "recovering")
    for agent in (plain, recovering):
        agent.use("Bash", build_log(), command="make")
    recovering.use("recover", build_log(), id="r2")
    for agent in (plain, recovering):
        agent.idle(3)
    assert recovering.figures()["bill"]["net_percent"] < 0 < plain.figures()["bill"]["net_percent"]
    assert recovering.figures()["recoveries"] == 1


def test_a_huge_output_counts_against_what_the_host_would_have_sent(engine):
    agent = Harness(engine, host="dsh")
    agent.use("bash", build_log(lines=30_000), command="make")
    assert 40_000 < agent.figures()["removed_chars"] <= 51_200


def test_each_model_and_kind_of_cache_write_has_its_own_price(make_engine):
    agent = Harness(make_engine(prices=PRICES), model="dear")
    agent.answer(usage={"input": 1000, "cache_read": 2000, "cache_write": 4000, "cache_write_1h": 8000, "output": 100})
    agent.answer(usage={"input": 1000, "cache_read": 50_000, "output": 500}, model="cheap")
    models = agent.figures()["models"]
    assert models["dear"]["usd"] == pytest.approx((10_000 + 2000 + 50_000 + 160_000 + 5000) / 1e6)
    assert models["cheap"]["usd"] == pytest.approx((1000 + 1000 + 1000) / 1e6)
    assert agent.figures()["bill"]["hit_percent"] == pytest.approx(100 * 52 / 66, abs=0.01)


def test_an_unknown_price_is_not_zero(engine):
    agent = Harness(engine, model="home-made-7b")
    agent.idle(1)
    assert agent.figures()["bill"]["usd"] is None
    assert "unknown" in agent.command("stats")["text"]


@pytest.mark.parametrize("model", ["claude-sonnet-4-5", "anthropic/claude-sonnet-4-5", "claude-sonnet-4-5[1m]"])
def test_listed_prices_are_found_under_a_gateways_name_and_follow_the_prompts_size(model):
    short, long = prices_of(model, 1000, {}), prices_of(model, 300_000, {})
    assert (short.cache_read, short.cache_write) == pytest.approx((0.1, 1.25))
    assert long.usd_per_token > short.usd_per_token


def test_the_saving_ends_where_the_host_alone_would_have_summarised(engine):
    roomy, tight = work(Harness(engine, "roomy")), work(Harness(engine, "tight", compacts_at_tokens=80_000))
    assert tight.figures()["bill"]["net_percent"] < roomy.figures()["bill"]["net_percent"] - 5


def test_a_result_that_overtakes_its_answer_is_not_charged_to_that_request(engine):
    agent = Harness(engine, model="")
    agent.step()
    agent.ask("result", call_id="c", tool="Bash", arguments={"command": "make"}, text=build_log())
    agent.answer()
    assert agent.figures()["bill"]["raw_percent"] <= 0


@pytest.mark.parametrize("reported", [{}, {"prompt_tokens": None}, {"prompt_tokens": 0, "output_tokens": 0}])
def test_a_step_without_usage_is_estimated_and_labelled(engine, reported):
    agent = Harness(engine)
    agent.ask("assistant", text="hello", **reported)
    bill = agent.figures()["bill"]
    assert bill["estimated_steps"] == 1
    assert bill["cache_write_tokens"] > 0


def test_reset_takes_two_steps_and_clears_only_all_time(engine):
    agent = Harness(engine)
    agent.idle(2)

    def results():
        both = json.loads(agent.command("stats --json")["text"])
        return both["session"]["results"], both["all_time"]["results"]

    agent.command("stats --reset")
    assert results() == (2, 2)
    agent.command("stats --reset --yes")
    assert results() == (2, 0)


@pytest.mark.parametrize(
    ("model", "written", "life_s"),
    [
        ("claude-opus-5", {"cache_write_1h": 50}, 3600),
        ("claude-opus-5", {"input": 50}, 3600),
        ("claude-opus-5", {"cache_write": 50}, 300),
        ("claude-haiku-4-5", {"input": 50}, 300),
        ("deepseek-flash", {"input": 50}, 86_400),
    ],
)
def test_the_caches_life_follows_the_model_and_the_last_write(engine, model, written, life_s):
    engine.handle({"event": "start", "session": "s", "model": "claude-opus-5", "can": {"short_tail": False}})
    engine.handle({"event": "assistant", "session": "s", "usage": {"cache_write_1h": 9000}})
    engine.handle({"event": "assistant", "session": "s", "model": model, "usage": {"cache_read": 9000} | written})
    assert load_state(engine.store, "s").meter.cache_life_s == life_s


def test_our_own_short_tail_is_no_fall_from_the_one_hour_cache(engine):
    engine.handle({"event": "start", "session": "s", "model": "claude-opus-5"})
    for usage in ({"cache_write_1h": 9000}, {"cache_read": 9000, "cache_write": 50}):
        engine.handle({"event": "step", "session": "s"})
        engine.handle({"event": "assistant", "session": "s", "usage": usage})
    assert load_state(engine.store, "s").meter.cache_life_s == 3600
