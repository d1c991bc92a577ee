import json
import time

import pytest

from dopt.core.hosts.codex.proxy.limits import limits_in
from dopt.core.signals.limits import DAY_S, HOUR_S, WEEK_S, plan_limits, record
from dopt.core.store.limit_readings import LimitReading
from tests.harness import Harness, dopt

NOW, FIVE_HOURS = 1_800_000_000, 5 * HOUR_S


@pytest.mark.parametrize(
    ("window_s", "resets_in_h", "readings", "pace", "reached_in_h"),
    [
        (FIVE_HOURS, 3, {1.5: 10, 0.5: 25, 0: 40}, 30, 2),
        (FIVE_HOURS, 1, {1.5: 10, 0.5: 25, 0: 40}, 30, None),
        (FIVE_HOURS, 2, {2.5: 10, 2: 80}, 0, None),  # a burst, and then a rest
        (FIVE_HOURS, 3, {0: 50}, 25, 2),  # the first reading
        (FIVE_HOURS, 4.5, {0.1: 20}, 40, 2),
        (FIVE_HOURS, 4.95, {0: 1}, None, None),
        (FIVE_HOURS, 1, {0.5: 100}, 0, -0.5),
        (WEEK_S, 96, {30: 16, 5: 30, 0: 40}, 1, 60),
        (WEEK_S, 72, {3: 20, 0: 24}, 0.25, None),  # three busy hours are not the pace of a week
    ],
)
def test_the_pace_and_when_it_reaches_the_limit(store, window_s, resets_in_h, readings, pace, reached_in_h):
    for hours_ago, used in readings.items():
        record(store, LimitReading("h", window_s, NOW - hours_ago * HOUR_S, used, NOW + resets_in_h * HOUR_S))
    (limit,) = plan_limits(store, NOW)
    assert limit.points_per_hour == pytest.approx(pace)
    assert limit.reached_at == (reached_in_h and pytest.approx(NOW + reached_in_h * HOUR_S, abs=1))


def test_a_rise_is_counted_once_and_never_across_a_reset(store):
    readings = [(10, NOW), (12, NOW), (11, NOW), (13, NOW + 1), (2, NOW + DAY_S), (3, NOW + DAY_S)]
    rises = [record(store, LimitReading("h", FIVE_HOURS, NOW - 99 + n, *each)) for n, each in enumerate(readings)]
    assert rises == [0, 2, 0, 1, 0, 1]
    assert plan_limits(store, NOW + DAY_S + 1) == []


@pytest.mark.parametrize(("used", "minutes"), [("nan", "300"), ("-1", "300"), ("", "300"), ("0", "0"), ("5", "inf")])
def test_headers_that_make_no_sense_are_no_reading(used, minutes):
    assert limits_in({"x-codex-primary-used-percent": used, "x-codex-primary-window-minutes": minutes}) == []


def test_a_near_limit_alerts_once(engine):
    agent, resets_at = Harness(engine), time.time() + 600
    replies = [
        agent.ask("limits", windows=[{"window_s": FIVE_HOURS, "used_percent": used, "resets_at": resets_at}])
        for used in (40, 91, 92)
    ]
    assert [len(reply.get("alerts", ())) for reply in replies] == [0, 1, 0]
    assert "5h 92%!" in agent.command("statusline")["text"]


def test_the_budget_alerts_once_and_stops_nothing(make_engine):
    agent = Harness(make_engine(daily_budget_usd=1))
    replies = []
    for _ in range(3):
        assert set(agent.step()) <= {"marks", "short_tail"}
        replies.append(agent.ask("assistant", usage={"input": 100, "output": 30_000}))
    assert replies == [{}, {"alerts": ["$1.50 spent today, over the daily budget of $1.00"]}, {}]
    assert agent.command("statusline")["text"].endswith("today $2.25 of $1.00!")


def test_the_status_line_takes_its_session_from_the_host(engine, workspace):
    first = Harness(engine, "first", workspace=str(workspace))
    first.idle(1)
    Harness(engine, "second", workspace=str(workspace))
    assert json.loads(dopt("statusline", "--stdin", "--json", input='{"session_id": "first"}').stdout)["usd"] > 0
    assert dopt("statusline", "--stdin", input='{"session_id": "other"}').stdout.startswith("dopt not attached")
    assert "session_id" in dopt("statusline", "--stdin", input="[]").stderr
    assert first.command("statusline --stdin")["is_error"]


def test_the_status_line_works_in_a_folder_that_has_been_deleted(workspace):
    workspace.rmdir()
    assert dopt("statusline").stdout == "dopt today $0.00\n"
