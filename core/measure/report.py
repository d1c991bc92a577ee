"""The printed report: the tables first and the summary last, so that the summary stays on screen."""

import re
import textwrap
from dataclasses import dataclass

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from dopt.core.base.display import amount, counted, inert, money, percent, table
from dopt.core.hosts.registry import hosts_with
from dopt.core.logs.entries import Json

_BAR_COLUMNS = 30
_LEFT_OUT = {
    "with_dopt": "already ran with dopt (see `dopt stats`)",
    "live": "still being written (--include-live)",
    "copy": "only copies of others",
    "empty": "without a request",
}


@dataclass(frozen=True)
class _ReportTable:
    heading: list[str]
    align: str
    rows: list[list[object]]
    weight: int  # its largest share of the report's lines, in percent

    def lines(self, lines_left: int) -> list[Text]:
        if lines_left < 4 or not self.rows:
            return []
        shown = len(self.rows) if len(self.rows) + 2 <= lines_left else lines_left - 3
        first, *rest = table([self.heading, *self.rows[:shown]], self.align).split("\n")
        more = [Text(f"… and {len(self.rows) - shown} more", "dim")] if shown < len(self.rows) else []
        return [Text(first, "bold"), *map(_with_colour, rest), *more, Text()]


def render(report: Json, max_lines: int, columns: int) -> list[Text]:
    summary = _summary(report, min(columns, 100))[:max_lines]
    tables = [each for each in _tables(report, columns) if each.rows]
    lines_left, lines = max_lines - len(summary), []
    for place, each in enumerate(tables):
        share = lines_left * each.weight // sum(other.weight for other in tables[place:])
        lines += (shown := each.lines(min(max(share, 4), lines_left, each.weight * max(max_lines, 100) // 100)))
        lines_left -= len(shown)
    return lines + summary


def _tables(report: Json, columns: int) -> list[_ReportTable]:
    priced = ["steps", "bill", "tokens", "saved"]
    sessions = [
        [(row["started"] or "")[:10], row["host"], *_cells(row), _subject(row, max(columns - 60, 12))]
        for row in report["sessions"]
    ]
    tools: list[list[object]] = [
        [
            _clipped(name, 32),
            row["results"],
            row["rewritten"],
            row["aged"],
            amount(row["chars"]),
            amount(row["removed_tokens"]),
        ]
        for name, row in report["tools"].items()
    ]
    unused: list[list[object]] = [
        [_clipped(row["tool"], 40), row["host"], amount(row["tokens_per_request"])] for row in report["never_called"]
    ]
    hosts = [[host, row["sessions"], *_cells(row)] for host, row in report["hosts"].items()]
    return [
        _ReportTable(["Session", "host", *priced, ""], "  >>>>", sessions, 28),
        _ReportTable(["Tool", "results", "shortened", "aged", "characters", "tokens removed"], " >>>>>", tools, 15),
        _ReportTable(["Never called", "host", "tokens a request"], "  >", unused, 11),
        _ReportTable(["Host", "sessions", *priced], " >>>>>", hosts if len(hosts) > 1 else [], 10),
    ]


def _cells(row: Json) -> list[object]:
    """Tokens are shown as a change (negative is fewer), and the bill as a saving (positive is cheaper)."""
    raw = row["raw_percent"] and -row["raw_percent"]
    return [f"{row['requests']:,}", _bill(row, "usd"), percent(raw, signed=True), percent(row["net_percent"])]


def _bill(row: Json, name: str) -> str:
    return money(row[name]) + ("+" if row["unpriced"] and row[name] is not None else "")


def _subject(row: Json, columns: int) -> str:
    project = re.split(r"[/\\]", row["workspace"].rstrip("/\\"))[-1]
    return _clipped(": ".join(filter(None, (project if columns >= 30 else "", row["title"] or row["id"]))), columns)


def _clipped(text: str, columns: int) -> str:
    text = inert(text)
    return text if cell_len(text) <= columns else set_cell_size(text, columns - 1) + "…"


def _with_colour(line: str) -> Text:
    text = Text(line)
    text.highlight_regex(r"(?<= )\d+\.\d%(?= {2}|$)", "green")
    return text


def _summary(report: Json, columns: int) -> list[Text]:
    total = report["total"]
    net, usd = total["net_percent"] or 0, total["usd_saved"]
    colour = "green" if net >= 0 else "red"
    outcome = f"{'saved' if net >= 0 else 'added'} {percent(abs(net))}"
    worth = f" ({money(abs(usd))}{'+' if total['unpriced'] else ''})" if usd and (usd >= 0) == (net >= 0) else ""
    headline = f" {'of' if net >= 0 else 'to'} the prompt bill{worth} in {counted(total['sessions'], 'session')}."
    compared = [("recorded", total, ""), ("with dopt", total, "_with_dopt")]
    compared += [("one late rewrite", report["late_rewrite"], "_with_dopt")] if "late_rewrite" in report else []
    rows = [
        [name, _bill(row, f"usd{side}"), amount(row[f"prompt_tokens{side}"]), percent(row[f"hit_percent{side}"])]
        for name, row, side in compared
    ]
    first, *rest = table([["", "whole bill", "prompt tokens", "cache hits"], *rows], " >>>").split("\n")
    shares = [100 - (row["net_percent"] or 0) if side else 100 for _, row, side in compared]
    width = min(_BAR_COLUMNS, columns - len(first) - 8)
    bars = [
        Text(f" {share:4.0f}% " + "█" * round(width * share / max(shares)), style)
        for share, style in zip(shares, ("dim", colour, "yellow"), strict=False)
    ]
    remarks = [Text(line, "dim") for remark in _remarks(report) for line in textwrap.wrap(inert(remark), columns)]
    hosts = sorted(report["hosts"], key=lambda host: -report["hosts"][host]["prompt_tokens"])
    launch = next((host for host in hosts if host in hosts_with("launcher")), None)
    hint = [Text.assemble("To attach it: ", (f"dopt run {launch}", "bold"))] if launch and net > 0 else []
    return [
        Text.assemble("dopt would have ", (outcome, f"bold {colour}"), headline),
        Text(),
        Text(f"{first}  prompt bill", "bold"),
        *(Text(line) + bar for line, bar in zip(rest, bars, strict=True)),
        Text(),
        *remarks,
        *hint,
    ]


def _remarks(report: Json) -> list[str]:
    total = report["total"]
    rewrites, recoveries = counted(total["ageings"], "cache rewrite"), counted(total["recoveries"], "extra request")
    remarks = [
        f"Replayed, not billed: {counted(total['requests'], 'request')} at list prices and depth {report['depth']}, "
        f"after paying for {rewrites} and {recoveries} to recover text. "
        "A replay cannot show how the agent would have behaved."
    ]
    if models := report["unpriced_models"]:
        names = ", ".join(_clipped(name, 40) or "an unnamed model" for name in models[:3]) + (
            ", …" if len(models) > 3 else ""
        )
        remarks.append(f"No price is known for {names}: dollars leave that out (+), and percentages weigh by tokens.")
    remarks += omissions(report)
    if report["faults"]:
        remarks.append(f"dopt failed on {counted(report['faults'], 'event')}, which went unchanged.")
    return remarks


def omissions(report: Json) -> list[str]:
    parts = [f"{counted(len(paths), 'log')} {_LEFT_OUT[reason]}" for reason, paths in report["left_out"].items()]
    remarks = [f"Left out: {'; '.join(parts)}."] if parts else []
    if lines := report["skipped_lines"].values():
        torn, unknown = (sum(each[kind] for each in lines) for kind in ("torn", "unknown"))
        remarks.append(f"Skipped {torn:,} torn and {counted(unknown, 'unknown line')} in {counted(len(lines), 'log')}.")
    return remarks
