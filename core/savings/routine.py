"""Finds the routine lines of a log: long runs of lines that differ only in counters, times and names.

Reports of work in progress and of passed tests are routine wherever they stand. Any other run might be the data or the
findings that the command was run for, so it has more to show, and goes only while the output is over its budget.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from dopt.core.calls.templates import ANY, Template
from dopt.core.savings import signs
from dopt.core.savings.log import Log

LEAST_RUN = 8  # lines
LEAST_IN_ANSWER = 50  # lines of one template, before part of a listing or a record is taken for routine
NEAR_LINES = 5
RARE_SHARE = 0.1  # of the lines of a run's commonest template: a rarer template is news there

_ONGOING = re.compile(r"\W*[A-Za-z]{3,}ing\W*")
_PLAIN_WORD = re.compile(r"\W*[^\W\d]+\W*")
_BAR = re.compile(r"\[[=#> ]{10,80}+\] *+\d|━━━ ++\d|\d%\|[█▏▎▍▌▋▊▉# ]")
_CELL_GAP = re.compile(r"\S(?:  +|\t| ?[|│] ?)(?=\S)")
_LOG_RECORD = re.compile(r'"(?:level|severity|levelname)":')
_CHANGE = re.compile(r"\s*+[-+~] |[-+]")
_EXIT_STATUS = re.compile(r"\bexit|\*\*\* ", re.IGNORECASE)


class Routine:
    def __init__(self, log: Log, is_answer: bool) -> None:
        self._log = log
        variants = _rare_variants({template for template in log.templates if template})
        reporting = log.errors | log.warnings | log.protected
        self._progress: set[int] = set()
        self._alike: set[int] = set()  # the other lines that have a template, and no sign of being a finding
        for n, (line, template) in enumerate(zip(log.messages, log.templates, strict=True)):
            if n in reporting:
                continue
            if signs.is_passed_test(line) or _BAR.search(line, 0, signs.SCANNED_CHARS):
                self._progress.add(n)
            elif template and template not in variants and not signs.names_place(line) and not self._is_data(n):
                if _is_ongoing(template):
                    self._progress.add(n)
                elif len(template.words) > 1 and not _CHANGE.match(line):
                    self._alike.add(n)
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
        log = self._log
        # With no error after it, a run at the end of a failed command is most likely the reason.
        causes = (n for n in log.errors if n < len(log) - 3 and not _EXIT_STATUS.search(log.messages[n]))
        end = max(causes, default=0) if failed else len(log)
        runs = [[n for n in run if n not in self._progress] for run in self._runs]
        runs = [run for run in runs if len(run) >= LEAST_RUN and run[-1] < end]
        return sorted((run for run in runs if self._is_flat(run) and not self._is_listed(run)), key=len, reverse=True)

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

    def _is_data(self, n: int) -> bool:
        line = self._log.messages[n]
        if len(line) < len(self._log.rows[n].text):
            return False  # a line with a time before it is an event, however it is padded
        if line.lstrip().startswith(('{"', '["', '[{"', '"')):
            return not _LOG_RECORD.search(line, 0, signs.SCANNED_CHARS)
        return len(_CELL_GAP.findall(line, 0, signs.SCANNED_CHARS)) >= 2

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
    """In an answer, the names are what was asked for."""
    return template is not None and template.count >= LEAST_IN_ANSWER and ANY not in template.words


def _rare_variants(templates: set[Template]) -> set[Template]:
    """Those that are a far commoner one with another outcome: `... skipped` beside `... done`, or another status."""

    def outlines(words: tuple[str, ...]) -> list[tuple[str, ...]]:
        endings = (n for n in range(max(1, len(words) - 3), len(words)) if not _ONGOING.fullmatch(words[n]))
        return [words, *((*words[:n], "", *words[n + 1 :]) for n in endings if _PLAIN_WORD.fullmatch(words[n]))]

    commonest: Counter[tuple[str, ...]] = Counter()
    for template in templates:
        for outline in outlines(template.words):
            commonest[outline] = max(commonest[outline], template.count)
    return {
        template
        for template in templates
        if any(template.count < 2 * RARE_SHARE * commonest[outline] for outline in outlines(template.words))
    }


@lru_cache(maxsize=256)
def _is_ongoing(template: Template) -> bool:
    """`Compiling`, `downloading`: the verb comes first, or after a counter or a task's name."""
    return any(map(_ONGOING.fullmatch, template.words[:4]))
