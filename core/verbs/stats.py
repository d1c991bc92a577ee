"""stats: this session and all time, side by side."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from dopt.core.base.display import amount, money, percent, table
from dopt.core.billing.bill import bill_of
from dopt.core.store import sessions, totals
from dopt.core.store.totals import Sums
from dopt.core.verbs.scope import Answer, Scope

Figures = dict[str, Any]
_TOOL = ("results", "rewritten", "elided", "aged", "chars", "removed_chars", "removed_tokens")
_MODE = ("results", "removed_chars", "removed_tokens")
_COUNTS = (
    "ageings",
    "host_summaries",
    "rearms",
    "recoveries",
    "recalls",
    "recall_tokens",
    "catalogue_tokens",
    "store_failures",
    "stage_faults",
    "stopped_writes",
    "refusals",
    "keep_alives",
    "longer_polls",
)
_ROWS: dict[str, Callable[[Figures], object]] = {
    "steps": lambda each: each["bill"]["steps"],
    "bill": lambda each: (
        money(each["bill"]["usd"]) + (" +unknown" if each["bill"]["usd"] and each["bill"]["unpriced_steps"] else "")
    ),
    "net saving, of the whole bill*": lambda each: percent(each["bill"]["net_percent"], signed=True),
    "net saving*": lambda each: money(each["bill"]["net_usd"]),
    "uncached tokens": lambda each: amount(each["bill"]["uncached_tokens"]),
    "cache read tokens": lambda each: amount(each["bill"]["cache_read_tokens"]),
    "cache write tokens": lambda each: amount(each["bill"]["cache_write_tokens"]),
    "output tokens": lambda each: amount(each["bill"]["output_tokens"]),
    "cache hit rate": lambda each: percent(each["bill"]["hit_percent"]),
    "steps with no usage reported*": lambda each: each["bill"]["estimated_steps"],
    "results seen": lambda each: each["results"],
    "rewritten / elided / aged": lambda each: f"{each['rewritten']} / {each['elided']} / {each['aged']}",
    "characters removed": lambda each: amount(each["removed_chars"]),
    "tokens removed*": lambda each: amount(each["removed_tokens"]),
    "ageings": lambda each: each["ageings"],
    "catalogue, tokens a request*": lambda each: amount(each["catalogue_tokens_per_request"]),
    "recalls / their tokens*": lambda each: f"{each['recalls']} / {amount(each['recall_tokens'])}",
    "recoveries": lambda each: each["recoveries"],
    "failures to store": lambda each: each["store_failures"],
}


def figures(sums: Sums) -> Figures:
    def rows(topic: str, measures: tuple[str, ...]) -> dict[str, dict[str, int]]:
        ranked = sorted(sums.get(topic, {}).items(), key=lambda item: -item[1].get("removed_chars", 0))
        return {name: {measure: round(row.get(measure, 0)) for measure in measures} for name, row in ranked}

    tools, bill = rows("tool", _TOOL), bill_of(sums)
    counts = {name: round(sums.get("count", {}).get(name, {}).get("total", 0)) for name in _COUNTS}
    return {
        **{measure: sum(row[measure] for row in tools.values()) for measure in _TOOL},
        **counts,
        "catalogue_tokens_per_request": round(counts["catalogue_tokens"] / max(bill.steps, 1)),
        "bill": asdict(bill),
        "models": {model: asdict(bill_of(sums, model)) for model in sums.get("model", {})},
        "tools": tools,
        "modes": rows("mode", _MODE),
    }


def stats(scope: Scope) -> Answer:
    """A session's figures include its subagents'."""
    session = scope.latest
    members = [] if not session else [session.id] if session.parent else sessions.family(scope.store, session.id)
    both = (
        figures(totals.read(scope.store, *map(totals.of_session, members))),
        figures(totals.read(scope.store, totals.ALL_TIME)),
    )
    parts = [table([("", "session", "all time"), *((name, *map(row, both)) for name, row in _ROWS.items())], " >>")]
    for topic, heading, cell in (
        ("models", "model: bill", lambda row: money(row["usd"])),
        ("tools", "tool: results, tokens removed*", _removal),
        ("modes", "mode: results, tokens removed*", _removal),
    ):
        names = dict.fromkeys([*both[0][topic], *both[1][topic]])
        rows = [
            (name or "?", *(cell(each[topic][name]) if name in each[topic] else "-" for each in both)) for name in names
        ]
        if rows:
            parts.append(table([(heading, "session", "all time"), *rows], " >>"))
    parts.append("* estimated" + (f"; session {session.id}" if session else "; no session has run here"))
    return Answer("\n\n".join(parts), {"id": session and session.id, "session": both[0], "all_time": both[1]})


def reset(scope: Scope, *, confirmed: bool) -> Answer:
    if not confirmed:
        text = "this clears the all-time figures and cannot be undone; to go on, give `stats --reset --yes`"
        return Answer(text, {"reset": False})
    totals.reset(scope.store)
    return Answer("the all-time figures are cleared; each session keeps its own", {"reset": True})


def _removal(row: dict[str, int]) -> str:
    return f"{row['results']}, {amount(row['removed_tokens'])}"
