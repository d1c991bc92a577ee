"""Folds identical lines in a row into one and a count."""

from itertools import groupby
from operator import attrgetter

from dopt.core.base.markers import OPENING, marker
from dopt.core.savings.rows import Row, size

LEAST_ROWS = 3


def fold_repeats(rows: list[Row]) -> list[Row]:
    folded: list[Row] = []
    for text, group in groupby(rows, attrgetter("text")):
        run = list(group)
        if len(run) >= LEAST_ROWS and not run[-1].exact and OPENING not in text:
            fold = Row(marker(f"the line above, {len(run) - 1} more times"), run[1].first, run[-1].last)
            run = min(run, [run[0], fold], key=size)
        folded += run
    return folded
