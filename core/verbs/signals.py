"""misses, limits, harm and alerts."""

import time
from dataclasses import asdict

from dopt.core.base.display import amount, duration, money, table
from dopt.core.base.errors import DoptError
from dopt.core.session import back_off
from dopt.core.signals import alerts as alerting
from dopt.core.signals.harm import KINDS, harm_rates
from dopt.core.signals.limits import PlanLimit, plan_limits
from dopt.core.signals.misses import CAUSES, MissTotal, miss_totals
from dopt.core.store import harms, sessions, totals
from dopt.core.store import misses as stored_misses
from dopt.core.store.totals import Sums
from dopt.core.verbs.scope import Answer, Scope

LISTED = 20  # in text; JSON has all


def misses(scope: Scope) -> Answer:
    members = _members(scope)
    events = stored_misses.of_sessions(scope.store, members)
    both = [miss_totals(sums) for sums in _session_and_all_time(scope, members)]
    data = {
        "id": scope.latest and scope.latest.id,
        "misses": [asdict(each) for each in events],
        "session": [asdict(each) for each in both[0]],
        "all_time": [asdict(each) for each in both[1]],
    }
    causes = dict.fromkeys(each.cause for each in (*both[1], *both[0]))
    if not causes:
        return Answer("no cache misses so far", data)
    sums = [(cause, *(_total(each, cause) for each in both), CAUSES[cause]) for cause in causes]
    parts = [table([("cause", "session", "all time", ""), *sums], " >>")]
    if events:
        rows = [
            (
                _clock(each.at),
                _step(members, each.session, each.step),
                amount(each.tokens),
                money(each.usd),
                f"idle {duration(each.idle_s)}" if each.cause == "idle" else each.cause,
                each.detail,
            )
            for each in events[-LISTED:]
        ]
        parts.append(table([("time", "step", "tokens", "cost", "cause", ""), *rows], " >>>"))
    return Answer("\n\n".join([*parts, "The cost is what was paid beyond a cache read."]), data)


def limits(scope: Scope) -> Answer:
    now = time.time()
    found = plan_limits(scope.store, now)
    data = {"limits": [asdict(each) | {"name": each.name} for each in found]}
    if not found:
        return Answer("no current reading; a host reports its limits only on a subscription, as it works", data)
    rows = [
        (
            each.host,
            each.name,
            f"{each.used_percent:.0f}%",
            f"in {duration(each.resets_at - now)}" if each.resets_at else "-",
            _outlook(each, now),
            f"{duration(now - each.read_at)} ago",
        )
        for each in found
    ]
    return Answer(table([("host", "limit", "used", "resets", "at this pace", "read"), *rows], "  >"), data)


def harm(scope: Scope, *, resume: bool = False) -> Answer:
    if resume:
        return _resume(scope)
    members = _members(scope)
    signals = harms.of_sessions(scope.store, members)
    both = [harm_rates(sums) for sums in _session_and_all_time(scope, members)]
    current = back_off.current(scope.store, members[0]) if members else None
    rows = [
        (name, *(f"{each.per_100_steps[kind]:.1f} ({each.counts[kind]})" for each in both))
        for kind, name in KINDS.items()
    ]
    total = ("all", *(f"{each.total_per_100_steps:.1f} ({sum(each.counts.values())})" for each in both))
    cost = ("estimated cost, recoveries aside", *(money(each.usd) for each in both))
    parts = [table([("per 100 steps (count)", "session", "all time"), *rows, total, cost], " >>")]
    if signals:
        listed = [
            (_clock(each.at), _step(members, each.session, each.step), each.kind.replace("_", " "), each.subject)
            for each in signals[-LISTED:]
        ]
        parts.append(table([("time", "step", "signal", "call"), *listed], " >"))
    if current:
        parts.append(f"This session has backed off until step {current.until_step}; `harm --resume` ends that now.")
    data = {
        "id": scope.latest and scope.latest.id,
        "session": asdict(both[0]),
        "all_time": asdict(both[1]),
        "signals": [asdict(each) for each in signals],
        "back_off": current and asdict(current),
    }
    return Answer("\n\n".join(parts), data)


def alerts(scope: Scope) -> Answer:
    now = time.time()
    found = alerting.alerts(scope.store, scope.config, now, scope.session.id if scope.session else None)
    data = {"alerts": [asdict(each) | {"text": each.text(now)} for each in found]}
    return Answer("\n".join(each.text(now) for each in found) or "no alerts", data)


def _resume(scope: Scope) -> Answer:
    session = scope.running("resume")
    if not (current := back_off.current(scope.store, session.id)):
        raise DoptError(f"session {session.id} has not backed off")
    back_off.end(scope.store, session.id, scope.state().progress.step, current)
    return Answer("cuts and ageing go on from the next step", {"back_off": None})


def _members(scope: Scope) -> list[str]:
    """The session, then its subagents."""
    session = scope.latest
    return [] if not session else [session.id] if session.parent else sessions.family(scope.store, session.id)


def _session_and_all_time(scope: Scope, members: list[str]) -> tuple[Sums, Sums]:
    return totals.read(scope.store, *map(totals.of_session, members)), totals.read(scope.store, totals.ALL_TIME)


def _total(found: list[MissTotal], cause: str) -> str:
    return next((f"{money(each.usd)} ({each.misses})" for each in found if each.cause == cause), "-")


def _outlook(limit: PlanLimit, now: float) -> str:
    if limit.reached_at:
        return f"reached in {duration(limit.reached_at - now)}" if limit.reached_at > now else "reached"
    return "not known yet" if limit.points_per_hour is None else "lasts until the reset"


def _step(members: list[str], session: str, step: int) -> str:
    return str(step) if session == members[0] else f"subagent {step}"


def _clock(at: float) -> str:
    return time.strftime("%m-%d %H:%M", time.localtime(at))
