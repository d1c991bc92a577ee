"""All spending by day, project and model, as `dopt report` has it, beside what dopt saved."""

import asyncio
import json
import sys
from collections import Counter
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from datetime import date, timedelta
from functools import cache
from typing import Literal, get_args

from dopt.core.base.errors import DoptError
from dopt.core.base.project import project_of
from dopt.core.config.file import load_config
from dopt.core.config.model import Config
from dopt.core.report.spending import refresh_today, spending_report
from dopt.core.store.database import Store, store_path

RECENT_DAYS = 30  # over which projects and models are summed
MAX_DAYS = 400
_WITHOUT_LOGS, _TODAY = "--without-logs", "--today"

By = Literal["day", "project", "model"]


@dataclass(frozen=True)
class Group:
    name: str
    requests: int
    usd: float | None
    unpriced_requests: int  # `usd` leaves them out
    saved_usd: float | None  # net, and an estimate; None: no request of these went through dopt at a known price


@dataclass(frozen=True)
class SpendingHistory:
    groups: dict[By, list[Group]]  # days the latest first, the others the costliest first
    problems: list[str]


def history(store: Store, config: Config, *, with_logs: bool = True) -> SpendingHistory:
    """`with_logs`: also of agents without dopt. It loads the price list, and reads all that is new in the logs."""
    groups: dict[By, list[Group]] = {}
    problems: list[str] = []
    for by in get_args(By):
        since = date.today() - timedelta((MAX_DAYS if by == "day" else RECENT_DAYS) - 1)
        report, saved = spending_report(store, config, by, since, with_logs=with_logs), _saved(store, by, since)
        rows = report.rows[::-1] if by == "day" else report.rows
        groups[by] = [Group(row.key, row.requests, row.usd, row.unpriced_requests, saved.get(row.key)) for row in rows]
        problems += report.problems
    return SpendingHistory(groups, list(dict.fromkeys(problems)))


async def history_from_another_process(*, with_logs: bool) -> SpendingHistory:
    """For a caller that runs all day, and so should keep neither the price list nor a log in memory."""
    found = json.loads(await _run_module(*([] if with_logs else [_WITHOUT_LOGS])))
    return SpendingHistory(
        {by: [Group(**row) for row in rows] for by, rows in found["groups"].items()}, found["problems"]
    )


async def refresh_today_in_another_process() -> None:
    """Today's spending then takes in the agents without dopt."""
    await _run_module(_TODAY)


async def _run_module(*options: str) -> bytes:
    pipes = {"stdin": asyncio.subprocess.DEVNULL, "stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.PIPE}
    process = await asyncio.create_subprocess_exec(sys.executable, "-P", "-m", __name__, *options, **pipes)  # type: ignore[arg-type]
    try:
        output, errors = await process.communicate()
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    if process.returncode:
        raise DoptError(errors.decode(errors="replace").strip().rpartition("\n")[2] or "the report was stopped")
    return output


def _saved(store: Store, by: By, since: date) -> dict[str, float]:
    rows = store.query(
        "SELECT scope, name, total(iif(measure = 'usd', -value, value)) FROM totals "
        "WHERE scope >= ? AND scope < 'day;' AND topic = 'model' AND measure IN ('usd', 'usd_without') GROUP BY 1, 2",
        f"day:{since}",
    )
    project = cache(lambda workspace: workspace and str(project_of(workspace)))
    saved: Counter[str] = Counter()
    for scope, model, usd in rows:
        _, day, workspace = scope.split(":", 2)
        saved[day if by == "day" else model if by == "model" else project(workspace)] += usd
    return dict(saved)


if __name__ == "__main__":
    try:
        with closing(Store(store_path())) as opened:
            if _TODAY in sys.argv:
                refresh_today(opened, load_config())
            else:
                json.dump(asdict(history(opened, load_config(), with_logs=_WITHOUT_LOGS not in sys.argv)), sys.stdout)
    except DoptError as error:
        sys.exit(str(error))
