import gzip
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dopt.core.base.zstd import zstd
from dopt.core.config.model import PriceOverride
from dopt.core.report import new_rows
from dopt.core.report.index import delete_index, index_path
from tests.core.logs.writers import (
    START,
    as_progress,
    claude,
    claude_rows,
    codex,
    dsh,
    lines,
    moves,
    opencode,
    pi,
    save,
)

PLAYED = moves(6, lines=2)
PROMPT_TOKENS = sum(move.cached + move.fresh for move in PLAYED)
PLACES = {claude: ".claude/projects/p", codex: ".codex/sessions", dsh: ".dsh/sessions", pi: ".pi/agent/sessions"}


def place(write, name="a.jsonl"):
    return Path.home() / PLACES[write] / name


def used(row):
    return row.requests, row.input_tokens + row.cache_read_tokens + row.cache_write_tokens, row.output_tokens


@pytest.mark.parametrize("write", PLACES)
def test_a_fork_adds_only_its_own_requests(report, write):
    save(place(write), write(PLAYED[:4]))
    save(place(write, "fork.jsonl"), write(PLAYED, "s2"))
    (row,) = report().rows
    assert (row.key, *used(row)) == (write.__name__, 6, PROMPT_TOKENS, 240)


def test_opencodes_database_is_read_as_it_grows_and_is_left_as_it_was(report):
    path = opencode(Path.home() / ".local/share/opencode/opencode.db", PLAYED[:4])
    assert report().total.requests == 4
    before = opencode(path, PLAYED, "fork").read_bytes()
    assert used(report().total) == (6, PROMPT_TOKENS, 240)
    assert path.read_bytes() == before


def test_a_database_that_cannot_be_read_is_named_and_the_rest_is_reported(report, log):
    save(log, claude(PLAYED))
    save(Path.home() / ".local/share/opencode/opencode.db", [{"not": "SQLite"}] * 20)
    found = report()
    assert found.total.requests == 6 and "opencode.db: file is not a database" in found.problems[0]


@pytest.mark.parametrize("style", ["current", "after", "before"])
def test_a_codex_fork_keeps_its_copies_on_their_own_day(report, style):
    later = [replace(move, at=move.at + 5 * 86_400) for move in PLAYED]
    save(place(codex, "fork.jsonl"), codex(later, "s2", style))
    report()
    save(place(codex), codex(PLAYED[:4], "s1", style))
    assert [row.requests for row in report("day").rows] == [4, 2]


def test_a_report_of_recent_days_leaves_out_a_forks_copies_of_older_ones(report):
    os.utime(save(place(codex), codex(PLAYED[:4])), (START, START))
    save(place(codex, "fork.jsonl"), codex([replace(move, at=move.at + 5 * 86_400) for move in PLAYED], "s2"))
    assert report(since=date.fromtimestamp(START + 4 * 86_400)).total.requests == 2


def test_two_codex_runs_of_one_size_both_count(report):
    for turn in "ab":
        rows = codex(PLAYED[:1], turn, "after")
        rows.insert(1, {"type": "event_msg", "payload": {"type": "task_started", "turn_id": turn}})
        save(place(codex, f"{turn}.jsonl"), rows)
    assert report().total.requests == 2


def test_a_subagent_in_progress_rows_counts_once_beside_its_own_log(report, log):
    rows = [row for move in moves(3, seed=1, lines=1) for row in claude_rows(move)]
    save(log, claude(PLAYED) + as_progress(rows))
    assert report().total.requests == 9
    save(log.parent / "s1/subagents/agent-a1.jsonl", rows)
    assert report().total.requests == 9


def test_fast_mode_and_an_advisor_have_their_own_prices(report, log):
    rows = claude([replace(PLAYED[0], model="claude-opus-4-8")])
    advisor = {"type": "advisor_message", "model": "claude-haiku-4-5", "input_tokens": 1000, "output_tokens": 100}
    rows[4]["message"]["usage"] |= {"speed": "fast", "iterations": [{"type": "message", "input_tokens": 5}, advisor]}
    save(log, rows)
    expected = {"claude-opus-4-8-fast": (12_000 * 12.5 + 40 * 50) / 1e6, "claude-haiku-4-5": (1000 + 100 * 5) / 1e6}
    assert {row.key: row.usd for row in report("model").rows} == pytest.approx(expected)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(list(PLACES)), st.lists(st.floats(0, 1), max_size=4), st.sampled_from([50, 1 << 20]))
def test_reading_a_log_as_it_grows_gives_what_reading_it_once_does(report, monkeypatch, write, cuts, block_bytes):
    monkeypatch.setattr(new_rows, "_BLOCK_BYTES", block_bytes)
    whole = save(place(write), write(PLAYED)).read_bytes()
    delete_index()
    at_once = report("model"), report("project")
    delete_index()
    for cut in [*sorted(cuts), 1]:
        place(write).write_bytes(whole[: int(cut * len(whole))])
        report()
    assert (report("model"), report("project")) == at_once
    place(write).unlink()


def test_only_new_lines_are_parsed(report, log, monkeypatch):
    save(log, claude(PLAYED[:5]))
    report()
    seen, parse = [], new_rows.parsed
    monkeypatch.setattr(new_rows, "parsed", lambda line: seen.append(line) or parse(line))
    save(log, claude(PLAYED))
    assert report().total.requests == 6 and seen == lines(claude_rows(PLAYED[5])[:2])


@pytest.mark.parametrize("change", ["deleted", "gzipped", "zstd", "moved", "cut", "reordered"])
def test_what_a_host_does_to_an_old_log_changes_nothing(report, log, change):
    rows = claude(PLAYED)
    text, before = save(log, rows).read_bytes(), report()
    log.unlink()
    name, content = {
        "deleted": ("other.txt", b""),
        "gzipped": ("a.jsonl.gz", gzip.compress(text)),
        "zstd": ("a.jsonl.zst", zstd.compress(text)),
        "moved": ("b.jsonl", text),
        "cut": ("a.jsonl", text[: len(text) // 2]),
        "reordered": ("a.jsonl", b"".join(lines(rows[::-1]))),
    }[change]
    log.with_name(name).write_bytes(content)
    assert report() == before


def test_a_log_that_is_replaced_by_a_longer_one_is_read_from_its_start(report, log):
    save(log, claude(PLAYED))
    report()
    save(log, claude(moves(9, seed=1, lines=2)))
    assert report().total.requests == 15


def test_a_packed_log_is_read_up_to_its_unfinished_frame_and_then_on(report):
    frames = [zstd.compress(line) for line in lines(dsh(PLAYED))]
    path = save(place(dsh, "a.jsonl.zstd"), [])
    path.write_bytes(b"".join(frames[:-3]) + frames[-3][:20])
    assert report().total.requests == 5
    path.write_bytes(b"".join(frames))
    assert used(report().total) == (6, PROMPT_TOKENS, 240)


def test_a_log_as_an_editor_saves_it_reads_the_same(report, log):
    text = save(log, [row for move in PLAYED for row in claude_rows(move)[1:2]]).read_bytes()
    log.write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n").rstrip())
    assert used(report().total) == (6, PROMPT_TOKENS, 240)


@pytest.mark.parametrize("value", [None, -1, 1e300, "\ud800", [], [None], {"a": 1}, True])
@pytest.mark.parametrize("write", PLACES)
def test_a_misshapen_row_costs_only_itself(report, write, value):
    def damaged(item):
        for key in item if isinstance(item, dict) else ():
            yield item | {key: value}
            yield from (item | {key: inner} for inner in damaged(item[key]))

    save(place(write), [bad for row in write(moves(1, seed=1, lines=1)) for bad in damaged(row)])
    save(place(write, "b.jsonl"), write([replace(move, model="mine") for move in PLAYED]))
    assert [row.requests for row in report("model").rows if row.key == "mine"] == [6]
    assert report("day").total == report("project").total


def test_a_new_price_reaches_requests_whose_log_is_gone(report, log):
    save(log, claude([replace(PLAYED[0], model="mine")]))
    found = report()
    assert (found.total.usd, found.total.unpriced_requests, found.unpriced_models) == (None, 1, ["mine"])
    log.unlink()
    assert report(prices={"mine": PriceOverride(input=1, output=100)}).total.usd == pytest.approx(0.016)


def test_worktrees_stay_with_their_repository_after_they_are_removed(report, log, tmp_path):
    main, tree = tmp_path / "shop", tmp_path / "tree"
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", "-C", main]
    main.mkdir()
    for words in (["init"], ["commit", "--allow-empty", "-m", "x"], ["worktree", "add", tree]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    save(log, claude(PLAYED, cwd=str(tree)))
    report()
    shutil.rmtree(tree)
    for seed, folder in enumerate((main, tmp_path / "removed-earlier"), 1):
        rows = codex(moves(2, seed, lines=seed))
        rows[0]["payload"] |= {"cwd": str(folder), "git": {"repository_url": "https://me:secret@example.com/shop"}}
        save(place(codex, f"{seed}.jsonl"), rows)
    assert [(row.key, row.requests) for row in report("project").rows] == [(str(main), 10)]
    assert b"secret" not in index_path().read_bytes()


def test_a_damaged_index_is_made_anew(report, log):
    save(log, claude(PLAYED))
    before = report()
    index_path().write_bytes(b"no database" * 1000)
    after = report()
    assert after.rows == before.rows and "was damaged" in after.problems[0]
    assert report() == before


def test_an_index_of_a_newer_dopt_is_left_alone(report, log):
    save(log, claude(PLAYED))
    report()
    with closing(sqlite3.connect(index_path())) as database:
        database.execute("PRAGMA user_version = 99")
    before, found = index_path().read_bytes(), report()
    assert found.total.requests == 6 and "without the index" in found.problems[0]
    assert index_path().read_bytes() == before
