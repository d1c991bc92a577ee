"""Fits lines and lists into the little room that a digest has. Whatever is cut says so."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from dopt.core.calls.templates import templates_of

LINE_CHARS = 160
CUT = "…"

_HEADING = re.compile(r"\S.{0,80}:\Z|(?:={2,}|-{2,}|#+) ?\w.{0,100}\Z")
_MOST_ODD_LINES = 5


def clipped(line: str, limit: int = LINE_CHARS) -> str:
    """A line's start, up to a blank if there is one near, so that no path or number is cut in two."""
    line = line.strip()
    if len(line) <= limit:
        return line
    blank = line.rfind(" ", limit // 4, limit + 1)
    return f"{line[:blank].rstrip()} {CUT}" if blank > 0 else line[:limit] + CUT


def indented(line: str) -> str:
    """Clipped, with its indentation: that has a meaning in YAML, or in `git status -s`."""
    return " " * min(len(line) - len(line.lstrip(" ")), 12) + clipped(line)


def fitting(items: Iterable[str], room_chars: int) -> list[str]:
    """The first items, as many as fit. There is always room for one."""
    kept: list[str] = []
    for item in items:
        room_chars -= len(item) + 1
        if room_chars < 0 and kept:
            break
        kept.append(item)
    return kept


def listed(label: str, items: Sequence[str], room_chars: int) -> list[str]:
    """One line such as `files: a, b and 7 more`, or none if there are no items."""
    kept = fitting(items, room_chars)
    rest = f" and {len(items) - len(kept)} more" if len(kept) < len(items) else ""
    return [f"{label}: {', '.join(kept)}{rest}"] if kept else []


def opening(lines: Iterable[str], room_chars: int) -> list[str]:
    """The first lines that hold a letter or a digit."""
    return fitting((indented(line) for line in lines if any(map(str.isalnum, line))), room_chars)


def excerpt(lines: list[str], room_chars: int) -> list[str]:
    """Of any text: how it opens, its odd lines, how each section opens, and how it ends.

    Gaps are marked, and a line never comes without the heading over it.
    """
    lines = [line for line, _ in groupby(map(str.rstrip, lines)) if any(map(str.isalnum, line))]
    headings: list[int] = []  # for each line, the row of the nearest one at or above it
    for row, line in enumerate(lines):
        headings.append(row if _HEADING.match(line) or not headings else headings[-1])
    odd = [row for row, template in enumerate(templates_of(lines[:2000])) if not template]
    distinct = {lines[row]: row for row in reversed(headings)}
    sections = [row + 1 for row in sorted(distinct.values()) if row + 1 < len(lines)]
    ends = range(len(lines))[-2:][::-1]
    wanted = [*sections[:1], *(odd if len(odd) <= _MOST_ODD_LINES else []), *sections[1:6], *ends]
    kept: set[int] = set()
    for row in [*wanted, *range(len(lines))] if lines else ():
        new = {row, headings[row]} - kept
        room_chars -= sum(len(clipped(lines[each])) + 1 for each in new)
        if room_chars < 0 and kept:
            break
        kept |= new
    shown = []
    for row in sorted(kept):
        shown.append(indented(lines[row]))
        if row + 1 not in kept and row + 1 < len(lines):
            shown.append(CUT)
    return shown
