"""The few lines that tell what an output held, drawn from its structure."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

LINE_CHARS = 140
_FILES, _FAILURES = 20, 6
_DIFF_FILE = re.compile(r"^diff --git \S+ (?:b/)?(.+)$|^\*\*\* (?:Add|Update|Delete) File: (.+)$", re.MULTILINE)
_HIT = re.compile(r"^((?:[A-Za-z]:)?[^\s:]{1,300}\.\w{1,8}):(?:\d+[:-]|\s|\D)", re.MULTILINE)
_GROUPED_HIT = re.compile(r"^([^\s:]{1,300}):?\n((?: *Line \d+:.*\n?)+)", re.MULTILINE)
_HEADING = re.compile(r"^(?:#{1,4} +|\*\*)(.{3,80}?)(?:\*\*.*)?$", re.MULTILINE)
_WORD = re.compile(r"[^\W\d]{2}")
_FAILURE = re.compile(
    r"^[ \t]*+(?:(?:--- )?FAIL|ERROR|\(fail\)|not ok|[✗✕×●]|Failed |(?:fatal|panic|error)\b|\w*(?:Error|Exception):"
    r"|test \S+ \.\.\. FAILED|\S+:\d+(?::\d+)?: (?:fatal )?error|\S+\(\d+,\d+\): error|错误|失败).*",
    re.MULTILINE,
)
_PASS = re.compile(r" PASSED|\.\.\. ok|[✓✔]|--- PASS|=== RUN|\(pass\)")
_VERDICT = re.compile(
    r"\b\d+ (?:pass|fail|error|test|example|issue|problem)|\b(?:Passed|Failed)!|test result:|^(?:OK|PASS|FAILED)\b"
    r"|Build (?:succeeded|FAILED)|BUILD (?:SUCCESS|FAIL)|Successfully "
)


def diff_files(text: str) -> str:
    """Each file with the lines that it gains and loses; empty if the text is no diff."""
    if "diff --git " not in text and " File: " not in text:
        return ""
    found = list(_DIFF_FILE.finditer(text))
    files = []
    for start, end in zip(found, [*(each.start() for each in found[1:]), len(text)], strict=False):
        body = text[start.end() : end]
        added, removed = body.count("\n+") - body.count("\n+++ "), body.count("\n-") - body.count("\n--- ")
        files.append(f"{start[1] or start[2]} +{added} -{removed}")
    return f"changes: {_some(files, _FILES)}" if files else ""


def search_files(text: str) -> str:
    """Each file with its number of hits; empty if the text is no list of hits."""
    hits = Counter(_HIT.findall(text))
    if "Line " in text:
        hits.update({path: rows.count("Line ") for path, rows in _GROUPED_HIT.findall(text)})
    if hits.total() * 12 < text.count("\n") or not hits:
        return ""
    folder = _shared_folder(hits)
    files = [f"{path.removeprefix(folder)} ({count})" for path, count in hits.most_common()]
    return f"hits{f' in {folder}' if folder else ''}: {_some(files, _FILES)}"


def report(text: str) -> list[str]:
    """How a piece of prose opens, and its headings."""
    headings = list(dict.fromkeys(_HEADING.findall(text)))
    return [*opening(text, 2), *([f"sections: {_some(headings, 12, '; ')}"] if headings else [])]


def log(text: str, failed: bool) -> list[str]:
    """A run's failures and its verdict, or else how it ended."""
    failures = list(dict.fromkeys(map(_clipped, _FAILURE.findall(text))))
    ending = _worded(text.rstrip().rsplit("\n", 12)[-12:])
    verdict = [line for line in ending[-8:] if is_verdict(line)][-2:]
    more = [f"and {len(failures) - _FAILURES} more such lines"] if len(failures) > _FAILURES else []
    closing = verdict or ending[-2 if failed else -1 :]
    return list(dict.fromkeys([*failures[:_FAILURES], *more, *closing]))


def without_passes(text: str) -> str:
    """A log less its lines about tests that passed, whose names nobody needs."""
    return "\n".join(line for line in text.split("\n") if not _PASS.search(line)) if _PASS.search(text) else text


def is_verdict(line: str) -> bool:
    return bool(_VERDICT.search(line))


def opening(text: str, count: int = 1) -> list[str]:
    return _worded(text[:1000].split("\n"))[:count]


def _worded(lines: Iterable[str]) -> list[str]:
    filled = [_clipped(line) for line in lines if line.strip()]
    return [line for line in filled if _WORD.search(line)] or filled


def _clipped(line: str) -> str:
    line = " ".join(line[: 2 * LINE_CHARS].split())
    return line if len(line) <= LINE_CHARS else f"{line[:LINE_CHARS].rsplit(' ', 1)[0]} …"


def _some(items: list[str], most: int, between: str = ", ") -> str:
    return between.join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")


def _shared_folder(paths: Collection[str]) -> str:
    first, last = min(paths), max(paths)  # what these two share, all do
    folder = first[: first.rfind("/") + 1]
    while not last.startswith(folder):
        folder = folder[: folder.rfind("/", 0, -1) + 1]
    return folder
