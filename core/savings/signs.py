"""Signs that a line of a log reports something. They only ever keep a line: none is cut for lacking them."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cache
from itertools import accumulate

from dopt.core.calls.line_kinds import SCANNED_CHARS, Verdict, verdict

_ERROR_WORDS = (
    *("error", "errors", "err", "fail", "fails", "failed", "failure", "failures", "failing", "fatal", "panic"),
    *("panicked", "exception", "traceback", "critical", "not ok", "not found", "no such", "cannot", "could not"),
    *("unable to", "denied", "refused", "timed out", "aborted", "killed", "undefined", "expected", "conflict"),
)
_ERROR_MARKS = ("✗", "✘", "✖", "✕", "❌", "×", "●", "错误", "失败")
_WARNING_WORDS = ("warn", "warning", "deprecated", "missing", "invalid", "skipping")
_WARNING_MARKS = ("⚠", "警告")


def _as_words(words: Iterable[str]) -> str:
    """Matches them where they are not part of a name or a path."""
    return rf"(?<![\w./-])(?i:{'|'.join(words)})(?![\w/-]|\.\w)"


_ERROR = re.compile("|".join([_as_words(_ERROR_WORDS), r"[a-z](?:Error|Exception)\b|^E  ", *_ERROR_MARKS]))
_WARNING = re.compile("|".join([_as_words(_WARNING_WORDS), r"[a-z]Warning\b", *_WARNING_MARKS]))
_PLACE = re.compile(r"\.[A-Za-z]\w{0,9}+(?::\d|\(\d++[,)]|\"?,? (?:on )?line \d)|[a-z]:\d++:|^\s*+\d++:\d++\s")
_SUMMARY = re.compile(
    r"\b\d++ (?:tests? |examples?, |files? )?(?:passed|passing|failed|skipped|errors?|warnings?|problems?)"
    r"|test result:|\bRan \d|\bTests?(?: run)?: |BUILD [SF]|[Ee]xit(?:ed with)?(?: code| status|=)"
)
_SUMMARY_HINTS = (" pass", " fail", " skipped", " error", " warning", " problem", "test", "ran ", "build ", "exit")
_HOST_NOTICES = ("tokens truncated…", "characters truncated]", "lines truncated]", "full output", "[stderr]")


def errors(lines: list[str]) -> set[int]:
    return _matching(lines, _ERROR, _shortest((*_ERROR_WORDS, *_ERROR_MARKS, "\ne  ")))


def warnings(lines: list[str]) -> set[int]:
    return _matching(lines, _WARNING, _shortest((*_WARNING_WORDS, *_WARNING_MARKS)))


def summaries(lines: list[str]) -> set[int]:
    return _matching(lines, _SUMMARY, _SUMMARY_HINTS)


def host_notices(lines: list[str]) -> set[int]:
    """Where the host says that it has cut the output itself, or that another stream begins."""
    return _containing([line.lower() for line in lines], _HOST_NOTICES)


def names_place(line: str) -> bool:
    """Whether it points to a line of a file, as a finding does in any language."""
    return bool(_PLACE.search(line, 0, SCANNED_CHARS))


def is_passed_test(line: str) -> bool:
    return verdict(line) in (Verdict.STARTED, Verdict.PASSED)


def _matching(lines: list[str], pattern: re.Pattern[str], hints: tuple[str, ...]) -> set[int]:
    """Finding the hints in the whole log is many times quicker than trying the pattern on every line."""
    hinted = _containing([line[:SCANNED_CHARS].lower() for line in lines], hints)
    return {n for n in hinted if pattern.search(lines[n], 0, SCANNED_CHARS) and not is_passed_test(lines[n])}


@cache
def _shortest(words: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(word for word in words if not any(other != word and other in word for other in words))


def _containing(lines: list[str], hints: tuple[str, ...]) -> set[int]:
    text = "\n" + "\n".join(lines) + "\n"
    ends = list(accumulate(len(line) + 1 for line in lines))
    found = set()
    for hint in hints:
        at = text.find(hint)
        while at >= 0:
            found.add(n := bisect_right(ends, at))
            at = text.find(hint, ends[n])
    return found
