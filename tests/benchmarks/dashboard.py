"""`dopt-tui` in a 200×50 pseudo-terminal, beside a live session: start, keys, events, CPU and memory."""

import fcntl
import os
import pty
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import threading
import time
from contextlib import closing
from pathlib import Path

import psutil

from dopt.core.config.model import Config
from dopt.core.demo import player, script
from dopt.core.demo.harness import ScriptedStep
from dopt.core.engine.engine import Engine
from dopt.core.signals.alerts import usd_today
from dopt.core.store import settings
from dopt.core.store.database import Store, store_path
from dopt.tui.figures import dollars
from tests.benchmarks.row import Row

DASHBOARD = [Path(sys.executable).with_name("dopt-tui"), "--language", "en"]
BARE = [
    *(sys.executable, "-c"),
    "from textual.app import App\nfrom textual.widgets import Static\n"
    "class Bare(App):\n  def compose(self): yield Static('painted')\nBare().run()",
]
UNSET = ("COLUMNS", "LINES", "NO_COLOR", "PYTHONDONTWRITEBYTECODE")
WATCHED_S = 10


class Terminal:
    def __init__(self, argv, folder):
        self._outer, inner = pty.openpty()
        fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
        env = {name: value for name, value in os.environ.items() if name not in UNSET}
        env |= {"TERM": "xterm-256color", "COLORTERM": "truecolor", "HOME": str(folder)}
        env["PYTHONPYCACHEPREFIX"] = str(folder / "bytecode")
        self._seen, self._news, self._since = b"", threading.Condition(), time.perf_counter()
        self._child = subprocess.Popen(argv, stdin=inner, stdout=inner, stderr=inner, cwd=folder, env=env)
        self.process = psutil.Process(self._child.pid)
        os.close(inner)
        threading.Thread(target=self._read, daemon=True).start()

    def mark(self):
        with self._news:
            self._seen, self._since = b"", time.perf_counter()

    def press(self, keys):
        self.mark()
        os.write(self._outer, keys.encode())

    def until(self, text):
        """Milliseconds from the start, or the last mark, until the text is written."""
        with self._news:
            assert self._news.wait_for(lambda: text.encode() in self._seen, 30), f"{text!r} never came"
        return 1000 * (time.perf_counter() - self._since)

    def cpu_percent(self, during):
        before, started = sum(self.process.cpu_times()[:2]), time.perf_counter()
        during()
        return 100 * (sum(self.process.cpu_times()[:2]) - before) / (time.perf_counter() - started)

    def close(self):
        self._child.terminate()
        self._child.wait()

    def _read(self):
        with os.fdopen(self._outer, "rb", buffering=0) as file:
            while True:
                try:
                    data = file.read(1 << 16)
                except OSError:
                    return
                with self._news:
                    self._seen = self._seen[-200_000:] + data
                    self._news.notify_all()


def run():
    with (
        tempfile.TemporaryDirectory() as root,
        closing(Store(store_path())) as store,
        closing(Engine(store, Config())) as engine,
    ):
        folder = Path(root).resolve()
        agent = player.start(engine, folder, "timed", "claude")
        for number in range(2):
            list(script.turn(agent, number))
        yield from _first_paint("one session", folder)
        with closing(Terminal(DASHBOARD, folder)) as terminal:
            terminal.until("all time")
            yield from _running("one session", terminal, agent)
        yield from _many_agents(engine, folder, agent)
        _crowd(store)
        name = "5,000 sessions, 500,000 results"
        yield from _first_paint(name, folder)
        with closing(Terminal(DASHBOARD, folder)) as terminal:
            terminal.until("all time")
            yield from _running(name, terminal, agent)
            for key, what, text in (
                ("y", "History", time.strftime("%Y-%m-%d")),
                ("s", "the list of sessions", "ended"),
            ):
                terminal.press(key)
                yield Row(f"{name}: open {what}", terminal.until(text), "ms")
        yield from _huge(folder, agent)
        with closing(Terminal([*DASHBOARD, "--demo"], folder)) as terminal:
            yield Row("demo: first figures", terminal.until("all time"), "ms")


def _many_agents(engine, folder, agent):
    others = [player.start(engine, folder / f"p{number}", f"other-{number}", "codex") for number in range(19)]
    for other in others:
        list(script.turn(other, 0))
    yield from _first_paint("20 live agents", folder, "all 20")
    with closing(Terminal(DASHBOARD, folder)) as terminal:
        terminal.until("all 20")
        yield from _running("20 live agents", terminal, agent)
    for other in others:
        other.end()


def _first_paint(name, folder, last_text="all time"):
    """The dashboard counts as painted once its figures are, not its empty frame. CPU time holds on a busy machine."""
    ours, bare = [], []
    for _ in range(8):
        for argv, text, times in ((BARE, "painted", bare), (DASHBOARD, last_text, ours)):
            with closing(Terminal(argv, folder)) as terminal:
                times.append((terminal.until(text), 1000 * sum(terminal.process.cpu_times()[:2])))
    del ours[0], bare[0]  # the first run compiles
    for place, what in enumerate(("first paint", "first paint, CPU time")):
        own, base = (statistics.median(each[place] for each in times) for times in (ours, bare))
        yield Row(f"{name}: {what}", own, "ms", "a bare Textual app", base, at_most=round(3 * base))


def _running(name, terminal, agent):
    store, stored, shown = agent.engine.store, [], []
    for tier in [3, 1] * 10:
        terminal.press(str(tier))
        started = time.perf_counter()
        while settings.read(store, settings.of_session("timed"))["level"] != tier:
            assert time.perf_counter() - started < 10
            time.sleep(0.001)
        stored.append(1000 * (time.perf_counter() - started))
        time.sleep(0.2)
    yield Row(f"{name}: key stored, median", statistics.median(stored), "ms", "slowest of 20", max(stored), at_most=50)
    for _ in range(15):  # each comes right after a redraw, when it waits longest
        terminal.mark()
        agent.engine.handle({"event": "assistant", "session": "timed", "usage": {"input": 40_000}})
        shown.append(terminal.until(dollars(usd_today(store))))
    yield Row(
        f"{name}: event on screen, median", statistics.median(shown), "ms", "slowest of 15", max(shown), at_most=500
    )
    yield from _load(name, terminal, agent)


def _load(name, terminal, agent):
    def busy():
        end = time.perf_counter() + WATCHED_S
        while (started := time.perf_counter()) < end:
            agent.step(ScriptedStep("", "Bash", {"command": f"echo {started}"}, str(started)))  # three events
            time.sleep(max(3 / 20 - (time.perf_counter() - started), 0))

    time.sleep(1)
    yield Row(f"{name}: CPU, idle", terminal.cpu_percent(lambda: time.sleep(WATCHED_S + 1)), "%", at_most=1)
    yield Row(f"{name}: CPU at 20 events a second", terminal.cpu_percent(busy), "%", at_most=10)
    yield Row(f"{name}: memory", terminal.process.memory_info().rss / 1e6, "MB", at_most=90)


def _huge(folder, agent):
    text = "".join(
        f"{number:07} compiling unit {number * 7919 % 100_003} of the big build\n" for number in range(110_000)
    )
    agent.step(
        ScriptedStep("", "Bash", {"command": "make everything"}, text[:5_000_000] + "\n🚀 the very end")
    )  # now 4 bytes a character
    agent.step(ScriptedStep("", "Bash", {"command": "true"}, "ok"))
    with closing(Terminal(DASHBOARD, folder)) as terminal:
        terminal.until("all time")
        terminal.press("e")
        terminal.until("results: 200+")
        terminal.press("j")
        yield Row("5 MB result: open beside the list", terminal.until("M tokens"), "ms")
        yield from _running("5 MB result beside the list", terminal, agent)
        terminal.press("\r")
        yield Row("5 MB result: open in full", terminal.until("M tokens"), "ms")
        terminal.press("\t")
        time.sleep(0.5)
        terminal.press("\x1b[F")
        yield Row("5 MB result: go to its end", terminal.until("the very end"), "ms")
        yield from _load("5 MB result in full", terminal, agent)


def _crowd(store):
    """Copies of the timed session's figures, over 250 days and 20 projects. One session in ten never ended."""
    counting = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < {}) "
    figures = "topic, name, measure, value FROM n, totals WHERE scope = 'session:timed'"
    with store.transaction():
        for count, statement in (
            (
                5000,
                "INSERT INTO sessions (id, host, model, workspace, title, started, updated, ended, pid, pid_started) "
                "SELECT 'old-' || i, host, model, '/projects/' || (i % 20), title, started - 4320 * (i + 1), "
                "started - 4320 * (i + 1), iif(i % 10, started, NULL), 3000000 + i, 0 "
                "FROM n, sessions WHERE id = 'timed'",
            ),
            (
                500_000,
                "INSERT INTO results (session, call_id, tool, summary, step, at, is_error, chars, shown_chars) "
                "SELECT iif(i < 3000, 'timed', 'old-' || (i % 5000)), 'old-' || i, 'Bash', 'make ' || i, "
                "0, 0, 0, 100, 100 FROM n",
            ),
            (1, "INSERT OR IGNORE INTO originals SELECT number, x'7b7d', zeroblob(100) FROM results"),
            (5000, f"INSERT INTO totals SELECT 'session:old-' || i, {figures}"),
            (
                5000,
                "INSERT INTO totals SELECT 'day:' || date('now', -(i / 20 + 2) || ' days') "
                f"|| ':/projects/' || (i % 20), {figures} AND topic = 'model'",
            ),
        ):
            store.query(counting.format(count) + statement)
    store.query("PRAGMA wal_checkpoint(TRUNCATE)")
