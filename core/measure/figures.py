"""The results of a survey as plain data: the JSON report, from which the printed one is made."""

from dataclasses import asdict, replace
from datetime import datetime

from dopt.core.billing.bill import bill_of, without_dopt
from dopt.core.hosts.registry import hosts_with
from dopt.core.logs.entries import Json
from dopt.core.measure.advice import HostFindings, advise
from dopt.core.measure.split import PARTS, BillShares
from dopt.core.measure.survey import RecordedSession, Survey, SurveyOptions
from dopt.core.store import totals
from dopt.core.verbs.catalogue import is_core
from dopt.core.verbs.stats import figures

CHARS_PER_TOKEN = 4


def figures_of(found: Survey, options: SurveyOptions) -> Json:
    sessions = list(found.sessions.values())
    sums, launchers = _nested(found.counted), hosts_with("launcher")
    overall, never_called = figures(sums), _never_called(found)
    rows = [_session(session) for session in sessions]
    by_host = {host: [each for each in sessions if each.host == host] for host in {each.host for each in sessions}}
    hosts = {host: _group(members) | {"attachable": host in launchers} for host, members in by_host.items()}
    hosts = dict(sorted(hosts.items(), key=lambda item: (not item[1]["attachable"], -(item[1]["usd"] or 0), item[0])))
    findings = [
        HostFindings(
            host,
            _nested(_sum(by_host[host])),
            (row["net_percent"] or 0) / 100,
            _unused_tokens(never_called, host) / row["requests"],
        )
        for host, row in hosts.items()
        if row["attachable"]
    ]
    as_it_would_be = [
        each if each.host in launchers else replace(each, counted=without_dopt(each.counted)) for each in sessions
    ]
    report = {
        "method": "replayed, not billed",
        "depth": options.config.depth,
        "models": options.models,
        "headline": _group([each for each in sessions if each.host in launchers]),
        "total": _group(as_it_would_be) | {name: overall[name] for name in ("ageings", "recoveries", "results")},
        "hosts": hosts,
        "advice": list(map(asdict, advise(sums, findings))),
        "sessions": sorted(rows, key=lambda row: (-(row["usd"] or 0), -row["prompt_tokens"], row["id"])),
        "unpriced_models": sorted(name for name, bill in overall["models"].items() if bill["unpriced_steps"]),
        "tools": {name: row for name, row in overall["tools"].items() if name != "recover"},
        "modes": overall["modes"],
        "never_called": never_called,
        "left_out": {reason: list(map(str, paths)) for reason, paths in found.left_out.items()},
        "unreadable": found.unreadable,
        "skipped_lines": {
            str(path): {"torn": torn, "unknown": unknown} for path, (torn, unknown) in found.damaged.items()
        },
        "faults": found.failures + overall["stage_faults"],
        "bytes_read": found.bytes_read,
    }
    return report | ({"late_rewrite": _priced(found.late)} if options.compare_placement else {})


def _session(session: RecordedSession) -> Json:
    started = datetime.fromtimestamp(session.started).astimezone() if session.started else None
    return {
        "id": session.id,
        "host": session.host,
        "title": session.title,
        "workspace": session.workspace,
        "started": started and started.isoformat(timespec="seconds"),
        "paths": list(map(str, session.paths)),
        "requests": session.requests,
        **{name: round(session.counted["count", name, "total"]) for name in ("ageings", "recoveries")},
        **_priced(session.counted),
    }


def _group(sessions: list[RecordedSession]) -> Json:
    counted, requests = _sum(sessions), sum(session.requests for session in sessions)
    return {"sessions": len(sessions), "requests": requests, **_priced(counted), "split": _split(_nested(counted))}


def _sum(sessions: list[RecordedSession]) -> totals.Tally:
    counted = totals.tally()
    for session in sessions:
        for key, value in session.counted.items():
            counted[key] += value
    return counted


def _split(sums: totals.Sums) -> Json:
    shares, parts, is_priced = BillShares(sums), sums.get("part", {}), bill_of(sums).usd is not None
    return {
        name: {
            "usd": round(parts.get(name, {}).get("usd", 0), 6) if is_priced else None,
            "percent": round(100 * shares.of(parts.get(name, {})), 2) if parts else None,
        }
        for name in PARTS
    }


def _unused_tokens(never_called: list[Json], host: str) -> float:
    rows = [row for row in never_called if row["host"] == host and not is_core(host, row["tool"])]
    return float(sum(row["tokens_per_request"] * row["requests"] for row in rows))


def _priced(counted: totals.Tally) -> Json:
    """In a replay the recorded side is the one without dopt."""
    sums = _nested(counted)
    bill = bill_of(sums)
    return {
        "usd": None if bill.usd is None else round(bill.usd + (bill.net_usd or 0), 6),
        "usd_with_dopt": bill.usd and round(bill.usd, 6),
        "usd_saved": bill.net_usd and round(bill.net_usd, 6),
        "unpriced": bool(bill.unpriced_steps),
        "prompt_tokens": round(sum(row.get("prompt_without", 0) for row in sums.get("model", {}).values())),
        "prompt_tokens_with_dopt": bill.uncached_tokens + bill.cache_read_tokens + bill.cache_write_tokens,
        "raw_percent": bill.raw_percent,
        "net_percent": bill.net_percent,
        "hit_percent": bill.hit_percent_without,
        "hit_percent_with_dopt": bill.hit_percent,
    }


def _never_called(found: Survey) -> list[Json]:
    rows: list[Json] = [
        {"host": host, "tool": tool, "tokens_per_request": round(chars / CHARS_PER_TOKEN)}
        | {"requests": found.offered_requests[host, tool]}
        for (host, tool), chars in found.offered_chars.items()
        if (host, tool) not in found.called
    ]
    return sorted(rows, key=lambda row: -row["tokens_per_request"] * row["requests"])


def _nested(counted: totals.Tally) -> totals.Sums:
    sums: totals.Sums = {}
    for (topic, name, measure), value in counted.items():
        sums.setdefault(topic, {}).setdefault(name, {})[measure] = value
    return sums
