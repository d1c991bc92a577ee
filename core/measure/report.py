"""The printed report: the answer first, and then tables of sessions and tools."""

import re
import textwrap
from dataclasses import dataclass

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from dopt.core.base.display import amount, counted, inert, money, percent, table
from dopt.core.hosts.registry import profile_of
from dopt.core.logs.entries import Json
from dopt.core.measure.split import PARTS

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
    width = min(columns, 110)
    lines = [*_answer(report, width), *_wrapped(_remarks(report), width, "dim"), Text()][:max_lines]
    tables = [each for each in _tables(report, columns) if each.rows]
    for place, each in enumerate(tables):
        lines_left = max_lines - len(lines)
        share = lines_left * each.weight // sum(other.weight for other in tables[place:])
        lines += each.lines(min(max(share, 4), lines_left, each.weight * max(max_lines, 100) // 100))
    return lines if lines[-1] else lines[:-1]


def _tables(report: Json, columns: int) -> list[_ReportTable]:
    priced = ["steps", "bill", "tokens cut", "saved"]
    sessions = [
        [(row["started"] or "")[:10], row["host"], *_cells(row), _subject(row, max(columns - 64, 12))]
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
    return [
        _ReportTable(["Session", "host", *priced, ""], "  >>>>", sessions, 13),
        _ReportTable(["Tool", "results", "shortened", "aged", "characters", "tokens removed"], " >>>>>", tools, 8),
        _ReportTable(["Never called", "host", "tokens a request"], "  >", unused, 7),
    ]


def _cells(row: Json) -> list[object]:
    return [f"{row['requests']:,}", _bill(row, "usd"), percent(row["raw_percent"]), percent(row["net_percent"])]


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
    text.highlight_regex(r"(?<= )-\d+\.\d%(?= {2}|$)", "red")
    return text


def _answer(report: Json, columns: int) -> list[Text]:
    hosts: list[list[object]] = [
        [
            profile_of(host).title,
            _bill(row, "usd"),
            *("-" if (share := row["split"][part]["percent"]) is None else f"{share:.0f}%" for part in PARTS),
            percent(row["net_percent"]) if row["attachable"] else f"({percent(row['net_percent'])})",
        ]
        for host, row in report["hosts"].items()
    ]
    lines = [
        _verdict(report),
        Text(),
        *_ReportTable(["Host", "bill", *PARTS, "dopt saves"], " >>>>>>>", hosts, 100).lines(100),
    ]
    if report["advice"]:
        numbered = [f"{place}. {advice['text']}" for place, advice in enumerate(report["advice"], 1)]
        lines += [Text("What to do", "bold"), *_wrapped(numbered, columns, indent="   "), Text()]
    if "late_rewrite" in report:
        late = report["late_rewrite"]
        lines += [Text(f"With one late rewrite instead, the saving would be {percent(late['net_percent'])}."), Text()]
    return lines


def _verdict(report: Json) -> Text:
    headline = report["headline"]
    if not headline["sessions"]:
        return Text(f"dopt would have saved nothing, as it cannot attach to {_cannot_attach(report)}.")
    net, usd = headline["net_percent"] or 0, headline["usd_saved"]
    outcome = (f"saved {percent(net)}", "bold green") if net >= 0 else (f"added {percent(-net)}", "bold red")
    worth = f" ({money(abs(usd))} of {_bill(headline, 'usd')})" if usd and (usd >= 0) == (net >= 0) else ""
    rest = f" {'of' if net >= 0 else 'to'} the whole bill{worth} in {counted(headline['sessions'], 'session')}."
    return Text.assemble("dopt would have ", outcome, rest)


def _cannot_attach(report: Json) -> str:
    return " or ".join(profile_of(host).title for host, row in report["hosts"].items() if not row["attachable"])


def _wrapped(paragraphs: list[str], columns: int, style: str = "", indent: str = "") -> list[Text]:
    lines = (line for each in paragraphs for line in textwrap.wrap(inert(each), columns, subsequent_indent=indent))
    return [Text(line, style) for line in lines]


def _remarks(report: Json) -> list[str]:
    total = report["total"]
    rewrites, recoveries = counted(total["ageings"], "cache rewrite"), counted(total["recoveries"], "extra request")
    remarks = [
        "Reads and writes are of the prompt cache; misses are text paid for again after the cache was lost; the head "
        "is each agent's first request.",
        f"Replayed, not billed: {counted(total['requests'], 'request')} at list prices and depth {report['depth']}, "
        f"after paying for {rewrites} and {recoveries} to recover text. "
        "A replay cannot show how the agent would have behaved.",
    ]
    if report["models"]:
        remarks.append(f"The bill is priced as if with {', '.join(report['models'].values())}, not as it was paid.")
    if others := _cannot_attach(report):
        remarks.append(f"dopt cannot attach to {others}, so the figure in brackets is not in the first line.")
    if models := report["unpriced_models"]:
        names = ", ".join(_clipped(name, 40) or "an unnamed model" for name in models[:3]) + (
            ", …" if len(models) > 3 else ""
        )
        remarks.append(f"No price is known for {names}: dollars leave that out (+), and percentages use an average.")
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
