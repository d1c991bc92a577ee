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
    r"|[/\\]rustc[/\\]|\.cargo[/\\]registry|[/\\]library[/\\](?:std|core|alloc|test)|/pkg/mod/|/go/src/|/usr/lib/"
)
_PACKAGE = re.compile(r"\s*+at (?:[\w.@]*+/++)?(\w++\.\w++)\.[\w.$<>/]++\(")


def library_frames(log: Log) -> set[int]:
    found = set()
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
