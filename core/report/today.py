"""What was spent today. A status line asks all the time, so this loads no log reader."""

from contextlib import closing
from dataclasses import dataclass
from datetime import date, datetime, time

from dopt.core.report.from_store import prices_not_taken
from dopt.core.report.index import SpendingIndex, index_path
from dopt.core.store.database import Store

_QUICK_BUSY_S = 0.05


@dataclass(frozen=True)
class SpentToday:
    usd: float
    requests: int
    unpriced_requests: int  # `usd` leaves them out


def spent_today(store: Store) -> SpentToday:
    """By every host since local midnight. It takes milliseconds, and reads no log and no price list.

    Sessions with dopt count up to their last request. Others count up to the last report or `refresh_today`.
    """
    start = midnight(date.today())
    with closing(SpendingIndex(index_path() if index_path().exists() else None, {}, busy_s=_QUICK_BUSY_S)) as index:
        sums = "SELECT total(usd), count(*), count(usd) FROM requests WHERE at >= ?"
        usd, requests, priced = index.database.query(sums, start)[0]
        prices = prices_not_taken(index, store, start)
    unpriced = requests - priced + prices.count(None)
    return SpentToday(usd + sum(filter(None, prices)), requests + len(prices), unpriced)


def midnight(day: date) -> float:
    return datetime.combine(day, time()).timestamp()
