"""Draws the README's screenshot from the demo: `python -m tests.tui.screenshot docs/dashboard.svg`."""

import asyncio
import sys
from pathlib import Path

from dopt.core.demo import playing
from dopt.core.demo.player import HEAD_START_STEPS
from tests.tui.driver import opened
from tests.tui.picture import picture

SIZE = (156, 44)


async def screenshot():
    with playing(pace_s=3600) as workspace:
        async with opened(workspace, SIZE, demo=True, theme="dark", language="en") as user:
            await user.until(lambda: (seen := user.board.pane.data) and seen.context, 60)
            await user.until(lambda: user.board.pane.data.context.points[-1].step >= HEAD_START_STEPS, 60)
            await user.pilot.pause(4)  # the past sessions are played next
            return picture(user.app)


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(asyncio.run(screenshot()), encoding="utf-8")
