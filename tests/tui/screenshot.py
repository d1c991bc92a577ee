"""Draws the README's screenshot from the demo: `python -m tests.tui.screenshot docs/dashboard.svg`."""

import asyncio
import sys
from pathlib import Path

from dopt.core.demo import playing
from tests.tui.driver import opened
from tests.tui.picture import picture

SIZE = (172, 48)


async def screenshot():
    with playing(pace_s=3600) as workspace:
        async with opened(workspace, SIZE, demo=True, theme="dark", language="en") as user:
            await user.sees("all 3", "waits for you", timeout_s=60)
            await user.pilot.pause(4)  # the past sessions are played next
            return picture(user.app)


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(asyncio.run(screenshot()), encoding="utf-8")
