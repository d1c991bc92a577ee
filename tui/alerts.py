"""The words for an alert, a plan's limit and a cache miss."""

import time

from dopt.core.base.display import amount
from dopt.core.signals.alerts import Alert, BudgetAlert, LimitAlert
from dopt.core.signals.limits import HOUR_S, WEEK_S, PlanLimit
from dopt.core.store.misses import MissCause
from dopt.core.views.account import CacheAlert
from dopt.tui.words import long_span, phrase, say, span

MISS_CAUSES: dict[MissCause, str] = {
    "idle": phrase("idle too long"),
    "model": phrase("model changed"),
    "tools": phrase("tools changed"),
    "summary": phrase("host summarised"),
    "ageing": phrase("dopt shortened history"),
    "unknown": phrase("cause unknown"),
}


def limit_name(limit: PlanLimit) -> str:
    if limit.window_s == WEEK_S:
        return say("weekly limit")
    return say("{n}-hour limit", n=f"{round(limit.window_s / HOUR_S, 1):g}")


def limit_outlook(limit: PlanLimit) -> list[str]:
    now, told = time.time(), []
    if limit.reached_at and limit.reached_at > now:
        told.append(say("full in {span} at this pace", span=long_span(limit.reached_at - now)))
    if limit.resets_at:
        told.append(say("resets in {span}", span=long_span(limit.resets_at - now)))
    return told


def alert_text(alert: CacheAlert | Alert) -> str:
    if isinstance(alert, CacheAlert):
        agent = alert.agent
        fields = {"name": f"{agent.project or agent.id} {agent.branch}".strip(), "n": amount(agent.context_tokens)}
        text = say(
            "{name}: its cache of {n} tokens expires in {span}", span=_tens(agent.cold_at - time.time()), **fields
        )
        extra = say("; going on after that costs {usd} more", usd=f"${agent.cold_extra_usd or 0:.2f}")
        return text + extra if agent.cold_extra_usd else text
    if isinstance(alert, BudgetAlert):
        spent, budget = f"${alert.spent_usd:,.2f}", f"${alert.budget_usd:,.2f}"
        return say("{spent} spent today, over the daily budget of {budget}", spent=spent, budget=budget)
    if isinstance(alert, LimitAlert):
        limit = alert.limit
        used = say(
            "{host}'s {limit} is {n}% used", host=limit.host, limit=limit_name(limit), n=round(limit.used_percent)
        )
        return " · ".join([used, *limit_outlook(limit)])
    return say(
        "The agent missed shortened text {n} times, so dopt cuts nothing until step {step}",
        n=alert.back_off.signals,
        step=alert.back_off.until_step,
    )


def _tens(seconds: float) -> str:
    """The screen is refreshed every ten seconds, so less is promised than there is."""
    return span(seconds) if seconds >= 60 else say("<1 min")
