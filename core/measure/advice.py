"""The most useful things to do, from what the logs show."""

from dataclasses import dataclass

from dopt.core.base.display import amount, counted, money, percent
from dopt.core.hosts.registry import profile_of
from dopt.core.measure.split import LONG_PROMPT_TOKENS, BillShares
from dopt.core.store.totals import Sums

MAX_ADVICE = 3
_MIN_SHARE = 0.001


@dataclass(frozen=True)
class _Remedy:
    text: str
    avoidable: float = 1  # a rough guess at how much of the cost a user can avoid; it sets only the order


_REMEDIES = {
    "pause": _Remedy(
        "After a break, start a new session, or summarise before you leave: {requests} found the cache expired, "
        "which cost {cost}.",
        0.5,
    ),
    "model": _Remedy("Keep one model and speed for a session: a switch lost the cache in {requests}, for {cost}."),
    "fast": _Remedy("Turn fast mode off when you are not waiting: it added {cost} to {requests}.", 0.5),
    "long_prompt": _Remedy(
        f"Start a new session for each task: reading history beyond {amount(LONG_PROMPT_TOKENS)} tokens cost {{cost}}.",
        0.5,
    ),
    "head": _Remedy(
        "Trim instruction files and MCP servers: what a session begins with is in every request, and cost {cost}.", 0.15
    ),
    "output": _Remedy("Lower the reasoning effort for routine work: output cost {cost}.", 0.1),
}


@dataclass(frozen=True)
class Suggestion:
    kind: str
    text: str
    percent: float  # of the whole bill of all logs: what dopt would save, or what the habit cost
    usd: float | None


@dataclass(frozen=True)
class HostFindings:
    host: str
    sums: Sums
    saved_share: float
    unused_tokens: float  # in an average request: of the tools that were never called and can be hidden


def advise(sums: Sums, attachable: list[HostFindings]) -> list[Suggestion]:
    shares = BillShares(sums)
    ranked: list[tuple[float, Suggestion]] = []

    def add(kind: str, remedy: _Remedy, row: dict[str, float], factor: float = 1) -> None:
        if (share := factor * shares.of(row)) >= _MIN_SHARE:
            usd = round(factor * row.get("usd", 0), 6) or None
            dollars = f" ({money(usd)}{'+' if row.get('unpriced_cost') else ''})" if usd else ""
            cost, requests = f"{percent(100 * share)} of the bill{dollars}", round(row.get("requests", 0))
            text = remedy.text.format(cost=cost, requests=counted(requests, "request"))
            ranked.append((share * remedy.avoidable, Suggestion(kind, text, round(100 * share, 2), usd)))

    for each in attachable:
        title, parts = profile_of(each.host).title, each.sums.get("part", {}).values()
        whole = {name: sum(part.get(name, 0) for part in parts) for name in ("usd", "cost", "unpriced_cost")}
        attach = f"Start {title} with `dopt run {each.host}`: it would have saved {{cost}}."
        add("attach", _Remedy(attach), whole, each.saved_share)
        hide = f"Hide the tools that {title} never called, with `dopt catalogue hide unused`: they were {{cost}}."
        add("unused_tools", _Remedy(hide, 0.5), each.sums.get("cause", {}).get("token_read", {}), each.unused_tokens)
    for kind, row in (sums.get("cause", {}) | {"output": sums.get("part", {}).get("output", {})}).items():
        if kind in _REMEDIES:
            add(kind, _REMEDIES[kind], row)
    return [advice for _, advice in sorted(ranked, key=lambda each: -each[0])[:MAX_ADVICE]]
