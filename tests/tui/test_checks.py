"""Limits, the budget, cache misses, signs of harm, the trial, and the alerts that follow."""

import random
import time

from dopt.core.demo.harness import ScriptedStep
from dopt.core.session import trial
from dopt.core.signals.misses import misses_by_step
from dopt.core.store import trial_units
from dopt.tui.figures import dollars
from tests.tui.driver import MEDIUM, WIDE, opened


def report_limit(agent, used_percent):
    window = {"window_s": 18_000, "used_percent": used_percent, "resets_at": agent.started + 600}
    agent.engine.handle({"event": "limits", "session": agent.session, "windows": [window]})


async def test_a_limit_is_a_gauge_and_when_nearly_used_an_alert(agent, workspace):
    report_limit(agent, 40)
    async with opened(workspace, MEDIUM) as user:
        await user.sees("claude 5-hour limit ━━━───── 40% used")
        assert not user.board.problems
        report_limit(agent, 93)
        await user.sees("! claude's 5-hour limit is 93% used", "resets in 9 min")
        assert len(user.board.problems) == 1


async def test_spending_over_the_budget_is_an_alert(busy, workspace, dopt_home):
    (dopt_home / "config.toml").write_text("daily_budget_usd = 0.05")
    async with opened(workspace, MEDIUM) as user:
        await user.sees("of $0.05 ━━━━━━", "over the daily budget of $0.05")
        await user.press("c")
        await user.sees("daily budget  ")


async def test_only_a_large_cache_of_an_agent_that_waits_is_an_alert_before_it_lapses(engine, tmp_path, workspace):
    for name, tokens, idle_s, calls in (
        ("large", 90_000, 200, []),
        ("small", 9000, 200, []),
        ("fresh", 90_000, 10, []),
        ("lapsed", 90_000, 400, []),
        ("busy", 90_000, 200, [{"id": "1", "name": "Bash", "arguments": {}}]),
    ):
        engine.handle(
            {"event": "start", "session": name, "model": "claude-sonnet-4-5", "workspace": str(tmp_path / name)}
        )
        usage, at = {"cache_write": tokens}, time.time() - idle_s
        engine.handle({"event": "assistant", "session": name, "usage": usage, "at": at, "calls": calls})
    async with opened(workspace, MEDIUM) as user:
        await user.sees("large: its cache of 90.0k tokens expires in 1 min; going on after that costs $0.31 more")
        assert len(user.board.problems) == 1


async def test_a_miss_is_marked_on_the_plot_with_its_cause_and_cost(agent, workspace, store):
    for lag_s in (1000, 990, 980, 0, 0):
        agent.lag_s = lag_s
        agent.step(ScriptedStep("", "Bash", {"command": f"echo {agent.steps}"}, "ok"))
    cost = dollars(misses_by_step(store, "first")[4].usd)
    async with opened(workspace, MEDIUM) as user:
        await user.sees(f"cache miss, idle too long: {cost}")
        assert user.row("▼").index("▼") == user.row("step└").index("✕")
        await user.press("c")
        await user.sees("1× idle too long", f"cost {cost}")


async def test_a_recovery_is_a_sign_of_harm(busy, workspace):
    async with opened(workspace, WIDE) as user:
        await user.press("c")
        await user.sees("No sign that the agent needed", "No trial yet")
        busy.step(ScriptedStep("", "recover", {"id": "r20"}))
        busy.step(ScriptedStep("Done."))
        await user.sees(f"that dopt had cut: 1× in {busy.steps} steps", "fetched an original back r20")


async def test_the_trial_shows_both_groups_and_its_interval(engine, workspace, store):
    trial.switch_on(store, 0.5)
    chance = random.Random(1)
    for number in range(80):
        unit, usd = trial_units.begin(store, "claude", held_out=number % 2 == 0), chance.uniform(0.9, 1.1)
        trial_units.add(store, unit, "m", steps=10, turns=1, usd=usd * (0.7 if number % 2 else 1))
    async with opened(workspace, WIDE) as user:
        await user.press("c")
        await user.sees("50% of new sessions", "lower with savings", "about the same")
        assert user.row("(95%").index("┼") < user.row("(95%").index("●") and "$0.70" in user.row("cost a turn")
