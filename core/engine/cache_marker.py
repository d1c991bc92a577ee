"""Tells a harness where to place cache marks, and for how long to cache what follows them."""

from dataclasses import dataclass

from dopt.core.engine.context import SessionContext
from dopt.core.engine.history import ResultHistory
from dopt.core.engine.replies import OPENING, Reply
from dopt.core.providers.table import provider_of


@dataclass(frozen=True)
class CacheMarks:
    places: tuple[str, ...] = ()  # in the request's order: OPENING, then the id of the call after whose result
    short_tail: bool = False  # on the one-hour cache, what follows the last mark is cached for five minutes only


class CacheMarker:
    def __init__(self, context: SessionContext, history: ResultHistory) -> None:
        self._context, self._history = context, history
        self._given: CacheMarks | None = None  # None: by this process, nothing yet

    def current(self) -> CacheMarks:
        context, can = self._context, self._context.state.can
        provider = provider_of(context.model)
        if not ("cache" in context.modes and can.marks and provider.takes_marks):
            return CacheMarks()
        frontier = self._history.entries.get(context.state.ageing.frontier)
        places = (OPENING, frontier.call_id) if frontier else (OPENING,)
        ages = "ageing" in context.modes and can.age
        return CacheMarks(places, ages and can.short_tail and provider.has_two_lifetimes)

    def changes(self) -> Reply:
        """What the harness does not have yet."""
        marks, given = self.current(), self._given
        if given is None and not self._context.state.progress.step:
            given = CacheMarks()
        self._given = marks
        return {} if marks == given else {"marks": list(marks.places), "short_tail": marks.short_tail}
