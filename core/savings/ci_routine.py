"""Finds what a CI service's own marks show to be routine: steps that passed, folded groups and the clean-up."""

from collections import Counter

from dopt.core.calls.ci_steps import ERROR, GROUP, GROUP_END, CiStep
from dopt.core.calls.templates import Template
from dopt.core.savings import signs
from dopt.core.savings.log import Log

SHORT_STEP = 6  # lines of output: a failed step with so few may only report on the step before it
ERRORS_OF_PASSED_STEP = 20  # lines that stay: a step can swallow an error that a later one trips over
BEFORE_ERROR, AFTER_ERROR = 4, 25  # lines that may belong to an error
STEP_END = 60  # lines before a step's failure, which may give the cause in any words
COMMON_LINES = 20  # of one template
EXAMPLES = 3  # that stay of a common template


def routine_parts(log: Log) -> set[int]:
    """The title of each part stays, and so do its last errors."""
    found: set[int] = set()
    for step, following in zip(log.steps, [*log.steps[1:], None], strict=False):
        explains_next = following and following.failed and len(following.output) <= SHORT_STEP
        may_have_failed = step.failed or step.is_unsure or explains_next or not log.host_notices.isdisjoint(step.lines)
        is_runners = (step.is_set_up or step.is_clean_up) and not (step.failed and _runner_failed(log, step))
        if is_runners or (log.failed_in_ci and not may_have_failed):
            found |= set(step.lines[1:]) - _last_errors(log, step.output)
        else:
            found |= _quiet_groups(log, step)
    return found


def _runner_failed(log: Log, step: CiStep) -> bool:
    """A clean-up may only pass on that an earlier step failed."""
    return step.is_set_up or any(log.messages[n].startswith(ERROR) for n in step.lines)


def repetitive_lines(log: Log) -> set[int]:
    """In a failed step, the lines of common templates that are far from any error and from the step's end."""
    near: set[int] = set()
    for n in log.errors:
        near.update(range(n - BEFORE_ERROR, n + 1 + AFTER_ERROR))
    for step in log.steps:
        if step.failed:
            near.update(step.lines[-STEP_END:])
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


def _quiet_groups(log: Log, step: CiStep) -> set[int]:
    """The service shows a group folded. The last one of a failed step may hold the cause in any words."""
    groups, start = [], None
    for n in step.output:
        if log.messages[n].startswith(GROUP):
            start = n
        elif start is not None and log.messages[n].startswith(GROUP_END):
            groups.append(range(start + 1, n + 1))
            start = None
    quiet = [group for group in (groups[:-1] if step.failed else groups) if not any(_is_report(log, n) for n in group)]
    return {n for group in quiet for n in group}
