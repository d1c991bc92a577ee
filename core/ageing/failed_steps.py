"""Picks what the failed steps of a CI log printed."""

from dopt.core.ageing.log_lines import LogLine, Sign
from dopt.core.calls.ci_steps import ERROR, steps_of

_SHORT_STEP_LINES = 4


def failed_steps(lines: list[LogLine]) -> list[LogLine]:
    """Without the steps' scripts, the steps that passed, and the clean-up. Empty if no step failed."""
    steps = steps_of([line.text for line in lines], [line.job for line in lines])
    if not any(step.failed for step in steps):
        return []
    failed: list[LogLine] = []
    others: list[LogLine] = []
    has_long = any(step.failed and len(step.output) > _SHORT_STEP_LINES and not step.is_clean_up for step in steps)
    for step in steps:
        output = lines[step.output.start : step.output.stop]
        if step.is_clean_up:
            failed += [line for line in output if line.text.startswith(ERROR)]
        elif step.failed and has_long and len(output) <= _SHORT_STEP_LINES and not _explains(output):
            others += output  # a job that only passes on the failure of the others
        else:
            (failed if step.failed else others).extend(output)
    # A last step may only check how the earlier ones ended.
    tests_failed_elsewhere = any(line.sign in (Sign.FAILED_TEST, Sign.FAILED_COUNT) for line in others)
    is_long = len(failed) > _SHORT_STEP_LINES
    explains = _explains(failed) or (is_long and not tests_failed_elsewhere)
    return failed if explains else [*others, *failed] or lines


def _explains(lines: list[LogLine]) -> bool:
    return any(line.sign >= Sign.PLACED for line in lines)
