"""Says once what a run of lines starts with: the file of search hits, the folder of a listing, a CI job."""

import re
from itertools import groupby

from dopt.core.base.markers import OPENING, marker
from dopt.core.savings.rows import Row
from dopt.core.savings.signs import errors, names_place

LEAST_GAIN_CHARS = 400  # in the whole result: a short one is easier to read as it is
LEAST_START_CHARS = 12
LEAST_LISTED_ROWS = 5

_HIT = re.compile(
    r"[^\s:]{1,400}?\.\w{1,12}+(?=:\d++:|-\d++-)|[\w./-]{1,400}+(?=:\d++:)|[A-Z]:\\[^:]{1,400}+(?=:\d++:)"
)
_FOLDER = re.compile(r"(?:[A-Z]:)?[^\s:\"]{0,400}[/\\](?=.)")
_JOB_AND_HOUR = re.compile(r"(?:[^\t]{1,200}+\t[^\t]{1,200}+\t|\[)?\d{4}-\d\d-\d\dT\d\d:")
_MINUTE = re.compile(r"\d\d:")


def group_hits(rows: list[Row]) -> list[Row]:
    """Each file is named once. Each hit keeps its number and its text, whole."""
    runs = [
        (start + ":" if start and all(row.text.startswith(":", len(start)) for row in run) else start, run)
        for start, run in _runs(rows, [_start(row, _HIT) for row in rows])
    ]
    return _grouped(rows, runs)


def group_paths(rows: list[Row]) -> list[Row]:
    """Only in a listing: a finding keeps its whole path."""
    runs = _runs(rows, [_start(row, _FOLDER) for row in rows])
    return _grouped(rows, [(start if start and _is_listing(run) else "", run) for start, run in runs])


def group_times(rows: list[Row]) -> list[Row]:
    starts = [_start(row, _JOB_AND_HOUR) for row in rows]
    for n in range(1, len(rows) - 1):
        if rows[n].text.startswith(OPENING) and starts[n - 1] == starts[n + 1]:
            starts[n] = starts[n - 1]  # a gap is no reason to say the start again
    return _grouped(rows, [(start and _to_the_minute(start, run), run) for start, run in _runs(rows, starts)])


def _start(row: Row, pattern: re.Pattern[str]) -> str:
    found = pattern.match(row.text)
    return found[0] if found and not row.exact and not row.start and OPENING not in row.text else ""


def _runs(rows: list[Row], starts: list[str]) -> list[tuple[str, list[Row]]]:
    runs = groupby(zip(starts, rows, strict=True), lambda pair: pair[0])
    return [(start, [row for _, row in run]) for start, run in runs]


def _is_listing(run: list[Row]) -> bool:
    lines = [row.text for row in run]
    return len(run) >= LEAST_LISTED_ROWS and not errors(lines) and not any(map(names_place, lines))


def _to_the_minute(start: str, run: list[Row]) -> str:
    minutes = {row.text[len(start) : len(start) + 3] for row in run if row.text.startswith(start)}
    return start + minute if len(minutes) == 1 and _MINUTE.fullmatch(minute := minutes.pop()) else start


def _grouped(rows: list[Row], runs: list[tuple[str, list[Row]]]) -> list[Row]:
    grouped: list[Row] = []
    gain = 0
    for start, run in runs:
        heading = f'{marker(f"next {len(run)} lines start with")} "{start}"'
        saved = len(start) * sum(row.text.startswith(start) for row in run) if len(start) >= LEAST_START_CHARS else 0
        if saved > 1.25 * len(heading) and not any(row.glued for row in run):
            grouped += [Row(heading, run[0].first, run[0].first), *(_without(start, row) for row in run)]
            gain += saved - len(heading)
        else:
            grouped += run
    return grouped if gain >= LEAST_GAIN_CHARS else rows


def _without(start: str, row: Row) -> Row:
    return Row(row.text[len(start) :], row.first, row.last, start=start) if row.text.startswith(start) else row
