"""Tells a harness where to place cache marks, and for how long to cache what follows them."""

from dataclasses import dataclass

from dopt.core.engine.context import SessionContext
from dopt.core.engine.generations import Generations
from dopt.core.engine.replies import OPENING, Reply


@dataclass(frozen=True)
class CacheMarks:
    places: tuple[str, ...] = ()  # in the request's order; each is OPENING, or a call's id for after its result
    short_tail: bool = False  # on the one-hour cache, what follows the last mark is cached for five minutes only


class CacheMarker:
    def __init__(self, context: SessionContext, generations: Generations) -> None:
        self._context, self._generations = context, generations
        self._given: CacheMarks | None = None  # None: by this process, nothing yet

    def current(self) -> CacheMarks:
        generations = self._generations
        if not generations.has_marks:
            return CacheMarks()
        frontier, spared = generations.frontier, generations.spared_frontier
        # A provider looks for cached text only near a mark, so a batch must also mark the frontier that it leaves.
        first = spared.call_id if spared and frontier and spared is not frontier else OPENING
        places = (first, frontier.call_id) if frontier else (first,)
        return CacheMarks(places, generations.has_short_tail)

    def changes(self) -> Reply:
        """What the harness does not have yet."""
        marks, given = self.current(), self._given
        if given is None and not self._context.state.progress.step:
            given = CacheMarks()
        self._given = marks
        self._context.state.meter.set_short_tail(is_asked=marks.short_tail)
        return {} if marks == given else {"marks": list(marks.places), "short_tail": marks.short_tail}
