"""Whether a session loses its cache, and whether dopt gets in its way."""

from dataclasses import dataclass

from dopt.core.signals.harm import HarmRates, harm_rates
from dopt.core.signals.misses import MissTotal, miss_totals
from dopt.core.store import harms, sessions, totals
from dopt.core.store.database import Store
from dopt.core.store.harms import HarmSignal
from dopt.core.store.sessions import Session

LATEST_SIGNALS = 5


@dataclass(frozen=True)
class SessionChecks:
    """With its subagents."""

    misses: list[MissTotal]
    harm: HarmRates
    all_time_harm: HarmRates
    signals: list[HarmSignal]  # the latest first


def checks(store: Store, session: Session | None) -> SessionChecks:
    members = [] if not session else [session.id] if session.parent else sessions.family(store, session.id)
    sums = totals.read(store, *map(totals.of_session, members))
    signals = harms.of_sessions(store, members)[: -LATEST_SIGNALS - 1 : -1]
    return SessionChecks(miss_totals(sums), harm_rates(sums), harm_rates(totals.read(store, totals.ALL_TIME)), signals)
