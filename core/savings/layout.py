"""The rule for every change of layout: it is made only for a real gain, and a marker says that it was made."""

from collections.abc import Callable

from dopt.core.base.markers import marker
from dopt.core.savings.rows import Row, size

LEAST_GAIN_CHARS = 400
LEAST_GAIN_SHARE = 0.15

TRIMMED = marker("trailing blanks removed")
MINIFIED = marker("JSON minified")
UNPADDED = marker("table padding removed")


def with_marker(change: Callable[[list[Row]], list[Row]], said: str) -> Callable[[list[Row]], list[Row]]:
    def stage(rows: list[Row]) -> list[Row]:
        before = size(rows)
        if before < LEAST_GAIN_CHARS:
            return rows
        changed = change(rows)
        if before - size(changed) < max(LEAST_GAIN_CHARS, LEAST_GAIN_SHARE * before):
            return rows
        return [Row(said, rows[0].first, rows[0].first), *changed]

    return stage
