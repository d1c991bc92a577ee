"""Plays the demo: the first steps of a session at once, then a few past sessions, then one step at a time."""

import itertools
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from dopt.core.demo import PROJECT, outputs, script
from dopt.core.demo.harness import Harness
from dopt.core.engine.engine import Engine
from dopt.core.store import retention

HEAD_START_STEPS = 110
TURNS = 8
PAST = ((1, "mobile-app", "opencode", 2), (2, "docs-site", "codex", 1), (2, "mobile-app", "dsh", 3))  # days ago, turns


def play(engine: Engine, root: Path, pace_s: float, stop: threading.Event) -> None:
    for number in itertools.count(1):
        agent = start(engine, root / PROJECT, f"demo-{number}", "claude")
        retention.purge(engine.store, only=f"demo-{number - 2}")
        past = _past(engine, root) if number == 1 else iter(())
        for _ in session(agent, TURNS):
            under_way = agent.steps >= HEAD_START_STEPS
            for _ in past if under_way else ():
                if stop.is_set():
                    return
            if stop.wait(pace_s if under_way else 0):
                return
        agent.end()


def start(engine: Engine, workspace: Path, name: str, host: str) -> Harness:
    (workspace / "shop").mkdir(parents=True, exist_ok=True)
    for module in script.MODULES:
        (workspace / "shop" / f"{module}.py").write_text(outputs.source(module), encoding="utf-8")
    return Harness(engine, name, host, str(workspace), level=2)


def session(agent: Harness, turns: int, first_task: int = 0) -> Iterator[None]:
    for number in range(first_task, first_task + turns):
        yield from script.turn(agent, number)


def _past(engine: Engine, root: Path) -> Iterator[None]:
    """Really played, then dated back, so that the history and the switcher have something to show."""
    for number, (days, project, host, turns) in enumerate(PAST, 1):
        agent = start(engine, root / project, f"demo-past-{number}", host)
        yield from session(agent, turns, first_task=number)
        agent.end()
        ago_s = days * retention.DAY_S
        engine.store.query(
            "UPDATE sessions SET started = started - ?1, updated = updated - ?1 WHERE ?2 IN (id, parent)",
            ago_s,
            agent.session,
        )
        day = time.strftime("%Y-%m-%d", time.localtime(time.time() - ago_s))
        scopes = (f"day:{each}:{agent.workspace}" for each in (day, time.strftime("%Y-%m-%d")))
        engine.store.query("UPDATE totals SET scope = ? WHERE scope = ?", *scopes)
