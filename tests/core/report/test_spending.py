import csv
import io
import json
import subprocess
import sys
import time
from dataclasses import replace
from datetime import date

import pytest

from dopt.core.config.model import Config
from dopt.core.report.index import index_path
from dopt.core.report.spending import refresh_today
from dopt.core.report.today import spent_today
from dopt.core.store import retention
from dopt.core.verbs.line import run_line
from dopt.core.verbs.scope import Scope
from tests.core.logs.writers import claude, moves, save

PLAYED = moves(4, lines=2)
TODAY = [replace(move, at=int(time.time())) for move in PLAYED]


def meter(engine, played, host="claude", **more):
    engine.handle({"event": "start", "session": host, "host": host, "model": played[0].model})
    for move in played:
        usage = {"cache_read": move.cached, "cache_write": move.fresh, "output": 40}
        assert "error" not in engine.handle(
            {"event": "assistant", "session": host, "usage": usage, "at": move.at, **more}
        )
    engine.handle({"event": "end", "session": host})


def verb(store, line):
    return run_line(Scope(store, Config(), "/"), line)


def dopt(*words):
    return subprocess.run([sys.executable, "-m", "dopt.core", *words], capture_output=True, text=True, check=True)


@pytest.mark.parametrize("log_comes_first", [False, True])
def test_a_request_in_both_a_log_and_the_store_counts_once(report, log, engine, log_comes_first):
    sources = [lambda: meter(engine, PLAYED), lambda: save(log, claude(PLAYED))]
    totals = []
    for add in sources[::-1] if log_comes_first else sources:
        add()
        totals.append(report().total)
    assert totals[0] == totals[1] and totals[0].requests == 4 and totals[0].usd > 0


def test_a_harness_without_logs_counts_after_its_session_has_expired(report, log, engine, store):
    meter(engine, PLAYED, "mine")
    save(log, claude(PLAYED))
    assert retention.purge(store).deleted
    assert {row.key: row.requests for row in report().rows} == {"mine": 4, "claude": 4}


def test_a_keep_alive_counts_beside_the_request_that_it_repeats(report, log, engine):
    save(log, claude(PLAYED))
    engine.handle({"event": "start", "session": "s", "host": "claude", "model": PLAYED[0].model})
    engine.handle({"event": "warmed", "session": "s", "usage": {"cache_read": PLAYED[0].fresh}, "at": PLAYED[0].at})
    assert report().total.requests == 5


def test_the_index_goes_on_with_a_store_that_began_again(report, engine, store):
    meter(engine, PLAYED[:2], "mine")
    report()
    retention.purge_totals(store)
    meter(engine, PLAYED[2:], "mine")
    assert report().total.requests == 4


def test_fast_mode_and_an_advisor_are_on_the_live_bill(report, engine, store):
    advisor = {"model": "claude-haiku-4-5", "input": 1000, "output": 100}
    meter(engine, [replace(PLAYED[0], model="claude-opus-4-8")], fast=True, also_billed=[advisor])
    bill = verb(store, "stats").data["all_time"]["bill"]
    assert bill["steps"] == 1 and [bill["usd"], report().total.usd] == pytest.approx([0.152 + 0.0015] * 2)


def test_today_counts_attached_sessions_at_once_and_others_after_a_refresh(log, engine, store, report):
    meter(engine, [PLAYED[0], *TODAY[:2]])
    assert spent_today(store).requests == 2 and not index_path().exists()
    save(log, claude([*moves(1, seed=1), *TODAY[:3]]))
    refresh_today(store, Config())
    assert spent_today(store).requests == 3
    meter(engine, TODAY[2:])
    today = spent_today(store)
    assert (today.requests, today.usd) == (4, pytest.approx(report(since=date.today()).total.usd, abs=1e-6))


@pytest.mark.parametrize(
    ("zone", "day", "week"), [("UTC", "2025-10-12", "2025-10-06"), ("JST-9", "2025-10-13", "2025-10-13")]
)
def test_days_and_weeks_are_local(report, log, set_zone, zone, day, week):
    save(log, claude([replace(PLAYED[0], at=1_760_306_400)]))  # a Sunday, at 22:00 UTC
    report()
    set_zone(zone)
    assert (report("day").rows[0].key, report("week").rows[0].key) == (day, week)
    assert report(since=date(2025, 10, 13)).total.requests == (1 if zone == "JST-9" else 0)


def test_csv_cells_stay_text(store, log):
    names = ["=1+1", "+1", "-1", "@x", "\t=1", " =1", "0012", "1e5", "TRUE", 'a,"b"\nc', "plain"]
    save(log, claude([replace(move, model=name) for move, name in zip(moves(11, lines=1), names, strict=True)]))
    rows = list(csv.DictReader(io.StringIO(verb(store, "report --by model --csv").text)))
    assert {row["key"] for row in rows} == {"'" + name for name in names[:-2]} | set(names[-2:])
    assert {(row["usd"], row["output_tokens"]) for row in rows} == {("", "40")}


@pytest.mark.parametrize("since", ["soon", "2026-13-01", "0d", "99999999d"])
def test_a_wrong_date_is_named(store, since):
    answer = verb(store, f"report --since {since}")
    assert answer.is_error and since in answer.text


def test_with_nothing_to_report_it_says_where_it_looked(store):
    assert ".codex" in verb(store, "report").text
    assert verb(store, "report --since 7d").data["total"]["usd"] == 0


@pytest.mark.slow
def test_the_index_is_private_and_holds_no_conversation_and_purge_deletes_it(log, engine):
    meter(engine, PLAYED, "mine")
    save(log, claude(PLAYED))
    assert [row["requests"] for row in json.loads(dopt("report", "--json").stdout)["rows"]] == [8]
    assert index_path().stat().st_mode & 0o777 == 0o600
    assert b"Looking" not in index_path().read_bytes()
    log.unlink()
    dopt("purge", "--yes")
    assert not index_path().exists() and "no request yet" in dopt("report").stdout
