"""Cuts output that is over budget down to the rows that were chosen, and marks each gap in its place."""

import re
from collections import Counter
from dataclasses import replace
from itertools import groupby

from dopt.core.base.markers import OPENING
from dopt.core.savings.budget import Budget
from dopt.core.savings.choice import Choice
from dopt.core.savings.rows import Row, amount, quotable, recoverable, size, stand_in
from dopt.core.savings.shared_starts import group_lines
from dopt.core.savings.signs import Sign

_COMMIT = re.compile(r"[*|\\/ ]*+(?:commit [0-9a-f]{7,64}\b|[0-9a-f]{7,64} )")
MOST_KEPT = 0.8  # a smaller cut is not worth the risk of a recovery
_DESCRIBED_ROWS = 20  # a shorter gap is not worth the words


def elide(rows: list[Row], budget: Budget, number: int) -> list[Row]:
    chars = size(rows)
    if chars > budget.chars and budget.answer and not budget.whole_lines:
        # A listing will name each folder once, so more of it fits than its length says.
        budget = replace(budget, chars=budget.chars * chars // size(group_lines(rows)))
    if chars <= budget.chars:
        return rows
    choice = Choice(rows, budget)
    shown: list[Row] = []
    for kept, group in groupby(range(len(rows)), choice.kept.__contains__):
        places = list(group)
        if not kept:
            gone = rows[places[0] : places[-1] + 1]
            note = stand_in(gone, f"{amount(gone)} left out{_contents(choice, places)}", number)
            if len(note.text) * 2 < size(gone):
                shown.append(note)
                continue
        shown += [_clipped(rows[n], choice.width(n), number) for n in places]
    return shown if size(shown) <= MOST_KEPT * chars else rows


def _contents(choice: Choice, places: list[int]) -> str:
    said = []
    if commits := sum(bool(_COMMIT.match(choice.lines[n])) for n in places):
        said.append(f"{commits} commits")
    elif len(places) >= _DESCRIBED_ROWS:
        word, count = Counter(choice.routine[n] for n in places).most_common(1)[0]
        if 2 * count > len(places) and word.isalpha():
            said.append(f'most with "{quotable(word, 20)}"')
    if errors := sum(choice.signs.get(n) is Sign.ERROR for n in places):
        said.append(f"{errors} naming an error")
    return f" ({', '.join(said)})" if said else ""


def _clipped(row: Row, width: int, number: int) -> Row:
    if len(row.text) <= width + 150 or OPENING in row.text:
        return row
    head, tail = width * 3 // 4, width // 4
    note = recoverable(f"{len(row.text) - head - tail} characters left out", number, row.first, row.last)
    return row.saying(row.text[:head] + note + row.text[len(row.text) - tail :])
