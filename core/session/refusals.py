"""The kinds of edit that a model's provider has refused, which dopt then stops making for that model."""

import time
from collections.abc import Iterable
from typing import get_args

from dopt.core.config.modes import EditKind
from dopt.core.store import settings
from dopt.core.store.database import Store, storable

EDIT_KINDS: tuple[EditKind, ...] = get_args(EditKind)

STOPPED_DAYS = 7  # a refusal may have had another cause, and providers change
_SCOPE = "refused"
_STOPPED = {
    "marks": "placing cache marks",
    "ageing": "ageing history",
    "tools": "changing its list of tools",
    "injection": "adding the protocol and notes",
    "shortening": "shortening results",
}


def stop(store: Store, model: str, kinds: Iterable[EditKind]) -> None:
    with store.transaction():
        stopped = settings.read(store, _SCOPE).get(storable(model), {})
        settings.write(store, _SCOPE, storable(model), stopped | dict.fromkeys(kinds, time.time()))


def stopped(store: Store) -> dict[str, list[EditKind]]:
    """By model."""
    oldest = time.time() - STOPPED_DAYS * 86_400
    by_model = {
        model: [kind for kind in EDIT_KINDS if times.get(kind, 0) > oldest]
        for model, times in settings.read(store, _SCOPE).items()
    }
    return {model: kinds for model, kinds in by_model.items() if kinds}


def try_again(store: Store) -> None:
    store.query("DELETE FROM settings WHERE scope = ?", _SCOPE)


def notices(store: Store) -> list[str]:
    return [
        f"{model} refused an edited request, so for {STOPPED_DAYS} days dopt has stopped "
        f"{' and '.join(_STOPPED[kind] for kind in kinds)} for it; switching any mode on tries again now"
        for model, kinds in stopped(store).items()
    ]
