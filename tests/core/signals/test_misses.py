import json

import pytest

from dopt.core.config.model import PriceOverride
from tests.harness import Harness

PRICES = {"claude-opus-4-6": PriceOverride(input=10, output=50, cache_read=1, cache_write=12.5, cache_write_1h=20)}


def misses(agent):
    return json.loads(agent.command("misses --json")["text"])


def request(agent, after_s=0, model="", **usage):
    agent.now += after_s
    agent.step()
    return agent.ask("assistant", usage=usage, at=agent.now, model=model)


def test_a_miss_costs_what_was_paid_beyond_a_read_for_what_had_been_cached(make_engine):
    agent = Harness(make_engine(prices=PRICES))
    request(agent, cache_write=50_000)
    request(agent, cache_read=50_000, cache_write=30_000)
    request(agent, 400, cache_read=10_000, cache_write=75_000)
    (miss,) = misses(agent)["misses"]
    assert (miss["step"], miss["cause"], miss["tokens"], miss["idle_s"]) == (3, "idle", 70_000, 405)
    assert miss["usd"] == pytest.approx(0.07 * 11.5)
    assert misses(agent)["all_time"] == [{"cause": "idle", "misses": 1, "tokens": 70_000, "usd": miss["usd"]}]


@pytest.mark.parametrize(
    ("model", "written", "pause_s", "cause"),
    [
        ("claude-opus-4-6", "cache_write_1h", 600, "unknown"),
        ("claude-opus-4-6", "cache_write_1h", 4000, "idle"),
        ("claude-opus-4-6", "cache_write", 100, "unknown"),
        ("gpt-5.4", "input", 900, "idle"),
        ("deepseek-chat", "input", 900, "unknown"),
    ],
)
def test_a_pause_is_blamed_only_where_the_cache_can_have_expired(engine, model, written, pause_s, cause):
    agent = Harness(engine, model=model)
    request(agent, **{written: 50_000})
    request(agent, pause_s, **{written: 51_000})
    assert [each["cause"] for each in misses(agent)["misses"]] == [cause]


def test_a_provider_that_never_caches_never_misses(engine):
    agent = Harness(engine, model="local-model")
    for size in (50_000, 51_000, 52_000):
        request(agent, input=size)
    assert misses(agent)["misses"] == []


def test_an_ageing_is_dopts_miss_and_new_text_is_none(engine):
    agent = Harness(engine)
    for seed in range(6):
        agent.read(seed)
    assert misses(agent)["misses"] == []
    agent.command("age")
    agent.idle(2)
    assert [(each["step"], each["cause"]) for each in misses(agent)["misses"]] == [(7, "ageing")]


def test_a_host_can_explain_an_unknown_miss_and_no_other(engine):
    agent = Harness(engine)
    request(agent, cache_write=50_000)
    assert request(agent, cache_write=51_000) == {"unexplained_miss": 2}
    agent.ask("miss", step=2, cause="model", detail="effort changed")
    assert request(agent, 400, cache_write=52_000) == {}
    agent.ask("miss", step=3, cause="tools")
    found = misses(agent)
    assert [(each["cause"], each["detail"]) for each in found["misses"]] == [("model", "effort changed"), ("idle", "")]
    assert {each["cause"] for each in found["session"]} == {"model", "idle"}
