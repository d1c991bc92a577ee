"""statusline: one line for a prompt, tmux or a host's status bar."""

import json
import time
from dataclasses import asdict, replace

from dopt.core.base.display import duration, money
from dopt.core.base.errors import DoptError
from dopt.core.billing.bill import bill_of
from dopt.core.session import back_off
from dopt.core.signals.alerts import is_near, usd_today
from dopt.core.signals.limits import PlanLimit, plan_limits
from dopt.core.store import sessions, totals
from dopt.core.verbs.scope import Answer, Scope


def statusline(scope: Scope, from_host: bytes | None = None) -> Answer:
    """`from_host`: the JSON that a host gives its status line command, which names the session."""
    session = scope.session if from_host is None else sessions.find(scope.store, _session_id(from_host))
    if from_host is not None and session and not session.live:  # it has been resumed without dopt
        session = None
    now, budget, today = time.time(), scope.config.daily_budget_usd, usd_today(scope.store)
    limits = plan_limits(scope.store, now, session.host if session else None)
    data = {
        "session": session and session.id,
        "today_usd": today,
        "daily_budget_usd": budget,
        "limits": [asdict(each) | {"name": each.name} for each in limits],
    }
    parts = []
    if session:
        scope = replace(scope, name=session.id)
        bill = bill_of(totals.read(scope.store, *map(totals.of_session, sessions.family(scope.store, session.id))))
        held_out, meter = scope.choices().held_out, scope.state().meter
        backed_off = back_off.current(scope.store, session.id) is not None
        cold_at = meter.at + meter.cache_life_s if meter.at else None
        data |= {"usd": bill.usd, "net_percent": bill.net_percent, "cache_cold_at": cold_at}
        data |= {"held_out": held_out, "backed_off": backed_off}
        if bill.usd is not None:
            parts.append(money(bill.usd))
        if held_out:
            parts.append("held out")
        elif bill.net_percent is not None:
            parts.append(f"{'saved' if bill.net_percent > -0.5 else 'added'} {abs(bill.net_percent):.0f}%")
        if backed_off:
            parts.append("backed off!")
        if cold_at:
            parts.append(f"cache {duration(cold_at - now) if cold_at > now else 'cold'}")
    elif from_host is not None:
        parts.append("not attached")
    parts += [_limit(each, now, with_host=not session) for each in limits]
    of_budget = f" of {money(budget)}{'!' if today > budget else ''}" if budget else ""
    return Answer("dopt " + " · ".join([*parts, f"today {money(today)}{of_budget}"]), data)


def _limit(limit: PlanLimit, now: float, *, with_host: bool) -> str:
    text = f"{limit.host + ' ' if with_host else ''}{limit.name} {limit.used_percent:.0f}%"
    if not is_near(limit):
        return text
    if limit.reached_at and limit.reached_at > now:
        return f"{text}! full in {duration(limit.reached_at - now)}"
    return f"{text}! resets in {duration(limit.resets_at - now)}" if limit.resets_at else f"{text}!"


def _session_id(from_host: bytes) -> str:
    try:
        return str(json.loads(from_host)["session_id"])
    except (ValueError, LookupError, TypeError):
        raise DoptError("--stdin expects a JSON object with `session_id`, as a host gives its status line") from None
