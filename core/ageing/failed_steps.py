"""Finds what the failed steps of a CI log printed, by the marks of GitHub Actions, Azure, GitLab and Travis."""

import re

from dopt.core.ageing.log_lines import HOST_CUT, LogLine, Sign

_SHORT_STEP_LINES = 4
_START = re.compile(r"##\[group\]Run |##\[section\]Starting|The command .* exited with 0")
_FAILED = re.compile(
    r"##\[error\].*(?:exit(?:ed with)? code|was canceled)|The command .* exited with [1-9]"
    r"|ERROR: (?:Job failed|script returned)|Exited with code|Done\. Your build exited with [1-9]"
)
_CLEAN_UP = re.compile(
    r"Post job cleanup|Cleaning up (?:orphan|project)|Uploading artifacts"
    r"|(?:Running |travis_fold:start:)?after.(?:script|failure)"
)


def has_failed_step(lines: list[LogLine]) -> bool:
    return any(map(_ends_failed_step, lines)) or any(line.text.startswith("##[error]") for line in lines)


def failed_steps(lines: list[LogLine]) -> list[LogLine]:
    """Without the steps' scripts, the steps that passed, and the clean-up."""
    failed: list[LogLine] = []
    others: list[LogLine] = []
    for step in _outputs(lines):
        has_failed = any(_ends_failed_step(line) or line.text.startswith("##[error]") for line in step)
        (failed if has_failed else others).extend(step)
    # A last step may only check how the earlier ones ended.
    tests_failed_elsewhere = any(line.sign in (Sign.FAILED_TEST, Sign.FAILED_COUNT) for line in others)
    is_long = len(failed) > _SHORT_STEP_LINES
    explains = any(line.sign >= Sign.PLACED for line in failed) or (is_long and not tests_failed_elsewhere)
    return failed if explains else [*others, *failed]


def _ends_failed_step(line: LogLine) -> bool:
    return bool(_FAILED.match(line.text))


def _outputs(lines: list[LogLine]) -> list[list[LogLine]]:
    steps: list[list[LogLine]] = [[]]
    in_clean_up = past_script = False
    job = ""
    for line in lines:
        if _START.match(line.text) or line.job != job:
            steps.append([])
            in_clean_up, past_script, job = False, False, line.job
        if HOST_CUT.match(line.text):  # what follows may be of any step
            steps.append([])
            in_clean_up, past_script = False, False
        elif _ends_failed_step(line):
            steps[-1].append(line)
            steps.append([])
        elif line.text == "##[endgroup]":  # a step's first group holds its script and variables
            if not past_script and any(each.text.startswith(("shell: ", "env:", "with:")) for each in steps[-1]):
                steps[-1].clear()
            past_script = True
        elif _CLEAN_UP.match(line.text):
            in_clean_up = True
        elif not (in_clean_up or _START.match(line.text)) or line.text.startswith("##[error]"):
            steps[-1].append(line)
    return steps
