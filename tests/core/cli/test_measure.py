import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from dopt.core.base.errors import DoptError
from dopt.core.cli.measure import measure
from dopt.core.config.model import Config
from dopt.core.measure import survey
from dopt.core.report.spending import spending_report
from dopt.core.store.database import Store
from tests.core.logs.writers import START, as_progress, claude, claude_rows, codex, dsh, moves, opencode, pi, save

LONG = moves(45)


def run(*words):
    return CliRunner().invoke(measure, list(map(str, words)), catch_exceptions=False)


def figures(*words):
    return json.loads(run(*words, "--json", "-").stdout)


@pytest.fixture
def log(tmp_path):
    return save(tmp_path / "logs" / "long.jsonl", claude(LONG))


def test_a_newcomer_is_told_the_saving_with_no_set_up(dopt_home):
    save(Path.home() / ".claude/projects/shop/a.jsonl", claude(LONG))
    done = subprocess.run([sys.executable, "-m", "dopt.core", "measure"], capture_output=True, text=True, check=True)
    for expected in ("dopt would have saved", "Replayed, not billed", "Fix the cart", "Deploy", "dopt run claude"):
        assert expected in done.stdout
    assert done.stderr == "" and not dopt_home.exists()


def test_with_no_logs_it_says_where_it_looked():
    with pytest.raises(DoptError, match=r"no logs in .*\.claude"):
        run()


def test_each_model_and_cache_life_has_its_own_price(tmp_path, dopt_home):
    dopt_home.mkdir()
    (dopt_home / "config.toml").write_text(
        "[prices]\nbig = {input = 10, output = 50, cache_read = 1, cache_write = 12, cache_write_1h = 20}\n"
        "small = {input = 1, output = 5, cache_read = 0.1, cache_write = 2}\n"
    )
    first, second = moves(2)
    rows = claude([replace(first, model="big"), replace(second, model="small")])
    rows[4]["message"]["usage"]["cache_creation"] = {"ephemeral_1h_input_tokens": 2000}
    expected = 10_000 * 12 + 2000 * 20 + 40 * 50 + 12_000 * 0.1 + second.fresh * 2 + 40 * 5
    assert figures(save(tmp_path / "a.jsonl", rows))["total"]["usd"] == pytest.approx(expected / 1e6, abs=1e-6)


def test_one_hosts_logs_can_be_priced_as_another_models(tmp_path):
    save(tmp_path / "logs/a.jsonl", claude(moves(1)))
    save(tmp_path / "logs/b.jsonl", codex(moves(1, seed=1)))
    hosts = figures(tmp_path / "logs", "--model", "codex=claude-haiku-4-5")["hosts"]
    assert hosts["codex"]["usd"] == pytest.approx((12_000 * 1.25 + 40 * 5) / 1e6) == hosts["claude"]["usd"] / 3


def test_an_unknown_price_is_not_zero(tmp_path):
    path = save(tmp_path / "a.jsonl", dsh([replace(move, model="home-made") for move in moves(3)]))
    assert figures(path)["total"]["usd"] is None
    assert "No price is known for home-made" in run(path).stdout


def test_a_session_where_dopt_only_costs_shows_a_loss(tmp_path):
    path = save(tmp_path / "a.jsonl", claude(moves(2, lines=1)))
    assert figures(path)["total"]["net_percent"] < 0
    assert "would have added" in run(path).stdout


def test_with_every_saving_off_nothing_changes(log, dopt_home):
    from dopt.core.config.modes import MODES

    dopt_home.mkdir()
    (dopt_home / "config.toml").write_text("[modes]\n" + "".join(f"{name} = false\n" for name in MODES))
    total = figures(log)["total"]
    assert total["prompt_tokens"] == total["prompt_tokens_with_dopt"] == sum(m.cached + m.fresh for m in LONG)
    assert total["net_percent"] == 0


def test_options_steer_the_engine(log):
    def saved(*words):
        return figures(log, "--no-ageing", *words)["total"]["raw_percent"]

    assert figures(log)["total"]["raw_percent"] > saved() > saved("--no-elide")
    assert saved("--budget", "100000") == saved("--budget", "Bash=100000") == saved("--no-elide")
    save(log, claude(moves(9, lines=45)))
    assert saved("--depth", "Extreme") > saved()


def test_only_leaves_other_tools_alone(tmp_path):
    rows = claude(LONG)
    for row in rows[4::6]:
        row["message"]["content"][0]["name"] = "Other"
    path = save(tmp_path / "a.jsonl", rows)
    assert figures(path)["tools"]["Other"]["removed_chars"] > 0
    tools = figures(path, "--only", "bash")["tools"]
    assert tools["Bash"]["removed_chars"] > 0 == tools["Other"]["removed_chars"]
    with pytest.raises(DoptError, match=r"no call to 'bsh'.*Bash"):
        run(path, "--only", "bsh")


def test_one_late_rewrite_saves_less(log):
    report = figures(log, "--compare-placement")
    assert report["late_rewrite"]["usd"] == report["total"]["usd"]
    assert 0 < report["late_rewrite"]["raw_percent"] < report["total"]["raw_percent"]
    assert "one late rewrite" in run(log, "--compare-placement").stdout


def test_a_missed_target_exits_with_2(log):
    assert [run(log, "--target", target).exit_code for target in ("1", "99%")] == [0, 2]


@pytest.mark.parametrize("most", [1, 12, 25, 40])
def test_the_report_keeps_to_its_length_and_keeps_the_verdict(tmp_path, most):
    for seed in range(30):
        save(tmp_path / "logs" / f"{seed}.jsonl", dsh(moves(1, seed, 1), f"s{seed}"))
    printed = run(tmp_path / "logs", "--max-lines", most).stdout
    assert len(printed.splitlines()) <= most and "dopt would have" in printed


@pytest.mark.parametrize(
    "words",
    [("--target", "lots"), ("--target", "nan"), ("--budget", "Bash=9"), ("--model", "home-made"), ("missing.jsonl",)],
)
def test_bad_input_is_named(log, words):
    with pytest.raises(DoptError, match=words[-1]):
        run(log, *words)


def test_json_goes_to_a_file_and_never_over_a_log(log, tmp_path):
    run(log, "--json", tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_text())["total"]["requests"] == 45
    other = save(tmp_path / "other.jsonl", pi(moves(1)))
    with pytest.raises(DoptError, match="is a log"):
        run(log, "--json", other)


def test_strangers_and_damage_are_reported_and_the_rest_is_measured(log):
    log.write_bytes(log.read_bytes() + b'{"type": "new"}\n{"torn')
    log.with_name("data.jsonl").write_text('{"a": 1}\n')
    log.with_name("notes.txt").write_text("hello")
    done = run(log.parent)
    assert "data.jsonl: not a session log" in done.stderr and "notes.txt" in done.stderr
    assert "1 torn and 1 unknown line" in done.stdout and done.exit_code == 0


@pytest.mark.parametrize("parallel", [False, True])
def test_copies_and_forks_count_each_request_once(log, monkeypatch, parallel):
    alone = figures(log)["total"]
    os.utime(save(log.with_name("start.jsonl"), claude(LONG[:20], "s0")), (1, 1))
    os.utime(save(log.with_name("copy.jsonl"), claude(LONG, "s2")), (0, time.time() + 5))
    monkeypatch.setattr(survey, "PARALLEL_FROM_BYTES", 0 if parallel else 10**12)
    report = figures(log.parent)
    assert {row["id"]: row["requests"] for row in report["sessions"]} == {"s0": 20, "s1": 25}
    assert report["left_out"] == {"copy": [str(log.with_name("copy.jsonl"))]}
    assert report["total"]["usd"] == pytest.approx(alone["usd"])
    assert report["total"]["net_percent"] == pytest.approx(alone["net_percent"], abs=0.1)


def test_subagents_count_with_their_session(log):
    save(log.parent / "s1/subagents/agent-a.jsonl", claude(moves(5, seed=1), isSidechain=True, agentId="a"))
    assert [(row["id"], row["requests"]) for row in figures(log.parent)["sessions"]] == [("s1", 50)]


def test_sessions_that_ran_with_dopt_are_not_counted_again(log):
    marked = moves(9, seed=1)
    marked[-1].output += "\n[dopt: lines 4-90 left out; recover r12]"
    proxied, offered = codex(moves(9, seed=2), "s3"), dsh(moves(9, seed=3), "s4")
    proxied[1]["payload"] |= {"role": "developer", "content": "<tools>\n- mcp__dopt\n</tools>"}
    offered[3]["data"]["header"]["tools"].append({"name": "recover"})
    alone = figures(log)["total"]
    for n, rows in enumerate((claude(marked, "s2"), proxied, offered)):
        save(log.with_name(f"{n}.jsonl"), rows)
    assert figures(log.parent)["total"] == alone
    assert "3 logs already ran with dopt" in " ".join(run(log.parent).stdout.split())


def test_a_running_session_is_found_only_on_request():
    running = [replace(move, at=move.at - START + int(time.time())) for move in moves(2)]
    path = save(Path.home() / ".claude/projects/shop/a.jsonl", claude(running))
    with pytest.raises(DoptError, match="--include-live"):
        run()
    assert figures("--include-live")["total"]["requests"] == figures(path)["total"]["requests"] == 2


def test_a_logs_text_stays_text(tmp_path):
    rows = pi(moves(1))
    rows[0]["cwd"], rows[1]["message"]["content"] = "", "[red]\x1b[2J"
    printed = run(save(tmp_path / "a.jsonl", rows)).stdout
    assert "[red]␛[2J" in printed and "\x1b" not in printed


def test_a_host_that_dopt_cannot_attach_to_never_raises_the_headline(log, monkeypatch):
    for module in ("figures", "survey"):  # as though pi had only its log reader
        monkeypatch.setattr(f"dopt.core.measure.{module}.hosts_with", lambda _part: ["claude"])
    alone = figures(log)
    other = save(log.with_name("pi.jsonl"), pi(moves(90, seed=1)))
    both = figures(log.parent)
    assert both["headline"] == alone["headline"] and both["hosts"]["pi"]["net_percent"] > 0
    assert both["total"]["usd_saved"] == pytest.approx(alone["total"]["usd_saved"], abs=1e-5)
    assert both["total"]["usd"] == pytest.approx(sum(row["usd"] for row in both["hosts"].values()))
    assert run(other).stdout.startswith("dopt would have saved nothing, as it cannot attach to pi.")


def test_the_saving_is_a_share_of_the_whole_bill(tmp_path):
    rows = claude(LONG)
    quiet = figures(save(tmp_path / "a.jsonl", rows))["total"]
    rows[-2]["message"]["usage"]["output_tokens"] = 500_000
    wordy = figures(save(tmp_path / "a.jsonl", rows))["total"]
    assert wordy["net_percent"] == pytest.approx(100 * wordy["usd_saved"] / wordy["usd"], abs=0.01)
    assert 0 < wordy["net_percent"] < quiet["net_percent"] / 2


def test_the_bill_is_split_and_the_advice_names_what_a_pause_cost(tmp_path):
    first, second, third = moves(3, lines=1)
    played = [
        replace(first, cached=0, fresh=10_000),
        replace(second, cached=10_000, fresh=2000),
        replace(third, cached=0, fresh=13_000, at=START + 3000),
    ]
    report = figures(save(tmp_path / "a.jsonl", claude(played)))
    split = {name: part["usd"] * 1e6 for name, part in report["hosts"]["claude"]["split"].items()}
    expected = {"reads": 3000, "writes": 3000 * 3.75, "misses": 12_000 * 3.75, "head": 37_500, "output": 120 * 15}
    assert split == pytest.approx(expected) and sum(split.values()) == pytest.approx(report["total"]["usd"] * 1e6)
    advice = report["advice"][0]
    assert (advice["kind"], advice["usd"]) == ("pause", pytest.approx(12_000 * (3.75 - 0.3) / 1e6))


def test_fast_mode_an_advisor_and_a_subagent_in_progress_rows_are_priced_as_in_the_report(tmp_path):
    played = [replace(move, model="claude-opus-4-8") for move in moves(3, lines=1)]
    rows = claude(played) + as_progress([row for move in moves(2, seed=1, lines=1) for row in claude_rows(move)])
    half = {"type": "message", "cache_creation_input_tokens": 6000, "output_tokens": 20}
    advisor = {"type": "advisor_message", "model": "claude-opus-5", "input_tokens": 90_000, "output_tokens": 900}
    rows[4]["message"]["usage"] |= {"speed": "fast", "iterations": [half, advisor, half]}
    path = save(Path.home() / ".claude/projects/shop/a.jsonl", rows)
    total, reported = figures(path), spending_report(Store(None), Config(), "day").total
    assert total["total"]["requests"] == 5 and total["total"]["usd"] == pytest.approx(reported.usd)
    assert sum(part["usd"] for part in total["total"]["split"].values()) == pytest.approx(reported.usd, abs=1e-5)
    assert "fast" in [advice["kind"] for advice in total["advice"]]


def test_output_that_a_log_has_not_counted_is_estimated(tmp_path):
    path = save(tmp_path / "a.jsonl", claude([replace(moves(1)[0], text="A long answer. " * 1000)]))
    assert 3000 < figures(path)["total"]["split"]["output"]["usd"] / 15e-6 < 5000


def test_opencodes_sessions_are_measured_from_its_database():
    path = opencode(Path.home() / ".local/share/opencode/opencode.db", LONG)
    opencode(path, LONG[:9], "a-fork")
    opencode(path, [replace(move, at=move.at + 1) for move in moves(3, seed=1)], "child", parent="s1")
    total = figures()["hosts"]["opencode"]
    assert total["requests"] == 48 and total["net_percent"] > 0
    assert figures(path)["hosts"]["opencode"] == total


def test_a_session_in_dopts_store_is_left_out_with_its_subagents(log, engine):
    save(log.parent / "s1/subagents/agent-a.jsonl", claude(moves(5, seed=1), isSidechain=True, agentId="a"))
    save(log.with_name("b.jsonl"), claude(moves(2, seed=2), "s2"))
    engine.handle({"event": "start", "session": "s1", "host": "claude"})
    report = figures(log.parent)
    assert report["total"]["requests"] == 2 and len(report["left_out"]["with_dopt"]) == 2
