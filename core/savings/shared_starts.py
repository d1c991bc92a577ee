"""Says once what a run of lines starts with: the file of search hits, the folder of a listing, a CI job's name."""

import re
from collections.abc import Callable
from itertools import groupby

from dopt.core.base.markers import OPENING, marker
from dopt.core.savings.rows import Row, size
from dopt.core.savings.signs import trouble

LEAST_GAIN = 200  # characters in the whole result: a short one is easier to read as it is
LEAST_START = 12
LONG_SEARCH_CHARS = 6000
LEAST_LOG_ROWS = 5

_HIT = re.compile(
    r"[^\s:]{1,400}?\.\w{1,12}+(?=:\d++:|-\d++-)|[\w./-]{1,400}+(?=:\d++:)|[A-Z]:\\[^:]{1,400}+(?=:\d++:)"
)
_START = re.compile(r"(?:[^\t]{1,120}+\t){2}(?:\d{4}-\d\d-\d\dT)?|(?:[A-Z]:)?[^\s:\"]{0,400}[/\\](?=.)")
_HEADING = re.compile(re.escape(marker("next 0 lines start with")).replace("0", r"(\d{1,6})") + ' "(.*)"')


def group_hits(rows: list[Row]) -> list[Row]:
    """In a long search, each file is named once. Each hit keeps its number and its text, whole."""
    return _grouped(rows, _HIT, lambda run: True) if size(rows) > LONG_SEARCH_CHARS else rows


def group_lines(rows: list[Row]) -> list[Row]:
    return _grouped(rows, _START, lambda run: len(run) >= LEAST_LOG_ROWS and not trouble([row.text for row in run]))


def ungrouped(text: str) -> list[str]:
    """The lines of `text` with their starts put back."""
    if " lines start with]" not in text:
        return text.split("\n")
    lines, start, left = [], "", 0
    for line in text.split("\n"):
        if left:
            lines.append(start + line)
            left -= 1
        elif heading := _HEADING.fullmatch(line):
            left, start = int(heading[1]), heading[2]
        else:
            lines.append(line)
    return lines


def _grouped(rows: list[Row], pattern: re.Pattern[str], allowed: Callable[[list[Row]], bool]) -> list[Row]:
    if size(rows) < 2 * LEAST_GAIN or any(row.glued for row in rows):
        return rows

    def start_of(row: Row) -> str:
        found = pattern.match(row.text)
        return found[0] if found and not row.exact and OPENING not in row.text else ""

    grouped: list[Row] = []
    for start, group in groupby(rows, start_of):
        run = list(group)
        if len(start) >= LEAST_START and len(run) > 1:
            start += ":" * all(row.text.startswith(":", len(start)) for row in run)
            heading = Row(f'{marker(f"next {len(run)} lines start with")} "{start}"', run[0].first, run[0].first)
            if len(start) * len(run) > 1.25 * len(heading.text) and allowed(run):
                run = [heading, *(row.saying(row.text[len(start) :]) for row in run)]
        grouped += run
    return grouped if size(rows) - size(grouped) >= LEAST_GAIN else rows
