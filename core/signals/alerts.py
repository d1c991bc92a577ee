"""What the user should know now. An alert never stops the agent."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from dopt.core.base.display import counted, duration, money
from dopt.core.billing.bill import bill_of
from dopt.core.config.model import Config
from dopt.core.session.back_off import RECENT_STEPS, BackOff, current
from dopt.core.signals.limits import HOUR_S, PlanLimit, plan_limits
from dopt.core.store import totals
from dopt.core.store.database import Store, StoreError

_WORKSPACES_A_DAY = 50
NEAR_PERCENT = 90
PACE_MATTERS_FROM_PERCENT = 50  # below that, a burst of work says little of what the rest of the period brings


@dataclass(frozen=True)
class BudgetAlert:
    spent_usd: float
    budget_usd: float
    kind: Literal["budget"] = field(default="budget", init=False)

    @property
    def key(self) -> str:
        return f"budget {self.budget_usd} {date.today()}"

    def text(self, _now: float) -> str:
        return f"{money(self.spent_usd)} spent today, over the daily budget of {money(self.budget_usd)}"


@dataclass(frozen=True)
class LimitAlert:
    limit: PlanLimit
    kind: Literal["limit"] = field(default="limit", init=False)

    @property
    def key(self) -> str:
        return f"limit {self.limit.window_s} {round((self.limit.resets_at or 0) / HOUR_S)}"

    def text(self, now: float) -> str:
        limit = self.limit
        parts = [f"{limit.used_percent:.0f}% of {limit.host}'s limit ({limit.name}) is used"]
        if limit.reached_at and limit.reached_at > now:
            parts.append(f"at this pace it is reached in {duration(limit.reached_at - now)}")
        if limit.resets_at:
            parts.append(f"it resets in {duration(limit.resets_at - now)}")
        return "; ".join(parts)


@dataclass(frozen=True)
class BackOffAlert:
    back_off: BackOff
    kind: Literal["back_off"] = field(default="back_off", init=False)

    @property
    def key(self) -> str:
        return f"back-off {self.back_off.step}"

    def text(self, _now: float) -> str:
        return (
            f"backed off after {counted(self.back_off.signals, 'harm signal')} in {RECENT_STEPS} steps: "
            f"nothing is cut or aged until step {self.back_off.until_step} (`dopt harm` lists them)"
        )


# Each has a `key`, which stays the same for as long as it is the same news.
Alert = BudgetAlert | LimitAlert | BackOffAlert


def alerts(
    store: Store, config: Config, now: float, session: str | None = None, host: str | None = None
) -> list[Alert]:
    """`host`: only its limits."""
    found: list[Alert] = []
    if session and (back_off := current(store, session)):
        found.append(BackOffAlert(back_off))
    if config.daily_budget_usd and (spent := usd_today(store)) > config.daily_budget_usd:
        found.append(BudgetAlert(spent, config.daily_budget_usd))
    return found + [LimitAlert(limit) for limit in plan_limits(store, now, host) if is_near(limit)]


def is_near(limit: PlanLimit) -> bool:
    on_course = limit.reached_at is not None and limit.used_percent >= PACE_MATTERS_FROM_PERCENT
    return on_course or limit.used_percent >= NEAR_PERCENT


def usd_today(store: Store) -> float:
    """While the report's index is busy or damaged, only the sessions with dopt count."""
    from dopt.core.report.today import spent_today  # without a budget, most commands never need it

    try:
        return spent_today(store).usd
    except StoreError:
        today = date.today().isoformat()
        return sum(bill_of(sums).usd or 0 for day, _, sums in totals.days(store, _WORKSPACES_A_DAY) if day == today)
