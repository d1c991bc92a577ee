"""Finds what a CI service's own marks show to be routine: steps that passed, folded groups and the clean-up."""

from collections import Counter
from itertools import pairwise

from dopt.core.calls.templates import Template
from dopt.core.savings import signs
from dopt.core.savings.log import Log

SHORT_STEP = 6  # lines of output: a failed step with so few may only report on the step before it
ERRORS_OF_PASSED_STEP = 20  # lines that stay: a step can swallow an error that a later one trips over
BEFORE_ERROR, AFTER_ERROR = 4, 25  # lines that may belong to an error
STEP_END = 60  # lines before a step's failure, which may give the cause in any words
COMMON_LINES = 20  # of one template
EXAMPLES = 3  # that stay of a common template

_FAILURE, _GROUP, _GROUP_END = "##[error]", "##[group]", "##[endgroup]"
_CLEAN_UP = ("Post job cleanup.", "Cleaning up orphan processes")
_SET_UP = "Current runner version: "
_STEP_STARTS = (f"{_GROUP}Run ", "##[section]Starting: ", _SET_UP, *_CLEAN_UP)


def has_failed_step(log: Log) -> bool:
    return any(log.messages[n].startswith(_FAILURE) for n in log.errors)


def routine_parts(log: Log) -> set[int]:
    """The title of each part stays, and so do its last errors."""
    starts = [n for n, line in enumerate(log.messages) if line.startswith(_STEP_STARTS)]
    if not starts:
        return set()
    steps = [range(start, end) for start, end in pairwise([*dict.fromkeys([0, *starts]), len(log)])]
    failed = [any(log.messages[n].startswith(_FAILURE) for n in step) for step in steps]
    any_failed = any(failed)
    found: set[int] = set()
    for at, step in enumerate(steps):
        is_last = at == len(steps) - 1
        explains_next = not is_last and failed[at + 1] and len(_output(log, steps[at + 1])) <= SHORT_STEP
        may_have_failed = failed[at] or is_last or explains_next or not log.host_notices.isdisjoint(step)
        is_runners = log.messages[step[0]].startswith((_SET_UP, *_CLEAN_UP)) and not failed[at]
        if is_runners or (any_failed and not may_have_failed):
            found |= set(step[1:]) - _last_errors(log, _output(log, step))
        else:
            found |= _quiet_groups(log, step, failed[at])
    return found


def _output(log: Log, step: range) -> range:
    """The step without the script and the settings that the runner prints first."""
    if not log.messages[step[0]].startswith(_GROUP):
        return step
    return range(next((n + 1 for n in step if log.messages[n].startswith(_GROUP_END)), step.start), step.stop)


def repetitive_lines(log: Log) -> set[int]:
    """In a failed step, the lines of common templates that are far from any error and from the step's end."""
    near: set[int] = set()
    for n in log.errors:
        before = STEP_END if log.messages[n].startswith(_FAILURE) else BEFORE_ERROR
        near.update(range(n - before, n + 1 + AFTER_ERROR))
    found, seen = set(), Counter[Template]()
    for n, template in enumerate(log.templates):
        if template and template.count >= COMMON_LINES and n not in near:
            seen[template] += 1
            is_finding = n not in log.warnings and signs.names_place(log.messages[n])
            if seen[template] > EXAMPLES and not is_finding and not log.messages[n].startswith(("+", "-")):
                found.add(n)
    return found


def _last_errors(log: Log, lines: range) -> set[int]:
    """With the details that are indented under them."""
    kept: set[int] = set()
    for n in [n for n in lines if n in log.errors][-ERRORS_OF_PASSED_STEP:]:
        below = range(n + 1, min(lines.stop, n + 1 + BEFORE_ERROR))
        kept.update([n], [m for m in below if log.indent(m) > log.indent(n)])
    return kept


def _is_report(log: Log, n: int) -> bool:
    return n in log.errors or n in log.warnings or signs.names_place(log.messages[n])


def _quiet_groups(log: Log, step: range, failed: bool) -> set[int]:
    """The service shows a group folded. The last one of a failed step may hold the cause in any words."""
    groups, start = [], None
    for n in _output(log, step):
        if log.messages[n].startswith(_GROUP):
            start = n
        elif start is not None and log.messages[n].startswith(_GROUP_END):
            groups.append(range(start + 1, n + 1))
            start = None
    quiet = [group for group in (groups[:-1] if failed else groups) if not any(_is_report(log, n) for n in group)]
    return {n for group in quiet for n in group}
