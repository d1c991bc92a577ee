"""What was spent, in rows for a report."""

from contextlib import closing
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, Literal

from dopt.core.config.model import Config
from dopt.core.report.from_logs import take_from_logs
from dopt.core.report.from_store import take_from_store
from dopt.core.report.index import SpendingIndex, delete_index, index_path
from dopt.core.report.today import midnight
from dopt.core.store.database import Store, StoreError

Grouping = Literal["day", "week", "project", "model", "host"]

_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
_KEYS: dict[Grouping, str] = {
    "day": "date(at, 'unixepoch', 'localtime')",
    "week": "date(at, 'unixepoch', 'localtime', '-6 days', 'weekday 1')",  # its Monday
    "project": "project",
    "model": "model",
    "host": "host",
}
# A worktree that was gone when it was first seen joins another checkout of its repository, where the logs name that.
_WITH_PROJECTS = """WITH projects AS (
    SELECT number, iif(was_gone AND repository, first_value(project) OVER checkouts, project) AS project FROM folders
    WINDOW checkouts AS (PARTITION BY repository ORDER BY was_gone, length(project), project))"""
_SUMS = (
    "count(*), total(input), total(cache_read), total(cache_write + cache_write_1h), total(output), "
    "sum(usd), count(*) - count(usd)"
)


@dataclass(frozen=True)
class SpendingRow:
    key: str
    requests: int
    input_tokens: int  # neither read from the cache nor written to it
    cache_read_tokens: int
    cache_write_tokens: int
    output_tokens: int
    usd: float | None  # of the requests whose price is known; None: there is none
    unpriced_requests: int


@dataclass(frozen=True)
class SpendingReport:
    rows: list[SpendingRow]  # days and weeks in order, anything else the costliest first
    total: SpendingRow
    unpriced_models: list[str]
    problems: list[str] = field(default_factory=list)


def spending_report(
    store: Store, config: Config, by: Grouping, since: date | None = None, *, with_logs: bool = True
) -> SpendingReport:
    """Brings the index up to date first. Old logs are read too: a new one may hold copies of their requests."""
    start = midnight(since) if since else 0

    def using(path: Path | None, *problems: str) -> SpendingReport:
        with closing(SpendingIndex(path, config.prices)) as index:
            return _report(index, by, start, [*problems, *_update(index, store, with_logs=with_logs)])

    try:
        return using(index_path())
    except StoreError as error:
        if getattr(error.__cause__, "sqlite_errorname", "") not in _DAMAGED:
            return using(None, f"the logs were read without the index, so deleted ones are left out: {error}")
    delete_index()
    return using(index_path(), f"{index_path()} was damaged, and has been made anew from the logs that are left")


def refresh_today(store: Store, config: Config) -> None:
    """Add to the index what is new in the logs. The first time, that is all of them, which can take seconds."""
    spending_report(store, config, "host", date.today())


def _update(index: SpendingIndex, store: Store, *, with_logs: bool) -> list[str]:
    index.update_prices()
    problems = take_from_logs(index) if with_logs else []
    try:
        take_from_store(index, store)
    except StoreError as error:
        problems.append(str(error))
    return problems


def _report(index: SpendingIndex, by: Grouping, start: float, problems: list[str]) -> SpendingReport:
    # Without the `+` SQLite would go through its index of times, which is slower where most rows are wanted.
    chosen = "requests WHERE at >= ?" if start else "requests WHERE +at >= ?"
    order = "1" if by in ("day", "week") else "7 DESC, 1"
    grouped = f"projects, {chosen} AND number = folder" if by == "project" else chosen
    found = index.database.query(
        f"{_WITH_PROJECTS} SELECT {_KEYS[by]}, {_SUMS} FROM {grouped} GROUP BY 1 ORDER BY {order}", start
    )
    rows = [_row(*each) for each in found]
    columns = [sum(each[column] or 0 for each in found) for column in range(1, 8)]
    requests, *tokens, usd, unpriced = columns
    total = _row("total", requests, *tokens, None if requests and unpriced == requests else usd, unpriced)
    models = index.database.query(f"SELECT DISTINCT model FROM {chosen} AND usd IS NULL", start) if unpriced else []
    return SpendingReport(rows, total, sorted(model for (model,) in models), problems)


def _row(key: str, *sums: Any) -> SpendingRow:
    requests, uncached, read, written, output, usd, unpriced = sums
    usd = None if usd is None else round(usd, 6)
    return SpendingRow(key, requests, round(uncached), round(read), round(written), round(output), usd, unpriced)
