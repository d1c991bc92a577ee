"""Fits lines and lists into the little room that a digest has. Whatever is cut says so."""

from collections.abc import Iterable, Sequence

LINE_CHARS = 160
CUT = "…"


def clipped(line: str, limit: int = LINE_CHARS) -> str:
    """A line's start, up to a blank if there is one near, so that no path or number is cut in two."""
    line = line.strip()
    if len(line) <= limit:
        return line
    blank = line.rfind(" ", limit // 4, limit + 1)
    return f"{line[:blank].rstrip()} {CUT}" if blank > 0 else line[:limit] + CUT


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
    return fitting((clipped(line) for line in lines if any(map(str.isalnum, line))), room_chars)
