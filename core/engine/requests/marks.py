"""Turns the places of the engine's cache marks into positions in one request. No I/O."""

from dopt.core.engine.cache_marker import CacheMarks
from dopt.core.engine.replies import OPENING, MarkPositions
from dopt.core.engine.requests.outline import FROM_MODEL, Outline


def positions_of(marks: CacheMarks, outline: Outline) -> MarkPositions:
    """A mark goes after the item at its position, and after whatever is appended to that."""
    places = outline.places
    found = {place.name: at for at, place in enumerate(places) if place.kind == "result"} if marks.places else {}
    found[OPENING] = next((at for at, place in enumerate(places) if place.kind in FROM_MODEL), len(places)) - 1
    after = sorted({found[place] for place in marks.places if found.get(place, -1) >= 0})
    return {"after": after, "short_tail": marks.short_tail and bool(after)}
