"""A session's tool results: found by any word, and opened beside what the model was given."""

import json
from dataclasses import dataclass, field
from typing import Any

from dopt.core.base.errors import DoptError
from dopt.core.base.markers import result_id
from dopt.core.store import results
from dopt.core.store.database import Store, storable
from dopt.core.store.results import Result


@dataclass
class ResultSearch:
    """Originals never change, so each is searched once, however often the list is asked for."""

    query: str = ""
    _where: tuple[object, str] = (None, "")
    _searched: int = 0
    _found: list[int] = field(default_factory=list)

    def results(self, store: Store, session: str, limit: int) -> list[Result]:
        """Newest first. The query is looked for in id, tool, command and original text, in either case."""
        if not self.query:
            return results.of_session(store, session, limit)
        if self._where != (store.path, session):
            self._where, self._searched, self._found = (store.path, session), 0, []
        rows = store.query(
            "SELECT number, instr(lower('r' || number || ' ' || tool || ' ' || summary), lower(?1)) "
            "OR instr(lower(CAST(text AS TEXT)), lower(?1)) "
            "FROM results JOIN originals USING (number) WHERE session = ?2 AND number > ?3 ORDER BY number",
            storable(self.query),
            session,
            self._searched,
        )
        self._found += [number for number, matches in rows if matches]
        self._searched = rows[-1][0] if rows else self._searched
        return [found for number in reversed(self._found[-limit:]) if (found := results.find(store, number))]


@dataclass(frozen=True)
class ResultComparison:
    result: Result
    shown: str
    original: str


def pair(
    store: Store, number: int, *, arguments: bool = False, known: ResultComparison | None = None
) -> ResultComparison:
    """`arguments`: of the call, in place of its result. `known`: an earlier pair, so that no original is held twice."""
    if (result := results.find(store, number)) is None:
        raise DoptError(f"{result_id(number)} is no longer stored")
    if arguments:
        return ResultComparison(
            result, *(_arguments_as_text(load(store, number).arguments) for load in (results.shown, results.original))
        )
    same = known and (known.result.number, known.result.at) == (number, result.at)
    original = known.original if known and same else results.original(store, number).text
    return ResultComparison(result, results.shown(store, number).text if result.modes else original, original)


def _arguments_as_text(arguments: Any) -> str:
    named = arguments if isinstance(arguments, dict) else {"": arguments}
    texts = {
        name: each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for name, each in named.items()
    }
    return "\n".join(name + (":\n" if "\n" in text else ": ") + text for name, text in texts.items())
