"""Tells the lines of a log that report an error, a warning or a result from the routine ones."""

import re
from bisect import bisect_right
from collections import Counter
from enum import IntEnum
from itertools import accumulate

SCANNED_CHARS = 400  # of one line


class Sign(IntEnum):
    WARNING = 1
    ERROR = 2


# Finding these in the whole log is many times quicker than trying the patterns on every line.
_HINTS = (
    *("err", "fail", "fatal", "panic", "exception", "traceback", "assert", "warn", "deprecat", "not ok", "not found"),
    *("no such", "cannot", "can't", "could not", "couldn't", "unable", "denied", "refused", "timed out", "abort"),
    *(
        "killed",
        "fault",
        "undefined",
        "expected",
        "conflict",
        "critical",
        "missing",
        "invalid",
        "\ne  ",
        "***",
        "\nx ",
        "  x ",
        "✗",
    ),
    *(
        "✘",
        "×",
        "✖",
        "✕",
        "❌",
        "●",
        "⚠",
        "错误",
        "錯誤",
        "失败",
        "失敗",
        "异常",
        "異常",
        "警告",
        "无法",
        "無法",
        "找不到",
    ),
)
_ERROR = re.compile(
    r"(?<![\w./-])(?i:errors?|err!|fail(?:s|ed|ures?|ing)?|fatal|panic(?:ked)?|exception|traceback|critical|not ok"
    r"|not found|no such|cannot|can't|could(?: not|n't)|unable to|denied|refused|timed out|abort(?:ed|ing)?|killed"
    r"|seg(?:mentation )?fault|undefined (?:reference|symbol)|assertion|(?:un)?expected|conflict)(?![\w/-]|\.\w)"
    r"|[a-z](?:Error|Exception)\b|\bERR\b|\bERR_|^E  |: \*\*\* |: undefined|[✗✘✖✕❌]|^ *+[×●X] "
    r"|错误|錯誤|失败|失敗|异常|異常|无法|無法|找不到"
)
_WARNING = re.compile(
    r"(?<![\w./-])(?i:warn(?:ings?)?|deprecated|missing|invalid)(?![\w/-]|\.\w)"
    r"|[a-z]Warning\b|⚠|警告"
)
_PASSED = re.compile(
    r"(?:^|[\]Z:] )\s*+(?:ok \d|[✓✔√] |\(pass\) |--- PASS|=== (?:RUN|PAUSE|CONT)|PASS |Passed )| PASSED\b|\.\.\. ok$"
)
_SUMMARY = re.compile(
    r"\b\d++ (?:tests? |examples?, |files? |packages? )?(?:passed|passing|failed|skipped|errors?|warnings?"
    r"|problems?|vulnerabilit|changed|installed)|Successfully |test result:|\bRan \d"
    r"|\bTests?(?: Files| Suites| run)?: |BUILD [SF]"
    r"|Build (?:succeeded|FAILED)|\badded \d+ package|\bInstalled \d"
    r"|[Ee]xit(?:ed with)?(?: code| status|=)"
)
_SUMMARY_HINTS = (
    *(" pass", " fail", " skipped", " error", " warning", " problem", "vulnerab", " changed", "installed", "success"),
    *("test result", "ran ", "tests:", "tests run", "suites:", "build s", "added ", "exit"),
)
# What a task runner or a CI service puts before each line: tags, tab-separated names and a time.
_PREFIX = re.compile(r"(?:[^\t]{1,120}+\t[^\t]{1,120}+\t\ufeff?(?=\d))?(?:\d[-\d:.,TZ]{7,}+ )?(?:\[[^\]]{1,40}+\] ?)*+")
_NO_DIGITS = str.maketrans("", "", "0123456789")
_MANY = 6


def trouble(lines: list[str]) -> dict[int, Sign]:
    signs = {}
    for n in _hinted(lines, _HINTS):
        line = lines[n][:SCANNED_CHARS]
        sign = Sign.ERROR if _ERROR.search(line) else Sign.WARNING if _WARNING.search(line) else None
        if sign and not _PASSED.search(line):
            signs[n] = Sign.WARNING if "warning:" in line[:80] and "error" not in line[:80] else sign
    return signs


def summaries(lines: list[str]) -> list[int]:
    return [n for n in _hinted(lines, _SUMMARY_HINTS) if _SUMMARY.search(lines[n], 0, SCANNED_CHARS)]


def notices(lines: list[str]) -> list[int]:
    """Where the host says that it has cut the output itself, or that another stream begins."""
    return _hinted(lines, ("tokens truncated…", "characters truncated]", "lines truncated]", "full output", "[stderr]"))


def message(line: str) -> str:
    """The line without what a task runner or a CI service has put before it."""
    prefix = _PREFIX.match(line)
    return line[prefix.end() :] if prefix else line


def shape(line: str) -> str:
    return line[:SCANNED_CHARS].translate(_NO_DIGITS)


def routine(lines: list[str]) -> list[str]:
    """For each line that is one of many alike, the word that they share; else an empty string."""
    starts, ends = [], []
    for line in lines:
        words = shape(message(line)).split() or [""]
        starts.append(words[0].partition("/")[0])
        ends.append(words[-1])
    by_start, by_end = Counter(starts), Counter(ends)
    return [
        start or "…" if by_start[start] >= _MANY else end if by_end[end] >= 2 * _MANY else ""
        for start, end in zip(starts, ends, strict=True)
    ]


def _hinted(lines: list[str], hints: tuple[str, ...]) -> list[int]:
    lowered = [line[:SCANNED_CHARS].lower() for line in lines]
    text = "\n" + "\n".join(lowered) + "\n"
    ends = list(accumulate(len(line) + 1 for line in lowered))
    found = set()
    for hint in hints:
        at = text.find(hint)
        while at >= 0:
            found.add(n := bisect_right(ends, at))
            at = text.find(hint, ends[n])
    return sorted(found)
