"""The dashboard under Textual's Pilot, read as a user reads it."""

import asyncio
import time
from contextlib import asynccontextmanager

from textual.command import CommandPalette

from dopt.tui.app import DoptApp

NARROW, MEDIUM, WIDE = (60, 24), (100, 30), (200, 50)


class Driver:
    def __init__(self, app, pilot):
        self.app, self.pilot, self.board = app, pilot, app.dashboard

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    def row(self, text):
        """The first line that shows the text."""
        return next(line for line in self.screen.split("\n") if text in line)

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def until(self, condition, timeout_s=8):
        """Sooner than the ten-second refresh, so whatever is waited for has come by a change."""
        end = time.monotonic() + timeout_s
        while not condition():
            assert time.monotonic() < end, f"still not so:\n{self.screen}"
            await asyncio.sleep(0.02)

    async def sees(self, *texts, timeout_s=8):
        await self.until(lambda: all(text in self.screen for text in texts), timeout_s)

    async def loses(self, text):
        await self.until(lambda: text not in self.screen)

    async def told(self, text):
        await self.until(lambda: not self.board.writes and self.board.answer and text in self.board.answer.text)

    async def click(self, text):
        """On the first place where a line of narrow characters shows the text."""
        await self.sees(text)
        y, line = next((y, line) for y, line in enumerate(self.screen.split("\n")) if text in line)
        await self.pilot.click(offset=(line.index(text) + 1, y))

    async def command(self, line):
        await self.press("colon")
        self.app.focused.value = line
        await self.press("enter")
        await self.until(lambda: not CommandPalette.is_open(self.app))


@asynccontextmanager
async def opened(folder, size=NARROW, **options):
    app = DoptApp(str(folder), **options)
    async with app.run_test(size=size) as pilot:
        driver = Driver(app, pilot)
        await driver.until(lambda: driver.board.focused and (driver.board.snapshot or driver.board.error))
        yield driver
