"""status and sessions."""

import time
from dataclasses import asdict
from typing import Any

from dopt.core.base import error_log
from dopt.core.base.display import money, percent, table
from dopt.core.billing.bill import bill_of
from dopt.core.protocol.own_tools import tier_definitions
from dopt.core.protocol.tiers import TIERS
from dopt.core.session import refusals
from dopt.core.signals.alerts import alerts
from dopt.core.store import sessions as stored
from dopt.core.store import settings, totals
from dopt.core.store.sessions import Session
from dopt.core.tools.custom import CustomTools
from dopt.core.tools.ledger import audit, claims
from dopt.core.verbs.catalogue import UNDO
from dopt.core.verbs.scope import Answer, Scope
from dopt.core.verbs.tiers import tier_tokens
from dopt.core.verbs.trial import HELD_OUT

_ORPHAN_SHOWN_S = 600


def status(scope: Scope) -> Answer:
    """Four lines, then a notice for each thing that does not work."""
    session, choices, state = scope.session, scope.choices(), scope.state()
    own = settings.read(scope.store, scope.scopes[0])
    live = bool(session and session.live)
    program = scope.config.shell_program if state.can.shell else None
    ledger = audit(claims(scope.store, session.id) if session else [])
    pending = {"level": state.protocol.level != choices.level, "rearm": choices.rearm_asked, "age": choices.age_asked}
    now = time.time()
    alerted = [each.text(now) for each in alerts(scope.store, scope.config, now, session.id if session else None)]
    data: dict[str, Any] = {
        "session": session and session.id,
        "host": session and session.host,
        "live": live,
        "level": choices.level,
        "name": TIERS[choices.level].name,
        "tokens": tier_tokens(scope.config, choices.level),
        "rearm": choices.rearm,
        "pending": [name for name, waits in pending.items() if waits and session],
        "tools": [tool["name"] for tool in tier_definitions(program)] if choices.level else [],
        "recover": "recover" in state.tools.offered,
        "custom_tools": [tool.name for tool in CustomTools(scope.config.tools_dir).all()],
        "hidden_tools": sorted(choices.hidden_tools) if choices.modes["catalogue"] else [],
        "shell_program": program,
        "shell": own.get("shell") if live else None,
        "ledger": asdict(ledger) | {"clean": ledger.clean},
        "problems": _problems(scope, own) + alerted,
        "alerts": alerted,
    }
    whose = f"{session.host or 'session'} {session.id}{'' if live else ' (not running)'}" if session else "next session"
    rearm = f"every {choices.rearm}" if choices.rearm else "off"
    waiting = f"; pending: {', '.join(data['pending'])}" if data["pending"] else ""
    tools = ", ".join((["recover"] if data["recover"] else []) + data["tools"]) or "none"
    hidden = f"; hidden: {', '.join(data['hidden_tools'])} ({UNDO})" if data["hidden_tools"] else ""
    counts = f"{ledger.unverified} unverified, {ledger.unsupported} unsupported, {ledger.falsified} falsified"
    lines = [
        f"tier    {choices.level} {data['name']}, {data['tokens']} tokens a step, rearm {rearm}; {whose}{waiting}",
        f"tools   {tools}; {len(data['custom_tools'])} custom{hidden}",
        f"shell   {_shell(program if choices.level else None, data['shell'])}",
        f"ledger  {ledger.total} claim{'s' if ledger.total != 1 else ''}, {'clean' if ledger.clean else counts}",
        *(f"!       {problem}" for problem in data["problems"]),
    ]
    return Answer("\n".join(lines), data)


def sessions(scope: Scope, limit: int = 30) -> Answer:
    rows = [
        _described(scope, member)
        for session in stored.newest(scope.store, limit)
        for member in (session, *stored.children(scope.store, session.id))
    ]
    cells = [
        (
            ("└ " if row["parent"] else "") + row["id"],
            row["host"],
            row["state"],
            time.strftime("%m-%d %H:%M", time.localtime(row["updated"])),
            row["steps"],
            money(row["usd"]),
            percent(row["net_percent"], signed=True),
            "" if row["parent"] else row["workspace"],
        )
        for row in rows
    ]
    heading = ("session", "host", "state", "last step", "steps", "bill", "net", "workspace")
    text = table([heading, *cells], "    >>>") if rows else "no sessions yet; start an agent with `dopt run`"
    return Answer(text, {"sessions": rows})


def _described(scope: Scope, session: Session) -> dict[str, Any]:
    bill = bill_of(totals.read(scope.store, totals.of_session(session.id)))
    state = "live" if session.live else "ended" if session.ended else "lost"
    return asdict(session) | {"state": state, "steps": bill.steps, "usd": bill.usd, "net_percent": bill.net_percent}


def _shell(program: str | None, shell: dict[str, Any] | None) -> str:
    if not shell:
        return f"{program}, not started" if program else "off"
    doing = "running a command" if shell["busy"] else f"idle {time.time() - shell['used']:.0f} s"
    return f"{shell['program']}, pid {shell['pid']}, in {shell['cwd']}, {doing}"


def _problems(scope: Scope, own: dict[str, Any]) -> list[str]:
    found = [f"{name.removeprefix('notice:')}: {text}" for name, text in own.items() if name.startswith("notice:")]
    last = scope.latest
    if last and not (last.ended or last.live) and (scope.name or time.time() - last.updated < _ORPHAN_SHOWN_S):
        found.append(f"the sidecar of session {last.id} is gone; if its agent still runs, it does so without dopt")
    if last and (known := settings.read(scope.store, settings.of_catalogue(last.host))):
        found += [
            f"catalogue: {last.host} has no tool {name!r} to hide"
            for name in sorted(scope.choices().hidden_tools - set(known) - set(scope.config.hidden_tools))
        ]
    if scope.store.path and (failure := error_log.latest(scope.store.path.parent)):
        found.append(str(failure))
    if scope.choices().held_out:
        found.append(HELD_OUT)
    return [*found, *refusals.notices(scope.store), *scope.config.problems]
