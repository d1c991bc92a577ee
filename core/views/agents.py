"""Every agent at a glance: where it works, whether it waits for its user, how full it is, and what it costs."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from dopt.core.base.project import branch_of, project_of
from dopt.core.billing.bill import Bill, bill_of
from dopt.core.config.model import Config
from dopt.core.session.choices import choices_of, scopes_of
from dopt.core.session.state import State, load_state
from dopt.core.store import sessions, totals
from dopt.core.store.database import Store
from dopt.core.store.sessions import Session
from dopt.core.views.overview import window_of
from dopt.core.views.session_list import state_of

if TYPE_CHECKING:
    from dopt.core.logs.discover import LogFile

PACE_S, LEAST_PACE_S = 900, 60  # the stretch of time whose spending gives the cost an hour
QUIET_S = 120  # hosts report neither a question about a permission nor an interruption, so silence is shown as such

Activity = Literal["working", "waiting", "quiet", "ended", "lost", "outside"]


@dataclass(frozen=True)
class AgentRow:
    """Money includes its subagents'. An agent without dopt has what it paid, and what dopt would have saved."""

    id: str
    host: str
    project: str
    branch: str
    title: str
    activity: Activity
    active_at: float  # of its last event
    log: Path | None = None  # of an agent without dopt
    context_tokens: float = 0  # of its last request
    window_tokens: float | None = None
    usd: float | None = None
    usd_an_hour: float | None = None
    saved_usd: float | None = None
    saved_percent: float | None = None
    cold_at: float = 0  # when its cache lapses; 0: it has none yet
    cold_extra_usd: float | None = None  # what the next step costs more after that
    level: int | None = None


@dataclass(frozen=True)
class AgentTotal:
    agents: int
    waiting: int
    unpriced: int  # agents that the sums leave out
    usd: float | None
    usd_an_hour: float | None
    saved_percent: float | None  # of the agents that run with dopt


def agent_rows(store: Store, config: Config, also: Session | None = None) -> list[AgentRow]:
    """The live sessions, and `also` in any state. The oldest is first, so that a new one moves no other."""
    found = {each.id: each for each in sessions.live(store) if not each.parent}
    rows = [(each, True) for each in found.values()]
    if also and also.id not in found:
        rows.append((also, also.live))
    rows.sort(key=lambda row: row[0].started)
    return [_row(store, config, session, is_live=is_live) for session, is_live in rows]


def unattached_row(log: "LogFile", replayed: Store | None, config: Config) -> AgentRow:
    """`replayed`: the store into which its log was replayed, once that is done."""
    project, branch = _place(log.workspace)
    named = AgentRow(log.session, log.host, project, branch, "", "outside", log.modified, log.path)
    if replayed is None or not (found := sessions.newest(replayed, 1)):
        return named
    row, meter = _row(replayed, config, found[0], is_live=True), load_state(replayed, found[0].id).meter
    paid = None if row.usd is None else row.usd + (row.saved_usd or 0)
    return replace(
        named,
        title=row.title,
        context_tokens=meter.without_tokens,
        window_tokens=row.window_tokens,
        usd=paid,
        usd_an_hour=row.usd_an_hour * paid / row.usd if row.usd_an_hour and paid and row.usd else row.usd_an_hour,
        saved_usd=row.saved_usd,
        saved_percent=row.saved_percent,
        cold_at=row.cold_at and log.modified + meter.cache_life_s,  # the replay may be behind the log
    )


def total_of(rows: Sequence[AgentRow]) -> AgentTotal:
    def known_sum(values: list[float | None]) -> float | None:
        known = [value for value in values if value is not None]
        return sum(known) if known else None

    attached = [row for row in rows if not row.log]
    saved, paid = known_sum([row.saved_usd for row in attached]), known_sum([row.usd for row in attached])
    return AgentTotal(
        agents=len(rows),
        waiting=sum(row.activity == "waiting" for row in rows),
        unpriced=sum(row.usd is None and row.context_tokens > 0 for row in rows),
        usd=known_sum([row.usd for row in rows]),
        usd_an_hour=known_sum([row.usd_an_hour for row in rows]),
        saved_percent=100 * saved / (paid + saved) if saved is not None and paid else None,
    )


def _row(store: Store, config: Config, session: Session, *, is_live: bool) -> AgentRow:
    members = [session.id] if session.parent else sessions.family(store, session.id)
    active_at = max((each.updated for each in sessions.among(store, members)), default=session.updated)
    (state, bill), now = _stored(store, session.id, tuple(members), active_at), time.time()
    activity: Activity
    if not is_live:
        activity = "ended" if state_of(session) == "ended" else "lost"
    elif state.progress.working:
        activity = "working" if now - active_at < QUIET_S else "quiet"
    else:
        activity = "waiting"
    meter, costs = state.meter, state.costs
    project, branch = _place(session.workspace)
    return AgentRow(
        id=session.id,
        host=session.host,
        project=project,
        branch=branch,
        title=session.title,
        activity=activity,
        active_at=active_at,
        context_tokens=meter.prompt_tokens,
        window_tokens=window_of(state),
        usd=bill.usd,
        usd_an_hour=_pace(store, members, bill, now) if is_live else None,
        saved_usd=bill.net_usd,
        saved_percent=bill.net_percent,
        cold_at=meter.at and meter.at + meter.cache_life_s,
        cold_extra_usd=costs.next_cold_usd and costs.next_cold_usd - (costs.next_usd or 0),
        level=choices_of(store, config, scopes_of(store, session.id)).level,
    )


@lru_cache(maxsize=64)
def _stored(store: Store, session: str, members: tuple[str, ...], _active_at: float) -> tuple[State, Bill]:
    """Both are saved with the time of a session's last event, so they are read again only when that has moved."""
    return load_state(store, session), bill_of(totals.read(store, *map(totals.of_session, members), topic="model"))


def _pace(store: Store, members: list[str], bill: Bill, now: float) -> float | None:
    if bill.usd is None:
        return None
    usd, first_at = store.query(
        "SELECT total(usd) FILTER (WHERE at >= ?), min(at) FROM steps "
        "WHERE session IN (SELECT value FROM json_each(?))",
        now - PACE_S,
        json.dumps(members),
    )[0]
    return float(3600 * usd / min(max(now - (first_at or now), LEAST_PACE_S), PACE_S))


def _place(workspace: str) -> tuple[str, str]:
    """The project's name, which its worktrees share, and the branch."""
    return (_project_name(workspace), branch_of(workspace)) if workspace else ("", "")


@lru_cache(maxsize=256)
def _project_name(workspace: str) -> str:
    return project_of(workspace).name or workspace
