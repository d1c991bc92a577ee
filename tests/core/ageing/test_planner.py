"""Each of the planner's rules has a case in which it alone says no, beside the nearest case that passes."""

from dataclasses import replace

import pytest

from dopt.core.ageing import planner
from dopt.core.ageing.planner import Generation, Outlook, Reach, StepSize, batch_due, hour_pays, steps_to_promote
from dopt.core.config.modes import DEPTHS

DEPTH = DEPTHS["standard"]
READ, WRITE = 0.125, 1.125
STALE = 20_000
COST = 30_000  # of writing the rest of a generation again, at one token more each than reading it
RIPE = Generation(cached_tokens=STALE + COST, stale_tokens=STALE, rent=1e9)
TIDY = Generation(cached_tokens=COST, stale_tokens=0, rent=0)
LAPSED = Generation(cached_tokens=0, stale_tokens=STALE, rent=0)
WORTHWHILE = Outlook(
    step=50, steps_since_ageing=50, young=RIPE, old=TIDY, read_price=READ, write_price=WRITE, spent=0, saved=1e9
)


def due(depth=DEPTH, **changes):
    return batch_due(replace(WORTHWHILE, **changes), depth)


def with_rent(rent):
    return replace(RIPE, rent=rent)


def test_a_little_stale_text_is_not_worth_a_rewrite():
    least = planner.LEAST_STALE_TOKENS
    for crowded in (False, True):
        assert due(young=Generation(least, least, 1e9), crowded=crowded)
        assert not due(young=Generation(least, least - 1, 1e9), crowded=crowded)


@pytest.mark.parametrize("old", [TIDY, Generation(0, 0, 0)], ids=["the tail has lapsed", "all has expired"])
def test_a_free_batch_needs_less_stale_text_and_no_rent_gap_or_savings(old):
    least = planner.LEAST_FREE_STALE_TOKENS
    assert due(young=replace(LAPSED, stale_tokens=least), old=old, steps_since_ageing=1, saved=-1e9)
    assert not due(young=replace(LAPSED, stale_tokens=least - 1), old=old)


def test_a_lapse_frees_the_young_generation_and_an_expiry_both():
    assert due(young=LAPSED, old=with_rent(0)) is Reach.YOUNG
    assert due(young=replace(LAPSED, stale_tokens=0), old=LAPSED) is Reach.ALL


def test_rewrites_are_some_steps_apart():
    assert due(steps_since_ageing=planner.LEAST_STEPS_APART)
    assert not due(steps_since_ageing=planner.LEAST_STEPS_APART - 1)


@pytest.mark.parametrize("depth", DEPTHS.values(), ids=DEPTHS)
def test_it_waits_until_stale_text_has_cost_about_as_much_as_the_rewrite(depth):
    assert due(depth, young=with_rent(depth.patience * COST + 1))
    assert not due(depth, young=with_rent(depth.patience * COST - 1))


def test_it_waits_longer_where_a_pause_would_make_the_batch_free():
    enough = DEPTH.patience * planner.HOURLY_PATIENCE * COST
    assert due(young=with_rent(enough + 1), hourly=True)
    assert not due(young=with_rent(enough - 1), hourly=True)
    assert due(young=with_rent(enough - 1))


def test_it_waits_less_when_the_request_may_miss_anyway():
    enough = DEPTH.patience * (0.75 * COST - 0.25 * STALE)
    assert due(young=with_rent(enough + 1), miss_chance=0.25)
    assert not due(young=with_rent(enough - 1), miss_chance=0.25)


def test_the_size_of_the_old_generation_is_no_part_of_a_young_batchs_price():
    young = with_rent(DEPTH.patience * COST + 1)
    assert due(young=young, old=replace(TIDY, cached_tokens=1e9)) is Reach.YOUNG


def test_the_old_generation_joins_a_batch_once_its_own_rent_pays_for_it():
    enough = DEPTH.patience * COST
    assert due(old=with_rent(enough + 1)) is Reach.ALL
    assert due(old=with_rent(enough - 1)) is Reach.YOUNG
    assert not due(old=RIPE, young=with_rent(0))


@pytest.mark.parametrize(("step", "steps_left"), [(50, planner.STEPS_TO_COME + 50), (5000, planner.MOST_STEPS_TO_COME)])
def test_the_steps_that_are_expected_to_come_must_repay_the_rewrite(step, steps_left):
    repaid = STALE * READ * steps_left
    assert due(step=step, young=replace(RIPE, cached_tokens=STALE + repaid))
    assert not due(step=step, young=replace(RIPE, cached_tokens=STALE + repaid + 1))


@pytest.mark.parametrize("saved", [0, COST / 2, -COST])
def test_a_session_that_ends_right_after_the_rewrite_loses_only_a_small_share(saved):
    spent = (COST - STALE * READ - saved) / planner.RISK
    assert due(saved=saved, spent=spent + 1)
    assert not due(saved=saved, spent=spent - 1)


def test_that_share_covers_both_generations():
    assert due(old=RIPE, saved=2 * COST - STALE * READ + 1) is Reach.ALL
    assert due(old=RIPE, saved=2 * COST - STALE * READ - 1) is Reach.YOUNG


def test_a_full_window_needs_no_payback_but_still_a_gap():
    unprofitable = {"young": Generation(1e7, STALE, 0), "saved": 0, "crowded": True}
    assert due(steps_since_ageing=planner.LEAST_HURRIED_STEPS_APART, **unprofitable) is Reach.ALL
    assert not due(steps_since_ageing=planner.LEAST_HURRIED_STEPS_APART - 1, **unprofitable)


def test_a_rewrite_is_free_where_the_cache_gives_no_discount():
    assert due(young=with_rent(0), saved=0, read_price=1, write_price=1)
    assert not due(young=with_rent(0), saved=0)


def test_the_frontier_passes_resting_text_only_if_enough_finished_text_lies_beyond():
    rent = 1000 * READ * planner.OLD_STEPS
    steps = [StepSize(500, 0), StepSize(1000, 1000)]
    assert steps_to_promote([*steps, StepSize(rent - 1000 + 1, 0), StepSize(1000, 1000)], READ, WRITE) == 3
    assert steps_to_promote([*steps, StepSize(rent - 1000 - 1, 0), StepSize(1000, 1000)], READ, WRITE) == 1
    assert steps_to_promote(steps[1:], READ, WRITE) == 0


@pytest.mark.parametrize(
    ("young_writes", "total_losses", "pays"), [(0, 0, False), (1, 2, True), (1, 3, False), (3, 9, True), (3, 10, False)]
)
def test_an_hour_pays_unless_the_whole_cache_is_lost_far_more_often_than_the_young_part(
    young_writes, total_losses, pays
):
    assert hour_pays(young_writes, total_losses, 1.25, 2) is pays
