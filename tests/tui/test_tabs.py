"""Each tab's figures and actions."""

import time

import pytest

from dopt.core.base.display import percent
from dopt.core.billing.bill import bill_of
from dopt.core.config.modes import MODES
from dopt.core.demo import player, script
from dopt.core.demo.harness import ScriptedStep
from dopt.core.memory.file import notes_path
from dopt.core.store import totals
from dopt.tui.actions import ACTIONS, TABS
from dopt.tui.figures import dollars
from tests.tui.driver import NARROW, WIDE, opened

ALL, LOSSLESS = len(MODES), sum(mode.grade == "lossless" for mode in MODES.values())


def run(command, output):
    return ScriptedStep("", "Bash", {"command": command}, output)


async def test_the_overview_has_the_bill_the_saving_the_ageings_and_the_countdown(busy, workspace, store):
    busy.engine.handle({"event": "command", "session": "first", "text": "age"})
    busy.step(ScriptedStep("Done."))
    bill = bill_of(totals.read(store, totals.of_session("first")))
    async with opened(workspace) as user:
        await user.sees(dollars(bill.usd), percent(bill.net_percent), "Saved, est.", "Cache left", "window: 200k")
        assert "▲" in user.row("step└")
        clock = user.board.pane.cards["cache"].headline.value
        await user.until(lambda: user.board.pane.cards["cache"].headline.value != clock)
        await user.press(*["down"] * 8)
        await user.sees("system prompt", "tool definitions", "skills", "MCP servers", "instruction files")
        await user.press("end")
        await user.sees("Largest results")


async def test_a_loss_an_unknown_price_and_a_cold_cache_are_shown_as_such(engine, workspace):
    engine.handle({"event": "start", "session": "s", "model": "home-made", "workspace": str(workspace), "level": 4})
    engine.handle({"event": "assistant", "session": "s", "usage": {"input": 9000}, "at": time.time() - 9000})
    async with opened(workspace) as user:
        await user.sees("unknown", "expired")
        assert user.board.pane.cards["net"].headline.value.startswith("-")
        assert "$" not in user.screen


async def test_per_tool_has_this_session_beside_all_time(busy, workspace):
    async with opened(workspace, WIDE) as user:
        await user.press("p")
        await user.sees("Bash", "terminal", "all time", "failures to store")


async def test_one_grade_is_open_at_a_time_and_modes_grades_and_depth_switch(busy, workspace, choices):
    async with opened(workspace) as user:
        await user.press("v")
        await user.sees(f"on {ALL}/{ALL}", "ageing")
        await user.press("enter")
        await user.sees("columns")
        assert "ageing" not in user.screen
        await user.press("down", "down", "space")
        await user.sees(f"on {ALL - 1}/{ALL}", f"◐ {LOSSLESS - 1}/{LOSSLESS}", "padding in tables", "nothing to undo")
        assert not choices().modes["columns"]
        await user.press("home", "space")
        await user.sees(f"on {ALL}/{ALL}")
        await user.press("space", "d", "d")
        await user.sees(f"on {ALL - LOSSLESS}/{ALL}")
        await user.until(lambda: choices().depth.name == "extreme")
        await user.click("○ off")
        await user.until(lambda: choices().modes["terminal"])
        await user.click(" standard  deep")
        await user.until(lambda: choices().depth.name == "standard")


async def test_a_mode_that_cannot_act_says_why(engine, workspace):
    engine.handle({"event": "start", "session": "s", "workspace": str(workspace), "can": {"age": False}})
    async with opened(workspace, WIDE) as user:
        await user.press("v")
        await user.sees("! ageing", "this host cannot rewrite its history")


async def test_results_are_searched_by_their_output_and_compared(busy, workspace):
    async with opened(workspace) as user:
        await user.press("e", "slash", *"INVOICE.PY ->", "enter")
        await user.sees("results: 1", "docker compose")
        await user.press("enter")
        await user.sees("Original", "copying shop/load/invoice.py", "shortened by terminal")
        await user.press("n")
        await user.until(lambda: user.app.screen.pager.top > user.app.screen.pair.original.index("shop/load/invoice"))
        await user.press("tab", "slash", *"recover r", "enter")
        await user.sees("The model sees", "[dopt:")
        await user.press("slash", *"zebra", "enter")
        await user.until(lambda: [each.message for each in user.app._notifications] == ["not found: zebra"])
        await user.press("a")
        await user.sees("command: docker compose up")
        await user.press("f1")
        await user.sees("Go to the next match")
        await user.press("escape", "escape", "escape")
        await user.sees("git diff")


async def test_a_path_is_shown_from_the_workspace_and_keeps_its_files_name(busy, workspace):
    async with opened(workspace) as user:
        await user.press("e", "slash", *"coupons_service", "enter")
        await user.sees("Read …/", "/coupons/coupons_service.py")
    async with opened(workspace, WIDE) as user:
        await user.press("e")
        await user.sees("Read services/storefront/src/shop/domain/checkout/checkout_service.py")


async def test_no_character_typed_in_a_box_is_taken_for_a_key(busy, workspace):
    typed = "q:?3[] x/"
    async with opened(workspace) as user:
        await user.press("e", "slash", *typed)
        assert user.board.pane.search.value == typed
        await user.press("escape")
        await user.sees("git diff")
        await user.press("enter", "slash", *typed)
        assert user.app.screen.search.value == typed


async def test_the_cursor_stays_on_its_result_while_more_come(agent, workspace):
    for word in ("one", "two", "three"):
        agent.step(run(f"echo {word}", f"said {word}"))
    async with opened(workspace, WIDE) as user:
        await user.press("e")
        await user.sees("said three")
        await user.press("down")
        await user.sees("said two")
        agent.step(run("echo four", "said four"))
        await user.sees("echo four")
        assert "said two" in user.screen and user.board.pane.table.has_focus


async def test_results_beyond_the_first_page_are_reached(agent, workspace):
    for number in range(230):
        agent.step(run(f"echo n{number}.", "ok"))
    async with opened(workspace) as user:
        await user.press("e")
        await user.sees("results: 200+")
        await user.press("end")
        await user.sees("results: 230")
        await user.press("end")
        await user.sees("echo n0.")


async def test_a_result_of_five_megabytes_opens_and_scrolls_to_its_end(agent, workspace):
    agent.step(run("make", "".join(f"unit {number} of the build is fine\n" for number in range(160_000)) + "the end"))
    async with opened(workspace) as user:
        await user.press("e")
        await user.sees("make")
        await user.press("enter", "tab")
        await user.sees("unit 0 of")
        await user.press("end")
        await user.sees("160001", "the end")
        await user.pilot.click("#original", offset=(58, 1))  # the top of its scroll bar
        await user.sees("unit 0 of")


async def test_the_ledger_filters_and_leads_to_the_evidence(busy, workspace):
    async with opened(workspace) as user:
        await user.press("l")
        await user.sees("c1", "c3")
        await user.press("f")
        await user.sees("No claim is in this state")
        await user.press("f", "f")
        await user.sees("✕ false")
        assert "c1" not in user.screen
        await user.click("true 2")
        await user.press("end", "enter")
        await user.sees("pytest -v", "Original", "total is 1998")


async def test_a_shell_is_reset_only_after_a_yes(busy, workspace):
    async with opened(workspace, WIDE) as user:
        await user.press("h")
        await user.sees("1 open", "idle", str(user.board.snapshot.summary.status["shell"]["pid"]))
        await user.press("x", "x", "enter", "n")
        assert user.board.answer is None
        await user.press("x", "y")
        await user.sees("No shell is open")


async def test_tools_are_shown_removed_and_hidden(busy, workspace, choices, dopt_home):
    async with opened(workspace, WIDE) as user:
        await user.press("t")
        await user.sees("grep -rc {{word}} services")
        await user.press("x", "y")
        await user.loses("◆ custom")
        assert not list((dopt_home / "tools").iterdir())
        await user.press("u")
        await user.sees("Hide mcp__figma__get_design")
        assert not choices().hidden_tools
        await user.press("y")
        await user.sees("◌ hiding")
        assert {
            "mcp__linear__create_issue",
            "mcp__figma__get_design",
        } <= choices().hidden_tools and "Bash" not in choices().hidden_tools
        busy.step(ScriptedStep("Done."))
        await user.sees("○ hidden")
        await user.press("home", "space")
        await user.sees("Hide Bash in every project?")
        await user.press("y")
        await user.until(lambda: "Bash" in choices().hidden_tools)
        await user.sees("◌ hiding")
        await user.press("space")
        await user.until(lambda: "Bash" not in choices().hidden_tools)


async def test_a_note_is_found_and_forgotten(busy, workspace, tmp_path):
    async with opened(tmp_path / "user") as user:
        await user.press("m")
        await user.sees("项目: 2")
        await user.press("slash", *"cent off", "enter")
        await user.sees("项目: 1", "Checkout totals")
        await user.press("x", "y")
        await user.sees("No note matches")
    notes = notes_path(workspace).read_text()
    assert "Checkout totals" not in notes and "Fixed" in notes


async def test_history_is_by_day_project_or_model_and_a_reset_takes_two_steps(busy, workspace, store):
    async with opened(workspace) as user:
        await user.press("y")
        await user.sees(time.strftime("%Y-%m-%d"), timeout_s=60)
        bill = bill_of(totals.read(store, totals.ALL_TIME))
        for name in (time.strftime("%Y-%m-%d"), "my project", "claude-sonnet-4-5"):
            await user.sees(name)
            assert user.board.pane.table.current.usd == pytest.approx(bill.usd, abs=1e-5)
            assert user.board.pane.table.current.saved_usd == pytest.approx(bill.net_usd)
            await user.press("f")
        await user.press("x")
        await user.sees("Clear the all-time figures?")
        assert totals.read(store, totals.ALL_TIME)
        await user.press("y")
        await user.told("cleared")
    assert not totals.read(store, totals.ALL_TIME) and totals.read(store, totals.of_session("first"))


@pytest.mark.parametrize("size", [NARROW, WIDE])
async def test_markup_and_escapes_show_as_text(agent, workspace, size):
    nasty = "[b]x[/b][/nope]\x1b[31m\x9b\u202e@age"
    agent.user(f"{nasty} said the user")
    agent.step(run(nasty, nasty))
    agent.step(ScriptedStep("", "claim", {"action": "add", "text": nasty, "channel": "guessed"}))
    saved = {"name": "odd", "description": nasty, "parameters": {}, "command": "true"}
    agent.step(ScriptedStep("", "custom_tool", {"action": "save", **saved}))
    agent.engine.handle({"event": "notice", "session": "first", "topic": "odd", "text": nasty})
    async with opened(workspace, size) as user:
        for keys in (
            ["e"],
            ["end", "enter"],
            ["escape", "l"],
            ["m"],
            ["t", "enter"],
            ["escape", "s"],
            ["escape", "exclamation_mark"],
        ):
            await user.press(*keys)
            await user.until(lambda: user.screen.count("[b]x[/b]") > (user.app.screen is user.board) * 1)
            assert not {"\x1b", "\x9b", "\u202e"} & set(user.screen)


@pytest.mark.parametrize("size", [(20, 6), NARROW, (150, 24), (80, 50)])
async def test_every_tab_draws_at_any_size_empty_or_full(engine, workspace, size):
    async with opened(workspace, size) as user:
        for filled in (False, True):
            if filled:
                list(script.turn(player.start(engine, workspace, "first", "dsh"), 0))
            for tab in TABS:
                await user.press(ACTIONS[tab].keys)
                await user.until(lambda tab=tab: user.board.tab == tab and user.board.pane.data is not None)
                await user.pilot.pause()
                assert not user.board.problems
                assert size[0] < 60 or all(
                    each.region.right <= size[0] for each in user.board.query("FlatButton, Input, KeyedTable")
                )
