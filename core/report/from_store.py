"""The requests that dopt metered itself. Most are in a host's log too, and must count once.

The two share no id. A request is the same if its host and the size of its prompt are, at about the same time.
"""

from dopt.core.report.index import SpendingIndex
from dopt.core.store import spending
from dopt.core.store.database import Store

_RECORDS_AT_ONCE = 5000
_NEAR_S = 1800  # one source gives the time of the request, and the other that of the answer
_TWIN = (
    "SELECT 1 FROM requests twin WHERE twin.logged AND twin.host = {host} AND twin.prompt = {prompt} "
    f"AND twin.at BETWEEN {{at}} - {_NEAR_S} AND {{at}} + {_NEAR_S}"
)


def take_from_store(index: SpendingIndex, store: Store) -> None:
    while records := spending.after(store, last_taken(index, store), limit=_RECORDS_AT_ONCE):
        with index.database.transaction():
            for _, record in records:
                if not is_logged(index, record.host, record.prompt_tokens, record.at):
                    index.add_metered(record)
            index.set_fact("store", [records[-1][0], records[-1][1].at])
    twin = _TWIN.format(host="requests.host", prompt="requests.prompt", at="requests.at")
    index.database.query(f"DELETE FROM requests WHERE NOT logged AND EXISTS ({twin})")  # their log has caught up


def last_taken(index: SpendingIndex, store: Store) -> int:
    """The number of the last record that the index has. 0 if the store has since been replaced or purged."""
    number, at = index.fact("store") or (0, 0)
    is_same = [(found, record.at) for found, record in spending.after(store, number - 1, limit=1)] == [(number, at)]
    return int(number) if is_same else 0


def prices_not_taken(index: SpendingIndex, store: Store, since: float) -> list[float | None]:
    """Of the requests that the index has in neither form. Only those near a logged one are looked up."""
    ((logged_until,),) = index.database.query("SELECT max(at) FROM requests WHERE at >= ?", since - _NEAR_S)
    rows = store.query(
        "SELECT usd, host, prompt_tokens, at FROM spending WHERE +number > ? AND at >= ?",
        last_taken(index, store),
        since,
    )
    horizon = (logged_until or 0) + _NEAR_S
    return [usd for usd, host, tokens, at in rows if at > horizon or not is_logged(index, host, tokens, at)]


def is_logged(index: SpendingIndex, host: str, prompt_tokens: int, at: float) -> bool:
    twin = _TWIN.format(host="?1", prompt="?2", at="?3")
    return bool(index.database.query(f"{twin} LIMIT 1", host, prompt_tokens, at))
