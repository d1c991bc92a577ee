"""Each rule in `pays` has a case in which it alone says no, beside the nearest case that passes."""

from dataclasses import replace

import pytest

from dopt.core.ageing import planner
from dopt.core.ageing.planner import Outlook, pays
from dopt.core.billing.prices import Prices
from dopt.core.config.modes import DEPTHS

PRICES, DEPTH = Prices(cache_read=0.125, cache_write=1.125), DEPTHS["standard"]
STALE = 20_000
COST = 30_000  # of writing the rest of the history again, at one token more each than reading it
WORTHWHILE = Outlook(
    step=50,
    steps_since_ageing=50,
    stale_tokens=STALE,
    cached_tokens=STALE + COST,
    rent=1e9,
    spent=0,
    saved=1e9,
    new_turn=False,
    cold=False,
    crowded=False,
)


def ages(depth=DEPTH, prices=PRICES, **changes):
    return pays(replace(WORTHWHILE, **changes), prices, depth)


@pytest.mark.parametrize("hurry", [{}, {"cold": True}, {"crowded": True}])
def test_a_little_stale_text_is_never_worth_a_rewrite(hurry):
    least = planner.LEAST_STALE_TOKENS
    assert ages(stale_tokens=least, cached_tokens=least, **hurry)
    assert not ages(stale_tokens=least - 1, cached_tokens=least, **hurry)


def test_rewrites_are_some_steps_apart():
    assert ages(steps_since_ageing=planner.LEAST_STEPS_APART)
    assert not ages(steps_since_ageing=planner.LEAST_STEPS_APART - 1)


@pytest.mark.parametrize("depth", DEPTHS.values(), ids=DEPTHS)
def test_it_waits_until_stale_text_has_cost_about_as_much_as_the_rewrite(depth):
    assert ages(depth, rent=depth.patience * COST + 1)
    assert not ages(depth, rent=depth.patience * COST - 1)


def test_it_waits_less_at_the_start_of_a_turn():
    enough = DEPTH.patience * planner.TURN_PATIENCE * COST
    assert ages(rent=enough + 1, new_turn=True)
    assert not ages(rent=enough + 1)
    assert not ages(rent=enough - 1, new_turn=True)


@pytest.mark.parametrize(("step", "steps_left"), [(50, planner.STEPS_TO_COME + 50), (5000, planner.MOST_STEPS_TO_COME)])
def test_the_steps_that_are_expected_to_come_must_repay_the_rewrite(step, steps_left):
    repaid = STALE * PRICES.cache_read * steps_left
    assert ages(step=step, cached_tokens=STALE + repaid)
    assert not ages(step=step, cached_tokens=STALE + repaid + 1)


@pytest.mark.parametrize("saved", [0, COST / 2, -COST])
def test_a_session_that_ends_right_after_the_rewrite_loses_only_a_small_share(saved):
    spent = (COST - saved) / planner.RISK
    assert ages(saved=saved, spent=spent + 1)
    assert not ages(saved=saved, spent=spent - 1)


@pytest.mark.parametrize("hurry", ["cold", "crowded"])
def test_a_cold_cache_or_a_full_window_needs_no_payback_but_still_a_gap(hurry):
    unprofitable = {"rent": 0, "saved": 0, "cached_tokens": 1e7, hurry: True}
    assert ages(steps_since_ageing=planner.LEAST_HURRIED_STEPS_APART, **unprofitable)
    assert not ages(steps_since_ageing=planner.LEAST_HURRIED_STEPS_APART - 1, **unprofitable)


def test_a_rewrite_is_free_where_the_cache_gives_no_discount():
    assert ages(prices=Prices(cache_read=1, cache_write=1), rent=0, saved=0)
    assert not ages(rent=0, saved=0)
