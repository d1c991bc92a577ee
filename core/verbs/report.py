"""report: all spending, with dopt or without, as a table, JSON or CSV."""

import csv
import io
import re
from dataclasses import asdict, astuple, fields
from datetime import date, timedelta

from dopt.core.base.display import amount, counted, inert, money, table
from dopt.core.base.errors import DoptError
from dopt.core.logs.discover import log_places
from dopt.core.report.spending import Grouping, SpendingReport, SpendingRow, spending_report
from dopt.core.verbs.scope import Answer, Scope

_MAX_PROBLEMS = 5
_FIRST_DAY = date(1971, 1, 1)
_HEADINGS = {"week": "week of"}
# A spreadsheet would take these for a formula, a number, a date or a truth value.
_NOT_TEXT = re.compile(r"\s*(?:[-=+@＝＋－＠]|[.$(]?\d|(?:true|false)\s*$)", re.IGNORECASE)


def report(scope: Scope, by: Grouping, since: str | None, *, as_csv: bool) -> Answer:
    first_day = None if since is None else _day(since)
    found = spending_report(scope.store, scope.config, by, first_day)
    data = {"by": by, "since": first_day and first_day.isoformat(), **asdict(found)}
    problems = found.problems[:_MAX_PROBLEMS]
    if len(found.problems) > _MAX_PROBLEMS:
        problems.append(f"and {len(found.problems) - _MAX_PROBLEMS} more, which --json lists")
    return Answer(_csv(found, by) if as_csv else _table(found, by, first_day), data, warnings=tuple(problems))


def _day(text: str) -> date:
    word = text.strip().lower()
    try:
        if days := re.fullmatch(r"0*([1-9]\d{0,3})d", {"today": "1d", "yesterday": "2d"}.get(word, word)):
            return max(date.today() - timedelta(int(days[1]) - 1), _FIRST_DAY)
        return max(date.fromisoformat(word.replace("/", "-")), _FIRST_DAY)
    except ValueError:
        raise DoptError(f"--since must be a date such as 2026-03-01, `today`, or `7d`, not {text!r}") from None


def _table(found: SpendingReport, by: Grouping, since: date | None) -> str:
    if not found.rows:
        places = ", ".join(map(str, log_places()))
        return f"no request since {since}" if since else f"no request yet, in dopt's store or in {places}"
    heading = (_HEADINGS.get(by, by), "requests", "input", "cache read", "cache write", "output", "bill")
    lines = [table([heading, *map(_cells, [*found.rows, found.total])], " >>>>>>"), ""]
    lines.append("At list prices: on a subscription, this is what the API would have charged.")
    if found.unpriced_models:
        names = ", ".join(name or "an unnamed model" for name in found.unpriced_models)
        left_out = counted(found.total.unpriced_requests, "request")
        lines.append(f"+ leaves out {left_out} with no known price: {names}. The config's [prices] can give one.")
    return "\n".join(lines)


def _cells(row: SpendingRow) -> tuple[str, ...]:
    tokens = (row.input_tokens, row.cache_read_tokens, row.cache_write_tokens, row.output_tokens)
    bill = money(row.usd) + ("+" if row.unpriced_requests and row.usd is not None else "")
    return (row.key or "unknown", f"{row.requests:,}", *map(amount, tokens), bill)


def _csv(found: SpendingReport, by: Grouping) -> str:
    """No row of totals, which a spreadsheet would add in again."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(each.name for each in fields(SpendingRow))
    for row in found.rows:
        key = inert(row.key)
        is_taken_for_more = by not in ("day", "week") and _NOT_TEXT.match(key)
        writer.writerow([f"'{key}" if is_taken_for_more else key, *astuple(row)[1:]])
    return text.getvalue().removesuffix("\n")
