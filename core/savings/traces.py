"""Finds the frames of libraries and runtimes in the middle of a deep stack trace."""

import re
from collections import Counter
from collections.abc import Iterator

from dopt.core.calls.line_kinds import FRAME
from dopt.core.savings.log import Log

LEAST_FRAMES = 10  # a shorter trace stays whole
TOP_FRAMES = 3  # of a trace, and of each package in one that gives no paths

_SOURCE_FOLLOWS = re.compile(r'\s*+(?:File "|\d++: )')
_LIBRARY = re.compile(
    r"node_modules|node:internal|(?:site|dist)-packages|[/\\]lib[/\\]python\d|<frozen |/gems/|[/\\]vendor[/\\]"
    r"|[/\\]rustc[/\\]|\.cargo[/\\]registry|[/\\]library[/\\](?:std|core|alloc|test)|/pkg/mod/|/go/(?:[\d.]++/\w++/)?src/(?!\w++\.\w++/)"
    r"|/usr/lib/"
)
_GOROUTINE = re.compile(r"goroutine \d++ .*\[(?!running).*\]:$")
_PACKAGE = re.compile(r"\s*+at (?:[\w.@]*+/++)?(\w++\.\w++)\.[\w.$<>/]++\(")


def library_frames(log: Log) -> set[int]:
    found = _idle_goroutines(log)
    for frames in _traces(log):
        packages: Counter[str] = Counter()
        for depth, frame in enumerate(frames[:-1]):
            text = " ".join(log.messages[n] for n in frame)
            package = _PACKAGE.match(text)
            if package:
                packages[package[1]] += 1
            if depth >= TOP_FRAMES and (_LIBRARY.search(text) or (package and packages[package[1]] > TOP_FRAMES)):
                found.update(frame)
    return found


def _idle_goroutines(log: Log) -> set[int]:
    """A Go program that hangs prints every goroutine. All but the first few of those that wait in libraries go."""
    idle = []
    for start in (n for n, line in enumerate(log.messages) if _GOROUTINE.match(line)):
        end = start + 1
        while end + 1 < len(log) and log.messages[end + 1].startswith("\t") and FRAME.match(log.messages[end + 1]):
            end += 2  # a function, then its file
        if end > start + 1 and all(map(_LIBRARY.search, log.messages[start + 2 : end : 2])):
            idle.append(range(start, end + 1 if end < len(log) and log.is_blank(end) else end))
    return {n for lines in idle[TOP_FRAMES:] for n in lines}


def _traces(log: Log) -> Iterator[list[list[int]]]:
    """A frame is one line, or also the deeper lines under it that give its source or its path."""
    frames: list[list[int]] = []
    for n, line in enumerate([*log.messages, ""]):
        start = frames[-1][0] if frames else None
        if line and start is not None and _SOURCE_FOLLOWS.match(log.messages[start]) and _is_under(log, n, start):
            frames[-1].append(n)
        elif FRAME.match(line):
            frames.append([n])
        elif frames:
            if len(frames) >= LEAST_FRAMES:
                yield frames
            frames = []


def _is_under(log: Log, n: int, start: int) -> bool:
    return n - start <= 3 and log.indent(n) > log.indent(start) + 1
