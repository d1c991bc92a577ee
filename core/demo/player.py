"""Plays the demo: the first steps of three agents at once, then a few past sessions, then one step at a time."""

import itertools
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from dopt.core.demo import PROJECT, outputs, script
from dopt.core.demo.harness import MODEL, Harness
from dopt.core.engine.engine import Engine
from dopt.core.signals.limits import HOUR_S, WEEK_S
from dopt.core.store import retention

TURNS = 8
STEP_S, BREAK_S = 15, 720  # of a step that is dated back, and of a break in which the cache lapses


@dataclass(frozen=True)
class DemoAgent:
    project: str
    branch: str
    host: str
    model: str
    level: int
    turns_ahead: int  # played at once
    waits_s: float  # for its user, between two turns


AGENTS = (
    DemoAgent(PROJECT, "fix/coupon-rounding", "claude", MODEL, 2, 4, 0),
    DemoAgent("payments", "refunds-once", "codex", "gpt-5-codex", 0, 1, 20),
    DemoAgent("warehouse", "main", "opencode", "claude-haiku-4-5", 1, 2, 150),
)
# Days ago, the project, the agent whose host and model it had, and turns.
PAST = (
    (1, "mobile-app", 0, 2),
    (1, "docs-site", 1, 1),
    (2, "docs-site", 2, 2),
    (3, "mobile-app", 0, 1),
    (4, "mobile-app", 1, 2),
)


def play(engine: Engine, root: Path, pace_s: float, stop: threading.Event) -> None:
    agents = [_sessions(engine, root, number) for number in range(len(AGENTS))]
    for steps in (*agents, _past(engine, root)):
        for is_caught_up in steps:
            if stop.is_set():
                return
            if is_caught_up:
                break
    for steps in itertools.cycle(agents):
        if stop.wait(pace_s):
            return
        next(steps)


def start(engine: Engine, workspace: Path, name: str, host: str, model: str = MODEL, level: int = 2) -> Harness:
    for module in script.MODULES:
        path = workspace / outputs.path_of(module)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(outputs.source(module), encoding="utf-8")
    return Harness(engine, name, host, str(workspace), model=model, level=level)


def session(agent: Harness, turns: int, first_task: int = 0) -> Iterator[None]:
    for number in range(first_task, first_task + turns):
        yield from script.turn(agent, number)


def _begin(engine: Engine, root: Path, name: str, who: DemoAgent) -> Harness:
    git = root / who.project / ".git"
    git.mkdir(parents=True, exist_ok=True)
    (git / "HEAD").write_text(f"ref: refs/heads/{who.branch}\n", encoding="utf-8")
    return start(engine, git.parent, name, who.host, who.model, who.level)


def _sessions(engine: Engine, root: Path, place: int) -> Iterator[bool]:
    """One agent's sessions, without end. After each step it gives whether that was played in the present."""
    who = AGENTS[place]
    for number in itertools.count(1):
        agent = _begin(engine, root, f"demo-{who.project}-{number}", who)
        retention.purge(engine.store, only=f"demo-{who.project}-{number - 2}")
        ahead = who.turns_ahead if number == 1 else 0
        if ahead:
            yield from _catching_up(agent, ahead, place)
        for task in range(place + ahead, place + TURNS):
            answer_at = time.time() + (who.waits_s if task > place + 1 else 0)
            while time.time() < answer_at:
                yield True
            for _ in script.turn(agent, task):
                if place == 0 and agent.steps % 20 == 1:
                    _report_limits(agent)
                yield True
        agent.end()


def _catching_up(agent: Harness, turns: int, first_task: int) -> Iterator[bool]:
    """Dated back, so that they end about now. A long session has a break in it."""
    breaks = [turns - 1] if turns > 2 else []
    agent.lag_s = turns * script.STEPS_A_TURN * STEP_S + len(breaks) * BREAK_S
    for turn in range(turns):
        if turn in breaks:
            agent.lag_s -= BREAK_S
        for _ in script.turn(agent, first_task + turn):
            agent.lag_s = max(agent.lag_s - STEP_S, 0)
            yield False
    agent.lag_s = 0
    if first_task == 0:
        _report_limits(agent)


def _report_limits(agent: Harness) -> None:
    resets_at, used = agent.started + 1.7 * HOUR_S, min(72 + agent.steps // 20, 96)
    windows = [
        {"window_s": 5 * HOUR_S, "used_percent": used, "resets_at": resets_at},
        {"window_s": WEEK_S, "used_percent": used // 2, "resets_at": resets_at + 72 * HOUR_S},
    ]
    agent.engine.handle({"event": "limits", "session": agent.session, "windows": windows})


def _past(engine: Engine, root: Path) -> Iterator[bool]:
    """Really played, and dated back, so that the history and the list of sessions have something to show."""
    today = time.strftime("%Y-%m-%d")
    for number, (days, project, place, turns) in enumerate(PAST, 1):
        ago_s = days * retention.DAY_S
        day = time.strftime("%Y-%m-%d", time.localtime(time.time() - ago_s))
        with engine.store.transaction():  # so that it is never seen running
            agent = _begin(engine, root, f"demo-past-{number}", replace(AGENTS[place], project=project))
            agent.lag_s = ago_s
            list(session(agent, turns, first_task=number))
            agent.end()
            engine.store.query(
                "UPDATE sessions SET started = started - ?1, updated = updated - ?1 WHERE ?2 IN (id, parent)",
                ago_s,
                agent.session,
            )
            scopes = (f"day:{each}:{agent.workspace}" for each in (day, today))
            engine.store.query("UPDATE totals SET scope = ? WHERE scope = ?", *scopes)
        yield False
