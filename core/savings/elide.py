"""Leaves the routine lines out of output that is over its budget, and marks each gap in its place."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from dopt.core.calls.templates import Template
from dopt.core.savings import ci_routine
from dopt.core.savings.log import Log
from dopt.core.savings.routine import Routine
from dopt.core.savings.rows import Row, amount, size, stand_in
from dopt.core.savings.source_excerpts import repeated_excerpts
from dopt.core.savings.traces import library_frames

LEAST_GAP_CHARS = 150  # a shorter gap is not worth its marker
MOST_HEADINGS = 2  # of one kind, kept from one gap


def elide(rows: list[Row], budget_chars: int, number: int, *, failed: bool, is_answer: bool) -> list[Row]:
    log = Log(rows)
    routine = Routine(log, is_answer and not log.failed_in_ci)
    in_runs = routine.progress()
    in_parts = ci_routine.routine_parts(log) | library_frames(log)
    left = size(rows) - log.chars(in_runs | in_parts)
    already_cut: set[Template | None] = set()
    for run in routine.other_runs(failed or log.failed_in_ci):
        templates = {log.templates[n] for n in run} - {None}
        if left > budget_chars or templates <= already_cut:
            left -= log.chars(set(run) - in_runs - in_parts)
            in_runs.update(run)
            already_cut |= templates
    if log.failed_in_ci and left > budget_chars:
        in_runs |= ci_routine.repetitive_lines(log)
        in_parts |= repeated_excerpts(log)
    filled = [n for n in range(len(log)) if not log.is_blank(n)]
    hidden = (in_runs | in_parts) - log.protected - {*filled[:1], *filled[-1:]}
    for gap in list(_gaps(hidden - in_parts)):
        if gap.stop < len(log):
            hidden -= _headings(log, gap)
    return without(rows, hidden, log.errors | log.warnings, number)


def without(rows: list[Row], hidden: set[int], troubled: set[int], number: int) -> list[Row]:
    """`troubled`: the lines that name an error or a warning. A marker says how many of them it hides."""
    shown: list[Row] = []
    at = 0
    for gap in _gaps(hidden):
        gone = rows[gap.start : gap.stop]
        if size(gone) >= LEAST_GAP_CHARS:
            count = len(troubled.intersection(gap))
            said = f"{amount(gone)} left out" + (f", {count} naming an error or a warning" if count else "")
            shown += [*rows[at : gap.start], stand_in(gone, said, number)]
            at = gap.stop
    return shown + rows[at:] if at else rows


def _gaps(hidden: set[int]) -> Iterator[range]:
    for _, group in groupby(enumerate(sorted(hidden)), lambda pair: pair[1] - pair[0]):
        lines = [n for _, n in group]
        yield range(lines[0], lines[-1] + 1)


def _headings(log: Log, gap: range) -> set[int]:
    """The line after a gap must not come to stand under a wrong heading.

    Its heading may be the line before it, the latest with a rarer template or first word, or one less indented.
    """
    filled = [n for n in reversed(gap) if not log.is_blank(n)]
    kept = set(filled[:1])
    templates = {n: template.words for n in reversed(filled) if (template := log.templates[n])}
    kept |= _latest_of_rarer(templates)
    kept |= _latest_of_rarer({n: words[:1] for n, words in templates.items()})
    indent = log.indent(gap.stop)
    for n in filled:
        if log.indent(n) < indent:
            kept.add(n)
            indent = log.indent(n)
    return kept


def _latest_of_rarer(forms: dict[int, tuple[str, ...]]) -> set[int]:
    counts = Counter(forms.values())
    latest = {form: n for n, form in forms.items() if 2 * counts[form] < len(forms)}
    return set(sorted(latest.values())[-MOST_HEADINGS:])
