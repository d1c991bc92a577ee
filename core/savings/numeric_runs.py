"""Folds lines that differ only in evenly stepping numbers into the first, the last and the steps."""

import re
from itertools import groupby, pairwise

from dopt.core.base.markers import OPENING, marker
from dopt.core.savings.rows import Row, size
from dopt.core.savings.signs import errors, names_place, warnings

LEAST_ROWS = 8
MOST_NUMBERS = 8  # in one line
MOST_DIGITS = 18

_NUMBER = re.compile(r"[0-9]+")
_DIGITS = b"0123456789"


def fold_counting(rows: list[Row]) -> list[Row]:
    if len(rows) < LEAST_ROWS:
        return rows
    folded: list[Row] = []
    for _, group in groupby(rows, lambda row: row.text.encode(errors="replace").translate(None, _DIGITS)):
        alike = list(group)
        # Each failure stays named, also where only a number tells them apart.
        if len(alike) < LEAST_ROWS or OPENING in alike[0].text or _is_finding(alike[0].text):
            folded += alike
        else:
            folded += _folded(alike)
    return folded


def _is_finding(line: str) -> bool:
    return bool(errors([line]) or warnings([line])) or names_place(line)


def _folded(alike: list[Row]) -> list[Row]:
    folded, at = [alike[0]], 0
    parsed = [(_NUMBER.split(row.text), [] if row.exact else _NUMBER.findall(row.text)) for row in alike]
    for steps, group in groupby(_steps(*before, *after) for before, after in pairwise(parsed)):
        count = len(list(group))
        following = alike[at + 1 : at + count + 1]
        if steps and any(steps) and count + 1 >= LEAST_ROWS:
            said = ", ".join(f"{step:+}" if step else "0" for step in steps)
            fold = Row(marker(f"{count - 1} lines between, step {said}"), following[0].first, following[-2].last)
            following = min(following, [fold, following[-1]], key=size)
        folded += following
        at += count
    return folded


def _steps(words: list[str], numbers: list[str], next_words: list[str], following: list[str]) -> tuple[int, ...]:
    if words != next_words or len(numbers) != len(following) or len(numbers) > MOST_NUMBERS:
        return ()
    steps = []
    for before, after in zip(numbers, following, strict=True):
        padded = (before[0] == "0" and before != "0") or (after[0] == "0" and after != "0")
        if max(len(before), len(after)) > MOST_DIGITS or (padded and len(before) != len(after)):
            return ()
        steps.append(int(after) - int(before))
    return tuple(steps)
