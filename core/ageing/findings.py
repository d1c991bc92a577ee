"""Picks the lines of a log that tell how a run ended and why."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest

from dopt.core.ageing.excerpts import clipped, fitting
from dopt.core.ageing.failed_steps import failed_steps
from dopt.core.ageing.log_lines import LogLine, Sign, is_pass, log_lines
from dopt.core.calls.templates import templates_of

_FINDING_CHARS = 240
_PER_TEMPLATE = 8
_MOST_FINDINGS = 40
_NEAR_LINES = 25  # a failed test's message is this close to its name
_CLOSING_LINES = 4
_FILE_HEADING = re.compile(r"\S*\w\.\w{1,6}\Z")
_COMPILER_ERROR = re.compile(r"\S+[:(]\d+\S* (?:fatal )?error\b|error\[\w+\]: ")
_COMPARISON = re.compile(r"(?i)\b(?:want(?:ed)?|got|expected)\b")
_UNFINISHED = re.compile(r"(?i)\b(?:pending|in.progress|queued)\b|\A\* .*\(ID \d")
_POSITION = re.compile(r"\d+:\d+ ")
_DETAIL = re.compile(
    r"(?i)(?:[#E] +)?(?:which is|on \S+ line \d+|expected|received|actual|(?:left|right)(?=:)"
    r"|got|want|but was|symbol|error message)\b"
)
_RESULT = re.compile(
    r"(?:remote: +)?https?://\S+\Z|\[[\w/.() -]+ [\da-f]{7,}\] |\w\S* +-> \S+\Z|\* \[new |# \S+ (?:will|must) be "
)
_BOILERPLATE = re.compile(
    r"npm notice|travis_fold|make\S*: (?:Leaving|Entering)|\$ |##\[|remote:|Note: |\[notice\]|\(use \"git |\+ \S"
)


@dataclass(frozen=True)
class Findings:
    outcome: tuple[str, ...] = ()  # the counts and the first cause
    details: tuple[str, ...] = ()
    reports_failures: bool = False


def findings(text: str, room_chars: int, *, failed: bool, only_failures: bool = False) -> Findings:
    """`failed`: by the host's word. `only_failures`: the text is not all log, so only clear signs count."""
    lines = log_lines(text)
    signs = Counter(line.sign for line in lines)
    of_failed_steps = failed_steps(lines)
    step_failed = bool(of_failed_steps)
    tests_failed = any(map(_is_test_failure, lines))
    has_errors = bool(signs[Sign.DIAGNOSTIC] or signs[Sign.FAILED_COUNT] or signs[Sign.AFTERMATH])
    if only_failures:
        has_errors = any(line.sign is Sign.DIAGNOSTIC and _COMPILER_ERROR.match(line.text) for line in lines)
    if failed and not (tests_failed or has_errors) and text.rstrip().endswith("^C"):  # its last words are no cause
        return Findings(("^C",), _of_success(lines, room_chars).details)
    if failed or step_failed or tests_failed or (has_errors and not _ends_well(lines)):
        studied = of_failed_steps or lines
        outcome, details = _of_failure(studied, 2 * room_chars, is_certain=failed or step_failed or tests_failed)
        return Findings(outcome, details, tests_failed or step_failed)
    return Findings() if only_failures else _of_success(lines, room_chars)


def closing_counts(text: str) -> tuple[str, ...]:
    """How a run ended that came after other text, as in `cat config.yml && make test`."""
    lines = log_lines("\n".join(text.rstrip().rsplit("\n", _CLOSING_LINES)[-_CLOSING_LINES:]))
    return tuple(clipped(line.text) for line in lines if line.sign is Sign.COUNT and not line.indent)[-2:]


def _is_test_failure(line: LogLine) -> bool:
    names_failure = line.sign in (Sign.FAILED_TEST, Sign.FAILED_COUNT) or line.text.startswith("FAIL")
    return names_failure and ("fail" in line.text.lower() or line.text.startswith("not ok"))


def _ends_well(lines: list[LogLine]) -> bool:
    """Tests that pass often print errors on the way."""
    telling = [line for line in lines if line.sign in (Sign.COUNT, Sign.FAILED_COUNT, Sign.DIAGNOSTIC, Sign.AFTERMATH)]
    last = telling[-1]
    has_passes = last.sign is Sign.COUNT and re.search(r"(?i)pass|\bok\b|succe", last.text)
    return bool(has_passes) and all(line.sign is not Sign.FAILED_COUNT for line in telling)


def _of_failure(lines: list[LogLine], room_chars: int, *, is_certain: bool) -> tuple[tuple[str, ...], tuple[str, ...]]:
    counts = list(dict.fromkeys(clipped(line.text) for line in lines if line.sign is Sign.FAILED_COUNT))
    tests = _rows(lines, Sign.FAILED_TEST)
    messages = _with_root_cause(lines, _messages(lines, tests))
    ranked = (row for pair in zip_longest(_varied(lines, messages), _varied(lines, tests)) for row in pair)
    rows = [row for row in ranked if row is not None]
    last_words, complaints = _last_words(lines), _varied(lines, _rows(lines, Sign.TROUBLE)[::-1])
    if rows:
        rows[2:2] = [row for row in last_words[:1] if lines[row].sign >= Sign.TROUBLE or not is_certain]
        rows += complaints[: max(3 - len(rows), 0)]
    else:
        warnings = _varied(lines, _rows(lines, Sign.WARNING)[::-1])
        more = complaints[2:8] or last_words[2:4]
        rows = [*complaints[:2], *last_words[:2], *more, *warnings[:2]]
    rows = rows or _rows(lines, Sign.AFTERMATH)[:1]
    texts: dict[str, int] = {}
    for row in rows[:_MOST_FINDINGS]:
        if not any(lines[row].text in other and not _POSITION.match(lines[row].text) for other in texts):
            texts[_finding(lines, row)] = row
    kept = fitting(texts, room_chars)
    details = sorted(kept[1:], key=texts.__getitem__)
    shown = "\n".join(kept)
    if left := len({lines[row].text for row in (*messages, *tests) if lines[row].text[:100] not in shown}):
        details.append(f"and {left} more lines of errors or failed tests")
    if not counts:  # the heading names a failed test instead
        counts = [_finding(lines, row) for row in tests[:1]]
        counts = counts or [clipped(line.text) for line in lines if line.text.startswith("FAIL")][:1]
    outcome = tuple(dict.fromkeys((*counts[-3:], *kept[:1])))
    return outcome, tuple(line for line in details if line not in outcome)


def _rows(lines: list[LogLine], *signs: Sign) -> list[int]:
    return [row for row, line in enumerate(lines) if line.sign in signs]


def _messages(lines: list[LogLine], tests: list[int]) -> list[int]:
    """The likeliest causes first: what stands by a failed test's name, else the errors, from both ends of the log."""
    errors, placed = _rows(lines, Sign.DIAGNOSTIC), _rarest_first(lines, _rows(lines, Sign.PLACED))
    if not (errors or placed):  # a linter may fail on warnings
        placed = [row for row, line in enumerate(lines) if line.has_place]
    if not tests:
        return list(dict.fromkeys([*errors[:2], *errors[-2:], *placed[:2], *errors, *placed]))
    near: dict[int, None] = {}
    for test in tests[:50]:
        below, above = range(test + 1, min(test + _NEAR_LINES, len(lines))), range(test - 1, max(test - 8, -1), -1)
        for rows in (below, above) if not lines[test].text.startswith("FAILED ") else (below,):
            for row in rows:
                if lines[row].text.startswith(("===", "ok ", "--- PASS", "(pass)", "✓")) or row in tests:
                    break
                if lines[row].sign in (Sign.DIAGNOSTIC, Sign.PLACED):
                    near[row] = None
                    break
    comparisons = [row for row in placed if _COMPARISON.search(lines[row].text)]
    # What stands by a test with neither an error nor a comparison may be only what the test logged.
    clear = [row for row in near if lines[row].sign is Sign.DIAGNOSTIC or row in comparisons]
    complaints = [row for row in _rows(lines, Sign.TROUBLE) if row - 1 in tests[:50] or row - 2 in tests[:50]]
    return list(dict.fromkeys([*clear, *(near or complaints), *errors, *comparisons]))


def _with_root_cause(lines: list[LogLine], messages: list[int]) -> list[int]:
    """Where the first error is a chain of causes, the last of them says what to mend."""
    root = []
    for row in range(messages[0] + 1, len(lines)) if messages else ():
        if lines[row].text.startswith(("Caused by: ", "> ")) and lines[row].sign >= Sign.TROUBLE:
            root = [row]
        elif lines[row].sign is not Sign.ROUTINE:
            break
    return list(dict.fromkeys([*root, *messages]))


def _rarest_first(lines: list[LogLine], rows: list[int]) -> list[int]:
    """The word after a place gives the severity in any language, and one error stands among many warnings."""
    words = {row: lines[row].text.partition(" ")[2].partition(":")[0] for row in rows}
    uses = Counter(words.values())
    return sorted(rows, key=lambda row: uses[words[row]] > _PER_TEMPLATE)


def _varied(lines: list[LogLine], rows: Iterable[int]) -> list[int]:
    """One line of each template, then a second of each, and so on: the odd one must not be crowded out."""
    first_rows: dict[str, int] = {}
    for row in rows:
        first_rows.setdefault(lines[row].text, row)
    seen: Counter[object] = Counter()
    turns = {}
    for (text, row), template in zip(first_rows.items(), templates_of(list(first_rows)), strict=True):
        turns[row] = seen[template or text]
        seen[template or text] += 1
    return sorted((row for row in turns if turns[row] < _PER_TEMPLATE), key=turns.__getitem__)


def _last_words(lines: list[LogLine]) -> list[int]:
    """A program's last odd lines, last first. They name the cause in any language."""
    silent = (Sign.ROUTINE, Sign.AFTERMATH, Sign.FAILED_COUNT, Sign.COUNT)
    rows = [row for row, line in enumerate(lines) if line.sign not in silent and _is_worded(line.text)][-200:]
    templates = templates_of([lines[row].text for row in rows])
    odd = [row for row, template in zip(rows, templates, strict=True) if not template]
    return list(dict.fromkeys([*odd[-3:][::-1], *rows[-1:], *odd[::-1]]))


def _is_worded(text: str) -> bool:
    return sum(map(str.isalpha, text[:40])) > 3 and not _BOILERPLATE.match(text.removeprefix("##[error]"))


def _finding(lines: list[LogLine], row: int) -> str:
    """A line with those around it that it needs: its file above, and its place or message below."""
    line = lines[row]
    following = [below for below in lines[row + 1 : row + 5] if not below.text.startswith("Error Trace:")]
    parts = [line.text]
    if _POSITION.match(line.text):
        outer = (above for above in reversed(lines[max(row - 500, 0) : row]) if above.indent < line.indent)
        if (heading := next(outer, None)) and _FILE_HEADING.match(heading.text):
            parts.insert(0, heading.text)
    is_continued = following and (line.sign is not Sign.PLAIN or following[0].indent > line.indent)
    if is_continued and line.text.endswith((":", "|-")):  # else it may be a label with an empty value
        parts.append(following.pop(0).text)
    for below in following:
        if below.sign in (Sign.FAILED_TEST, Sign.DIAGNOSTIC) and not _DETAIL.match(below.text):
            break
        if _DETAIL.match(below.text):
            parts.append(below.text)
    if lines[0].job != lines[-1].job:
        parts.insert(0, f"{line.job}:")
    return clipped(" ".join(parts), _FINDING_CHARS)


def _of_success(lines: list[LogLine], room_chars: int) -> Findings:
    counts = list(dict.fromkeys(clipped(line.text) for line in lines if line.sign is Sign.COUNT))
    if len(counts) > 2:  # a suite that ran nothing tells least
        counts = [line for line in counts if not re.search(r"\b0 (?:pass|test)|\Arunning ", line)] or counts
    passes = [line.text for line in lines if is_pass(line)]
    has_summary = any(count not in passes and count != "PASS" for count in counts)
    if len(passes) > 2 and not has_summary:
        has_ended = bool(counts) or is_pass(lines[-1])
        last = f", the last: {clipped(passes[-1])}" if has_ended else f" among {len(lines)}"
        counts = [f"{len(passes)} lines of passes{last}"]
    results = [row for row, line in enumerate(lines) if _RESULT.match(line.text)]
    complaints = _varied(lines, _rows(lines, Sign.DIAGNOSTIC, Sign.PLACED, Sign.WARNING))
    worded = [
        row for row, line in enumerate(lines) if line.sign not in (Sign.COUNT, Sign.ROUTINE) and _is_worded(line.text)
    ]
    rows = [*_varied(lines, results)[:4], *[row for row in complaints if _is_worded(lines[row].text)][:2]]
    if not has_summary:  # lines among the passes may say that other work is not done
        closing = _varied(lines, reversed(worded[-200:]))[:12]
        verbs = Counter(lines[row].text.split()[0] for row in worded)
        closing = [row for row in closing if verbs[lines[row].text.split()[0]] <= _PER_TEMPLATE]
        short = [row for row in closing[:3] if len(lines[row].text) < 60]  # a summary, in whatever language
        last_pass = [len(lines) - 1] if passes and not counts and is_pass(lines[-1]) else []  # as in `✓ built in 9s`
        unfinished = [row for row in worded if _UNFINISHED.search(lines[row].text)]
        rows = [*unfinished[:2], *last_pass, *short, *rows, *worded[-1:], *worded[:1], *closing]
    texts = {_finding(lines, row): row for row in rows}
    details = sorted(fitting(texts, room_chars), key=texts.__getitem__)
    return Findings(tuple(counts[-2:]), tuple(details))
