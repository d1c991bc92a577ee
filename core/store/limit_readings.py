"""How much of a subscription's limits was used, as the hosts have reported it in the last days."""

from dataclasses import dataclass

from dopt.core.store.database import Store

KEPT_S = 8 * 86_400
_COLUMNS = "host, window_s, at, used_percent, resets_at"


@dataclass(frozen=True)
class LimitReading:
    host: str
    window_s: int  # the length of the period that is limited
    at: float
    used_percent: float
    resets_at: float | None


def add(store: Store, reading: LimitReading) -> None:
    store.insert("limit_readings", vars(reading), replace=True)
    store.query(
        "DELETE FROM limit_readings WHERE host = ? AND window_s = ? AND at < ?",
        reading.host,
        reading.window_s,
        reading.at - KEPT_S,
    )


def latest(store: Store) -> list[LimitReading]:
    """Of each host's limits, the shortest first."""
    rows = store.query(
        "SELECT host, window_s, max(at), used_percent, resets_at FROM limit_readings GROUP BY 1, 2 ORDER BY 1, 2"
    )
    return [LimitReading(*row) for row in rows]


def around(store: Store, host: str, window_s: int, at: float) -> list[LimitReading]:
    """The last reading up to a time, and all later ones."""
    rows = store.query(
        f"SELECT {_COLUMNS} FROM limit_readings WHERE host = ?1 AND window_s = ?2 AND at >= "
        "(SELECT coalesce(max(at), 0) FROM limit_readings WHERE host = ?1 AND window_s = ?2 AND at <= ?3) ORDER BY at",
        host,
        window_s,
        at,
    )
    return [LimitReading(*row) for row in rows]
