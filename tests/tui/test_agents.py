"""The table of agents, the selection, and the list of all sessions."""

import time
from pathlib import Path

import pytest
from textual import events

from dopt.core.demo import player
from dopt.core.demo.harness import ScriptedStep
from dopt.core.store import sessions
from tests.core.logs.writers import claude, moves, save
from tests.tui.driver import MEDIUM, NARROW, WIDE, opened


@pytest.fixture
def others(agent, engine, tmp_path):
    """`api` is in the middle of a turn, and `docs` has ended its own."""
    found = []
    for name, host, last in (
        ("api", "codex", ScriptedStep("", "Bash", {"command": "make"})),
        ("docs", "dsh", ScriptedStep("Done.")),
    ):
        (tmp_path / name / ".git").mkdir(parents=True)
        (tmp_path / name / ".git" / "HEAD").write_text(f"ref: refs/heads/{name}-work\n")
        found.append(player.start(engine, tmp_path / name, name, host, level=1))
        found[-1].user(f"Work on the {name}")
        found[-1].step(last)
    return found


async def test_one_agent_has_no_table(busy, workspace):
    async with opened(workspace, WIDE) as user:
        await user.sees("waits for you", "Checkout totals")
        assert "project and branch" not in user.screen and "Choose agent" not in user.screen


async def test_each_agent_has_a_row_with_its_figures_on_every_tab(others, workspace):
    async with opened(workspace, WIDE) as user:
        await user.sees("all 3", "2 waiting", "Choose agent")
        api, docs = user.row("api api-work"), user.row("docs docs-work")
        assert all(text in api for text in ("codex", "● working", "of 200k", "$", "min", "1 light", "%"))
        assert "waits for you" in docs and "▶ my project" in user.screen
        for key in "pvelhtmcz":
            await user.press(key)
            await user.sees("api api-work", "docs docs-work", "all 3")


@pytest.mark.parametrize("size", [NARROW, MEDIUM])
async def test_a_tier_goes_to_the_selected_agent_even_in_one_burst_with_the_arrow(others, workspace, choices, size):
    async with opened(workspace, size) as user:
        await user.sees("▶ my proj")
        for key in ("down", "3", "down", "4"):
            user.app.post_message(events.Key(key, key if key.isdigit() else None))
        await user.told("tier 4")
        assert [choices(name).level for name in ("first", "api", "docs")] == [2, 3, 4]
        await user.press("e", "K", "0")
        await user.sees("▶ api", "Bash make")
        await user.told("tier 0")
        assert choices("api").level == 0
        await user.click("  my proj")
        await user.sees("▶ my proj")


async def test_the_selection_stays_while_agents_come_and_go(others, agent, engine, workspace):
    async with opened(workspace, MEDIUM) as user:
        player.start(engine, workspace, "newer", "opencode")
        await user.sees("all 4")
        assert user.board.snapshot.selected.id == "first" and "claude" in user.row("▶") and "opencode" in user.screen
        await user.press("down")
        await user.sees("▶ api")
        agent.end()
        others[0].end()
        await user.sees("all 3", "○ ended")
        assert "ended" in user.row("▶ api")
        await user.press("down")
        await user.sees("▶ docs", "all 2")


async def test_an_agent_that_sends_nothing_in_the_middle_of_a_turn_is_not_said_to_work(others, workspace, store):
    store.query("UPDATE sessions SET updated = ? WHERE id = 'api'", time.time() - 400)
    async with opened(workspace, MEDIUM) as user:
        await user.sees("silent 6 min")
        assert "silent" in user.row("api api-work")


async def test_twenty_agents_scroll_and_their_total_stays(agent, engine, tmp_path, workspace):
    for number in range(19):
        engine.handle({"event": "start", "session": f"s{number}", "workspace": str(tmp_path / f"p{number}")})
    async with opened(workspace) as user:
        await user.sees("all 20", "Overview")
        await user.press("shift+tab", "shift+tab", "end")
        await user.sees("▶ p18", "all 20", "Overview")


async def test_the_list_of_sessions_picks_any_or_follows_the_newest(busy, engine, workspace, choices):
    async with opened(workspace, WIDE) as user:
        engine.handle({"event": "start", "session": "kid", "parent": "first", "host": "claude"})
        player.start(engine, workspace, "second", "codex").user("A second task")
        await user.press("s")
        await user.sees("└ kid")
        await user.press("enter", "4")
        await user.told("tier 4")
        assert (choices("first").level, choices("second").level) == (2, 4)
        await user.press("s", *"checkout")
        await user.loses("Follow the newest")
        await user.press("enter", "3")
        await user.told("tier 3")
        await user.press("s")
        await user.sees("✓ my project")
        await user.press("pageup", "down", "enter")
        await user.sees("Reasoning tier of the next session")
        await user.press("1")
        await user.told("for the next session")
        assert (choices("first").level, choices("second").level) == (3, 4)


async def test_an_agent_in_another_folder_is_followed_and_stays_on_screen_when_it_ends(busy, tmp_path):
    async with opened(tmp_path / "user") as user:
        await user.sees("waits for you", "Next step")
        busy.end()
        await user.sees("○ ended", "No agent is running", "Next step", "the next session")


async def test_an_agent_without_dopt_is_a_read_only_row_with_what_it_would_have_saved(workspace, store, choices):
    save(Path.home() / ".claude/projects/p/s1.jsonl", claude(moves(40)))
    async with opened(workspace, WIDE) as user:
        await user.sees("recent sessions (1)", "◇ without dopt", "Fix the cart", "could save", timeout_s=60)
        await user.press("down")
        await user.sees("dopt would save", "Read-only", "Tokens sent to the model at each step")
        await user.press("3", "v", "space", "e")
        await user.sees("pytest -v")
        assert user.board.answer.is_error and choices().level == 0 and all(choices().modes.values())
        replayed = user.app.feed.shown.store.path
        await user.press("s")
        await user.sees("Follow the newest", "✓ ")
        assert "Fix the cart" in user.row("✓ ")
    assert not sessions.newest(store, 1) and not replayed.parent.exists()
