"""What is broken gives a message, and the dashboard carries on."""

import asyncio
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

from dopt.core.config.model import Config
from dopt.core.demo.harness import ScriptedStep
from dopt.core.report.spending import refresh_today
from tests.tui.driver import WIDE, opened


async def test_a_locked_store_refuses_a_key_and_takes_it_once_it_is_free(agent, workspace, store, choices):
    async with opened(workspace, WIDE) as user:
        with closing(sqlite3.connect(store.path, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            await user.press("4", "v")
            assert user.board.writes and user.board.tab == "savings"
            await user.told("database is locked")
        assert choices().level == 2
        await user.press("4")
        await user.sees("4 multi-agent · pending")


async def test_a_deleted_data_folder_is_reported_and_the_agent_comes_back(agent, workspace, dopt_home):
    async with opened(workspace, WIDE) as user:
        shutil.rmtree(dopt_home.rename(dopt_home.with_name("going")))
        await user.sees("The data folder was deleted", "No agent is running")
        agent.step(ScriptedStep("Done."))
        await user.sees("waits for you", "Next step")


async def test_a_damaged_store_is_reported_until_it_is_gone(workspace, dopt_home):
    dopt_home.mkdir()
    (dopt_home / "store.db").write_bytes(b"not a database" * 100)
    async with opened(workspace, WIDE) as user:
        await user.press("2", "e", "s", "escape", "o")
        await user.sees("not a database")
        (dopt_home / "store.db").unlink()
        await user.sees("No agent is running")


async def test_a_broken_config_or_theme_is_named_and_a_mended_one_taken_up(workspace, dopt_home):
    (dopt_home / "themes").mkdir(parents=True)
    (dopt_home / "config.toml").write_text('levle = 2\ntheme = "mine"\n')
    (dopt_home / "themes" / "mine.toml").write_text('primary = "loud"\n')
    async with opened(workspace, WIDE) as user:
        await user.press("exclamation_mark")
        await user.sees("mine.toml", "'loud'", "'levle'")
        await user.press("escape")
        (dopt_home / "config.toml").write_text('theme = "mine"\n')
        (dopt_home / "themes" / "mine.toml").write_text('dark = false\nprimary = "#123456"\n')
        await user.until(lambda: not user.board.problems and user.app.current_theme.primary == "#123456")
        (dopt_home / "themes" / "mine.toml").write_text("primary = [")
        await user.until(lambda: "not valid TOML" in "".join(user.board.problems))
        assert user.app.current_theme.primary == "#123456"


async def test_an_agent_whose_sidecar_is_gone_is_shown_as_gone(busy, workspace, store):
    async with opened(workspace, WIDE) as user:
        store.query("UPDATE sessions SET pid_started = 0")
        await user.sees("✕ agent gone", "it does so without dopt", "Next step")


async def test_a_pinned_session_that_is_purged_gives_way_to_the_newest(agent, workspace, store):
    async with opened(workspace, WIDE, session="fir") as user:
        assert user.app.feed.target.name == "first"
        store.query("DELETE FROM sessions")
        await user.sees("no session has the id", "No agent is running")


def test_the_dashboard_loads_neither_the_engine_nor_the_prices():
    code = (
        "import sys, pkgutil, importlib, dopt.tui\n"
        "for each in pkgutil.walk_packages(dopt.tui.__path__, 'dopt.tui.'): importlib.import_module(each.name)\n"
        "import dopt.core.views.unattached, dopt.core.demo\n"
        "print(*sorted({'dopt.tui.panes.results', 'dopt.core.engine.engine', 'genai_prices'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-P", "-c", code], text=True) == "dopt.tui.panes.results\n"


async def test_reading_the_reports_index_is_not_taken_for_a_change(agent, workspace, store):
    agent.step(ScriptedStep("Done."))
    refresh_today(store, Config())
    async with opened(workspace) as user:
        await asyncio.sleep(2.5)  # the watch has begun, and has asked for its first refreshes
        seen = user.board.snapshot
        await asyncio.sleep(1.5)
        assert user.board.snapshot is seen
