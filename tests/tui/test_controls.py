"""Chips, verbs, threshold, status and the palette."""

from textual.widgets import OptionList

from dopt.core.config.model import Config
from dopt.core.demo.harness import ScriptedStep
from dopt.core.protocol.tiers import TIERS
from dopt.core.store import settings
from dopt.core.verbs.grammar import VERBS
from dopt.core.verbs.tiers import tier_tokens
from dopt.tui import feed
from tests.tui.driver import MEDIUM, WIDE, opened


async def test_the_smallest_screen_shows_chips_costs_verbs_threshold_and_status_at_once(busy, workspace):
    async with opened(workspace) as user:
        await user.sees(
            "Tiers",
            "Tools",
            "Ledger",
            "Resend rules",
            "auto-resend off",
            "bash · idle",
            "3 claims",
            "1 custom",
            "? Help",
        )
        names, costs = user.row("4 multi-agent"), user.row("+0 tokens")
        for number, tier in enumerate(TIERS):
            start = names.index(f"{number} {tier.name}")
            assert f"+{tier_tokens(Config(), number)} tokens" in costs[max(start - 4, 0) : start + len(tier.name) + 6]


async def test_a_tier_is_pending_until_the_agents_next_step(agent, workspace, choices):
    async with opened(workspace) as user:
        for number in (0, 1, 2, 3, 4):
            await user.press(str(number))
            await user.told(f"tier {number}")
            assert choices().level == number
        await user.sees("◌ pending")
        agent.step(ScriptedStep("Done."))
        await user.loses("pending")
        await user.click("1 light")
        await user.until(lambda: choices().level == 1)


async def test_with_no_agent_it_says_how_to_start_one_and_a_choice_goes_to_the_next(engine, workspace, choices):
    async with opened(workspace, MEDIUM) as user:
        await user.sees("No agent is running", "dopt run claude", "Reasoning tier of the next session")
        await user.press("r")
        await user.told("nothing to rearm")
        await user.press("3")
        await user.sees("3 deep · for the next session")
        engine.handle({"event": "start", "session": "new", "host": "dsh", "workspace": str(workspace)})
        await user.sees("waits for you", "dopt is attached")
        assert choices("new").level == 3 and "next session" not in user.row("Reasoning tier")


async def test_the_verbs_answer_in_the_last_action_pane(busy, workspace, choices):
    async with opened(workspace, WIDE) as user:
        await user.press("r", "a")
        await user.sees("pending: resend, ageing")
        assert choices().rearm_asked and choices().age_asked
        await user.press("t")
        await user.sees("custom tools: count_calls", "Never called")
        await user.press("l")
        await user.told("3 claims · 1 disproved")
        await user.press("i")
        await user.sees("● 2 standard", TIERS[4].adds, "Give numbers.")
        await user.press("escape")
        await user.click("Resend rules")
        await user.told("sent again")


async def test_the_threshold_commits_on_enter_or_blur_and_never_on_a_key(agent, workspace, choices, store):
    async with opened(workspace, MEDIUM) as user:
        await user.press("n", "0", "x", "3", "q", "4")
        agent.step(ScriptedStep("Done."))  # a refresh in the middle of typing
        await user.sees("Next step")
        assert user.board.controls.threshold.has_focus and user.board.controls.threshold.value == "034"
        assert (choices().rearm, choices().level) == (0, 2)
        await user.press("enter")
        await user.sees("resent every 34", "auto-resend 34", "messages apart")
        await user.press("n", "7", "tab")
        await user.sees("resent every 7")
        await user.press("n", "9", "escape")
        await user.sees("auto-resend 7")
        await user.press("n", "backspace", "enter")
        await user.sees("auto-resend off")
        await user.loses("resent every")
        settings.write(store, settings.of_session("first"), "rearm", 5)
        await user.sees("auto-resend 5")


async def test_an_unchanged_threshold_sends_nothing(agent, workspace, store):
    async with opened(workspace, MEDIUM) as user:
        await user.press("n", "enter", "n", "0", "tab", "n")
        settings.write(store, settings.of_session("first"), "rearm", 8)
        await user.sees("resent every 8")
        await user.press("enter")
        assert user.board.answer is None and not user.board.writes


async def test_it_refreshes_by_the_clock_when_nothing_is_written(agent, workspace, monkeypatch):
    monkeypatch.setattr(feed, "POLL_S", 0.5)
    agent.engine.handle({"event": "call", "session": "first", "tool": "shell_run", "arguments": {"command": "true"}})
    async with opened(workspace) as user:
        await user.sees("idle ")
        first = int(user.screen.partition("idle ")[2].split()[0])
        await user.sees(f"idle {first + 3} s")


async def test_the_palette_has_every_verb_and_runs_actions_and_typed_lines(busy, workspace, choices):
    async with opened(workspace) as user:
        await user.press("ctrl+p")
        await user.sees("tier: 3 deep")
        listed = {option.hit.text for option in user.app.screen.query_one(OptionList).options}
        assert listed >= {f"dopt {verb}" for verb in VERBS}
        await user.press(*"multi", "enter")
        await user.until(lambda: choices().level == 4)
        await user.command("/dopt rearm 12")
        await user.until(lambda: choices().rearm == 12)
        await user.command("level loud")
        await user.told("'loud' is no tier")
        await user.command("savings depth")
        await user.until(lambda: choices().depth.name == "deep" and user.board.tab == "savings")
        await user.command("stats")
        await user.sees("dopt stats", "cache hit rate")
        await user.press("slash", *"tool: res", "enter")
        await user.sees("tool: results")
        await user.press("escape", "tab", "tab", "tab")
        await user.until(lambda: user.board.last.has_focus)
        await user.press("enter")
        await user.sees("cache hit rate")


async def test_help_is_about_the_focused_pane_and_escape_backs_out(busy, workspace):
    async with opened(workspace) as user:
        await user.press("v", "question_mark")
        await user.sees("Each switch acts", "Go to the next savings depth")
        await user.press("escape", "n", "f1")
        await user.sees("A model drifts")
        await user.press("escape", "escape", "z")
        await user.loses("multi-agent")
        await user.press("escape")
        await user.sees("multi-agent")
        await user.press("right", "right_square_bracket", "left")
        await user.until(lambda: user.board.tab == "results")
        await user.press("q")
    assert user.app.return_code == 0
