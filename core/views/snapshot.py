"""All that the dashboard shows whatever tab is open, in one read."""

from dataclasses import dataclass
from pathlib import Path

from dopt.core.store import sessions
from dopt.core.store.database import Store
from dopt.core.verbs.scope import Scope
from dopt.core.views.account import Account, account
from dopt.core.views.agents import AgentRow, agent_rows, unattached_row
from dopt.core.views.summary import SessionSummary, summarise
from dopt.core.views.unattached import UnattachedSessions


@dataclass(frozen=True)
class Snapshot:
    summary: SessionSummary
    agents: list[AgentRow]
    selected: AgentRow | None  # the one whose figures `summary` has
    account: Account
    recent_logs: int  # of sessions that ran without dopt


def snapshot(store: Store, scope: Scope, outside: UnattachedSessions, log: Path | None = None) -> Snapshot:
    """`store` is the user's own. `scope` is in it, or with `log` in the store into which that log was replayed."""
    summary = summarise(scope, outside=log is not None)
    shown = None if log else summary.shown
    agents = agent_rows(store, scope.config, shown)
    for each in outside.active(log):
        if each.path == log or not sessions.find(store, each.session):
            replay = outside.replays.get(each.path)
            agents.append(unattached_row(each, replay.store if replay else None, scope.config))
    selected = next((row for row in agents if row.log == log and (log or (shown and row.id == shown.id))), None)
    return Snapshot(
        summary, agents, selected, account(store, scope.config, agents, shown.id if shown else None), len(outside.found)
    )
