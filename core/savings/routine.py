"""Finds the routine lines of a log: long runs of lines that differ only in counters, times and names.

Reports of work in progress and of passed tests are routine wherever they stand. Any other run might be the data or the
findings that the command was run for, so it has more to show, and goes only while the output is over its budget.
"""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator

from dopt.core.calls.templates import ANY, Template
from dopt.core.savings import line_forms as forms
from dopt.core.savings import signs
from dopt.core.savings.log import Log

LEAST_RUN = 8  # lines
LEAST_IN_ANSWER = 50  # lines of one template, before part of a listing or a record is taken for routine
CLOSING_LINES = 3
NEAR_LINES = 5  # a line with progress so near on both sides is part of it
RARE_SHARE = 0.1  # of the lines of a run's commonest template: a rarer template is news there

_EXIT_STATUS = re.compile(r"\bexit|\*\*\* ", re.IGNORECASE)


class Routine:
    def __init__(self, log: Log, is_answer: bool) -> None:
        self._log, self._errors = log, sorted(log.errors)
        variants = forms.rare_variants({template for template in log.templates if template})
        reporting = log.errors | log.warnings | log.protected
        self._progress: set[int] = set()
        self._alike: set[int] = set()  # the other lines that report activity or only count, and may be cut
        self._maybe_results: set[int] = set()  # those of them that could as well be rows of data or findings
        for n, (line, template) in enumerate(zip(log.messages, log.templates, strict=True)):
            if n in reporting:
                continue
            if signs.is_passed_test(line) or forms.is_progress_bar(line) or forms.is_build_step(line):
                self._progress.add(n)
            elif template and template not in variants:
                self._classify(n, template)
        if is_answer:
            counts = Counter(log.templates[n] for n in self._progress)
            self._progress = {n for n in self._progress if counts[log.templates[n]] >= LEAST_IN_ANSWER}
            self._alike = {n for n in self._alike if _only_counts(log.templates[n])}
        self._runs = [self._without_rare(run) for run in self._long_runs()]

    def progress(self) -> set[int]:
        """With the lines that alternate with it, such as a bar under each download."""
        found = set()
        for run in self._runs:
            for n in run:
                if n in self._progress or (self._progress_near(n, -1) and self._progress_near(n, 1)):
                    found.add(n)
        return found

    def other_runs(self, failed: bool) -> list[list[int]]:
        """The longest first."""
        runs = [[n for n in run if n not in self._progress] for run in self._runs]
        runs = [run for run in runs if len(run) >= LEAST_RUN and self._is_flat(run) and not self._is_listed(run)]
        if failed:
            templates = self._log.templates
            work = {templates[n] for run in runs if not self._may_be_the_reason(run) for n in run}
            runs = [run for run in runs if all(templates[n] in work or self._log.is_blank(n) for n in run)]
        else:
            runs = [run for run in runs if 2 * len(self._maybe_results.intersection(run)) < len(run)]
        return sorted(runs, key=len, reverse=True)

    def _long_runs(self) -> Iterator[list[int]]:
        run: list[int] = []
        for n in range(len(self._log) + 1):
            if n in self._progress or n in self._alike or (run and n < len(self._log) and self._log.is_blank(n)):
                run.append(n)
            elif run:
                if len(run) >= LEAST_RUN or self._progress.issuperset(run):
                    yield run
                run = []

    def _without_rare(self, run: list[int]) -> list[int]:
        templates = self._log.templates
        least = RARE_SHARE * max(template.count if (template := templates[n]) else 0 for n in run)
        return [n for n in run if n in self._progress or not (template := templates[n]) or template.count >= least]

    def _progress_near(self, n: int, direction: int) -> bool:
        return not self._progress.isdisjoint(range(n, n + NEAR_LINES * direction, direction))

    def _classify(self, n: int, template: Template) -> None:
        line = self._log.messages[n]
        is_timed = forms.has_own_time(self._log.rows[n].text.removesuffix(line))  # an event, however it is padded
        if signs.names_place(line) or (not is_timed and forms.is_data(line)):
            return
        is_ongoing, is_active = forms.is_ongoing(template), is_timed or forms.shows_activity(line)
        only_numbers_vary = ANY not in template.words
        if is_ongoing and (is_active or only_numbers_vary):
            self._progress.add(n)
        elif (is_ongoing or is_active or only_numbers_vary) and not forms.is_change(line):
            self._alike.add(n)
            if not (is_ongoing or only_numbers_vary or forms.is_event(line)):
                self._maybe_results.add(n)

    def _may_be_the_reason(self, run: list[int]) -> bool:
        """Whether it names things, and no finding or error follows it but the one that closes the command."""
        log = self._log
        if all(_only_counts(log.templates[n]) for n in run if not log.is_blank(n)):
            return False
        if any(map(signs.names_place, log.messages[run[-1] + 1 : run[-1] + 1 + CLOSING_LINES])):
            return False
        at = bisect(self._errors, run[-1])
        if at == len(self._errors) or self._errors[at] >= len(log) - CLOSING_LINES:
            return True
        return bool(_EXIT_STATUS.search(log.messages[self._errors[at]]))

    def _is_flat(self, run: list[int]) -> bool:
        """Source code, YAML and trees repeat their lines too, but at several depths."""
        indents = Counter(self._log.indent(n) for n in run if not self._log.is_blank(n))
        return 10 * max(indents.values(), default=0) >= 9 * indents.total()

    def _is_listed(self, run: list[int]) -> bool:
        """Whether the run is what the line above it announces, or the detail of an error."""
        log = self._log
        for n in range(run[0] - 1, max(-1, run[0] - 4), -1):
            if log.messages[n].rstrip().endswith(":") or (n in log.errors and log.indent(n) < log.indent(run[0])):
                return True
        return False


def _only_counts(template: Template | None) -> bool:
    """Many lines that differ only in numbers. Names may be what was asked for."""
    return template is not None and template.count >= LEAST_IN_ANSWER and ANY not in template.words
