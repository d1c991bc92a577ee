"""What concerns all agents together: today's spending, the plans' limits, and the alerts."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from dopt.core.config.model import Config
from dopt.core.signals.alerts import Alert, alerts, usd_today
from dopt.core.signals.limits import PlanLimit, plan_limits
from dopt.core.store.database import Store
from dopt.core.views.agents import AgentRow

LARGE_CACHE_TOKENS = 50_000
LAPSE_NOTICE_S = 120  # time enough to answer the agent


@dataclass(frozen=True)
class CacheAlert:
    """An agent's large cache is about to lapse."""

    agent: AgentRow


@dataclass(frozen=True)
class Account:
    today_usd: float
    budget_usd: float | None
    limits: list[PlanLimit]
    alerts: list[CacheAlert | Alert]  # the most pressing first


def account(store: Store, config: Config, agents: Sequence[AgentRow], session: str | None) -> Account:
    """`session`: the one whose back-off is an alert."""
    now = time.time()
    lapsing = [
        CacheAlert(agent)
        for agent in sorted(agents, key=lambda each: each.cold_at)
        if agent.activity in ("waiting", "quiet")
        and agent.context_tokens >= LARGE_CACHE_TOKENS
        and 0 < agent.cold_at - now <= LAPSE_NOTICE_S
    ]
    found = [*lapsing, *alerts(store, config, now, session)]
    return Account(usd_today(store), config.daily_budget_usd or None, plan_limits(store, now), found)
