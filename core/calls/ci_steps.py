"""Splits a CI log into its steps, and tells which ones failed, by the marks that the service's runner prints."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from dopt.core.calls.line_kinds import has_host_cut
from dopt.core.calls.templates import message

ERROR, GROUP, GROUP_END = "##[error]", "##[group]", "##[endgroup]"
_SETTINGS = ("shell: ", "env:", "with:")


@dataclass(frozen=True)
class _Service:
    """Patterns for the start of a line."""

    sign: str  # that only this service prints
    failed: str  # the line that ends a failed step
    step: str = "(?!)"
    set_up: str = "(?!)"  # the runner's own steps
    clean_up: str = "(?!)"
    step_ended: str = "(?!)"
    fails_at_end: bool = False  # `failed` comes after the clean-up, and speaks of the last step before that
    parallel: str = "(?!)"  # the steps' output is mixed, so it cannot be told which one failed


_SERVICES = (
    _Service(  # GitHub Actions and Azure Pipelines
        sign=r"##\[(?:group|section|error)\]|Current runner version: ",
        failed=r"##\[error\].*(?:exit(?:ed with)? code|was canceled)",
        step=r"##\[group\]Run |##\[section\]Starting: ",
        set_up=r"Current runner version: ",
        clean_up=r"Post job cleanup|Cleaning up orphan processes",
    ),
    _Service(  # GitLab
        sign=r'Running with gitlab-runner |Executing "step_script" stage|ERROR: Job failed',
        failed=r"ERROR: Job failed",
        step=r'\$ \S|Executing "step_script" stage',
        set_up=r"Running with gitlab-runner |Getting source from Git repository|Restoring cache$",
        clean_up=r"Running after.script|Uploading artifacts for |Saving cache for |Cleaning up (?:project|file based)",
        fails_at_end=True,
    ),
    _Service(  # Jenkins
        sign=r"\[Pipeline\] ",
        failed=r"ERROR: script returned exit code|Finished: (?:FAILURE|ABORTED)",
        step=r"\[Pipeline\] \{ \(",
        clean_up=r'\[Pipeline\] (?:\{ \(Declarative: Post Actions|End of Pipeline)|Stage ".*" skipped due to ',
        fails_at_end=True,
        parallel=r"\[Pipeline\] (?:parallel|catchError)|Failed in branch ",
    ),
    _Service(  # Buildkite. Its headings with no emoji look like a diff's, or a test runner's.
        sign=r"~~~ (?:Running|Preparing) |🚨 Error: The command exited",
        failed=r"🚨 Error: The command (?:exited|was interrupted)",
        step=r"~~~ \w|(?:---|\+\+\+) :[\w-]+: ",
        set_up=r"~~~ Preparing ",
        clean_up=r"~~~ (?:Running .*(?:pre-exit|post-command) hook|Uploading artifacts)",
    ),
    _Service(  # Travis and CircleCI
        sign=r"The command .* exited with \d|Exited with code |Done\. Your build exited",
        failed=r"The command .* exited with [1-9]|Exited with code \D*[1-9]|Done\. Your build exited with [1-9]",
        clean_up=r"travis_fold:start:after_(?:script|failure)",
        step_ended=r"The command .* exited with 0",
    ),
)
_SIGN = re.compile("|".join(f"({service.sign})" for service in _SERVICES))


@dataclass(frozen=True)
class CiStep:
    lines: range
    output: range  # without the script and the settings that the runner prints first
    failed: bool = False
    is_unsure: bool = False  # the log does not show how it ended
    is_set_up: bool = False
    is_clean_up: bool = False


def is_ci_log(text: str) -> bool:
    return any(_SIGN.match(message(line)) for line in text.split("\n"))


def steps_of(messages: list[str], jobs: list[str]) -> list[CiStep]:
    """Empty for any other text. `jobs`: of each line, where the log names them."""
    signs = [found.lastindex for found in map(_SIGN.match, messages) if found and found.lastindex]
    if not signs:
        return []
    service = _SERVICES[min(signs) - 1]
    marks = _marks(messages, service)
    job_ends = {len(messages), *(n for n in range(1, len(jobs)) if jobs[n] != jobs[n - 1])}
    cuts = {n for n, line in enumerate(messages) if has_host_cut(line)}
    starts = {0, *job_ends, *cuts}  # what follows a cut may be of any step
    in_clean_up = False
    for n, mark in marks.items():
        if mark in ("failed", "step_ended"):
            starts.add(n + 1)
            in_clean_up = False
        elif mark != "parallel" and not (in_clean_up and messages[n].startswith("$ ")):
            starts.add(n)
            in_clean_up = mark == "clean_up"
    steps = []
    for start, end in pairwise(sorted(starts)):
        lines = range(start, end)
        failed = marks.get(end - 1) == "failed" or any(messages[n].startswith(ERROR) for n in lines)
        title, ending = marks.get(start), marks.get(end - 1)
        is_unsure = end in cuts or (ending != "step_ended" and (title is None or end in job_ends))
        is_set_up = title == "set_up" and end not in cuts
        steps.append(CiStep(lines, _output(messages, lines), failed, is_unsure, is_set_up, title == "clean_up"))
    if "parallel" in marks.values():
        return [replace(step, is_unsure=True) for step in steps]
    return _with_failure_moved(steps) if service.fails_at_end else steps


def _marks(messages: list[str], service: _Service) -> dict[int, str]:
    names = ("failed", "set_up", "clean_up", "step", "step_ended", "parallel")
    pattern = re.compile("|".join(f"(?P<{name}>{getattr(service, name)})" for name in names))
    return {n: found.lastgroup for n, found in enumerate(map(pattern.match, messages)) if found and found.lastgroup}


def _output(messages: list[str], lines: range) -> range:
    ends = (n for n in lines if messages[n].startswith((GROUP_END, ERROR)))
    if (end := next(ends, None)) is None or messages[end].startswith(ERROR):
        return lines
    has_settings = any(messages[n].lstrip().startswith(_SETTINGS) for n in range(lines.start, end))
    return range(end + 1, lines.stop) if has_settings or messages[lines.start].startswith(f"{GROUP}Run ") else lines


def _with_failure_moved(steps: list[CiStep]) -> list[CiStep]:
    """To the last step that did any work. A skipped stage has only its title."""
    last_worked = None
    for at, step in enumerate(steps):
        is_title = len(step.lines) == 1 and at + 1 < len(steps) and steps[at + 1].is_clean_up
        if step.failed and step.is_clean_up and last_worked is not None:
            steps[last_worked] = replace(steps[last_worked], failed=True)
        elif not (step.is_clean_up or is_title):
            last_worked = at
    return steps
