"""Plays one log through the engine, and measures the result."""

import time
from collections.abc import Container, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from dopt.core.config.model import Config
from dopt.core.config.modes import MODES
from dopt.core.engine.engine import Engine
from dopt.core.logs.entries import LoggedStep, LoggedTools
from dopt.core.logs.log import SessionLog
from dopt.core.measure.player import LogPlayer
from dopt.core.store import sessions, totals
from dopt.core.store.database import Store, storable
from dopt.core.store.retention import purge

LATE_SHARE = 0.75  # of a session's steps, after which the one late rewrite is made


@dataclass
class LogMeasurement:
    path: Path
    host: str
    session: str  # its id in the store, which is the host's own
    parent: str | None
    workspace: str
    title: str = ""
    started: float = 0
    ended: float = 0
    with_dopt: bool = False  # it ran with dopt, so there is nothing more to save and nothing is counted
    counted: totals.Tally = field(default_factory=totals.tally)  # with the subagents in the same file
    requests: int = 0  # recorded ones, without those that a recovery would add
    fingerprints: set[int] = field(default_factory=set)  # of its requests
    offered_chars: dict[str, int] = field(default_factory=dict)  # by tool, where the log has the definitions
    called: set[str] = field(default_factory=set)
    bytes_read: int = 0
    torn_lines: int = 0
    unknown_lines: int = 0
    failures: int = 0  # events that the engine refused


def replay(path: Path, config: Config, store: Store) -> LogMeasurement:
    """Leaves the session in `store`, ended, in place of any earlier replay of it. Never give the user's own store."""
    return _play(SessionLog(path), config, store, keep=True)


def measure_log(
    path: Path,
    config: Config,
    *,
    only: frozenset[str] = frozenset(),
    copied: Container[int] = (),
    late: bool = False,
    attached: Container[str] = (),
    models: Mapping[str, str] | None = None,
) -> LogMeasurement:
    """Keeps nothing but the figures.

    `only`: the tools to work on, in lower case. `copied`: requests that another log has counted. `late`: nothing
    is shortened on arrival, and history is rewritten once. `attached`: the sessions that are known to have
    run with dopt. `models`: by host, or under "" for any, the model to take in place of the recorded one.
    """
    log, steps = SessionLog(path), dict[str, int]()
    log.with_dopt = log.header.session in attached or log.header.parent in attached
    others: set[str] = set()
    for agent, entry in log if only or late else ():
        if isinstance(entry, LoggedStep):
            steps[agent] = steps.get(agent, 0) + 1
            others.update(call["name"] for call in entry.calls if only and call["name"].lower() not in only)
    config = config.changed(leave_alone=(*config.leave_alone, *others))
    if late:
        config = config.changed(modes=dict.fromkeys(MODES, False) | {"ageing": True})
    age_at = {agent: int(LATE_SHARE * count) + 1 for agent, count in steps.items() if late}
    with closing(Store(None)) as store:
        model = models and (models.get(log.host) or models.get(""))
        return _play(log, config, store, keep=False, copied=copied, age_at=age_at, model=model or "")


def _play(
    log: SessionLog,
    config: Config,
    store: Store,
    *,
    keep: bool,
    copied: Container[int] = (),
    age_at: dict[str, int] | None = None,
    model: str = "",
) -> LogMeasurement:
    header = log.header
    measured = LogMeasurement(
        log.path, log.host, storable(header.session)[:200] or log.path.name, header.parent, header.workspace
    )
    purge(store, only=measured.session)
    with closing(Engine(store, config)) as engine:
        players = {"": LogPlayer(engine, measured.session, log.host, None, keep=keep)}
        for agent, entry in log:
            if log.with_dopt:
                break
            if agent not in players:
                players[agent] = LogPlayer(engine, f"{measured.session}/{agent}", log.host, measured.session, keep=keep)
            player = players[agent]
            if isinstance(entry, LoggedTools):
                measured.offered_chars |= entry.chars
            elif isinstance(entry, LoggedStep):
                player.age_only_at = age_at[agent] if age_at and agent in age_at else None
                fingerprint = entry.fingerprint
                player.set_counting(fingerprint not in copied)
                if fingerprint not in copied:
                    measured.requests += 1
                if fingerprint:
                    measured.fingerprints.add(fingerprint)
                measured.called.update(call["name"] for call in entry.calls)
                if model:
                    _change_model(entry, model)
            player.play(entry)
        for player in players.values():
            for key, value in player.end().items():
                measured.counted[key] += value
            measured.failures += player.failures
            _set_session_dates(store, player, header.workspace)
    session = sessions.find(store, measured.session)
    measured.title = session.title if session else ""
    measured.started, measured.ended = players[""].started, max(player.at for player in players.values())
    measured.bytes_read, measured.torn_lines = log.rows.bytes_read, log.torn_lines
    measured.unknown_lines = log.unknown_lines
    if log.with_dopt:
        store.query("DELETE FROM totals WHERE scope = ?", totals.of_session(measured.session))
        return replace(measured, with_dopt=True, counted=totals.tally(), requests=0)
    return measured


def _change_model(step: LoggedStep, model: str) -> None:
    """A provider that charges nothing extra for caching reports no writes, but the other model's may charge."""
    step.model, step.fast, usage = model, False, step.usage
    if not (usage.cache_write or usage.cache_write_1h):
        step.usage = replace(usage, input=0, cache_write=usage.input)


def _set_session_dates(store: Store, player: LogPlayer, workspace: str) -> None:
    """Also sets the workspace, which the engine was not given so that it would not touch the memory file."""
    last = min(player.at, time.time())
    store.query(
        "UPDATE sessions SET workspace = ?, started = ?, updated = ?, ended = ? WHERE id = ?",
        storable(workspace),
        player.started,
        last,
        last,
        player.session,
    )
