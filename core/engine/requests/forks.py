"""Finds the session that a new one was forked from, by the history that the two share."""

from dopt.core.engine.requests.edit_book import EditBook
from dopt.core.engine.requests.outline import FROM_MODEL, Outline
from dopt.core.store import edits
from dopt.core.store.database import Store
from dopt.core.store.sessions import Session

_ITEMS_TRIED = 40  # the source's last answer was in no request of its own, so the shared part ends a little earlier
_SESSIONS_TRIED = 5


def find_source(store: Store, session: Session, outline: Outline) -> tuple[str, EditBook] | None:
    """The source and its edits."""
    answered = outline.places[: outline.after_model()]
    books: dict[str, EditBook] = {}
    for length in range(len(answered), max(len(answered) - _ITEMS_TRIED, 0), -1):
        shared = answered[:length]
        names = [name for name in edits.sessions_with(store, shared[-1].key, session.host) if name != session.id]
        for name in names[:_SESSIONS_TRIED]:
            book = books[name] = books.get(name) or EditBook(store, name)
            # Two sessions may open alike. Without an answer in common, the source must have had only that one request.
            has_answer = any(place.kind in FROM_MODEL for place in shared)
            ended_there = book.last_request is not None and book.last_request["last_key"] == shared[-1].key
            if (has_answer or ended_there) and all(place.key in book.edits for place in shared):
                return name, book
    return None
