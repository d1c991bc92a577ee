"""Formats numbers, tables and untrusted text for a terminal."""

import re
import unicodedata
from collections.abc import Sequence

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    """Make text safe to print: each control character is replaced with a visible symbol."""
    return _CONTROL.sub(
        lambda found: chr(0x2400 + ord(found[0])) if found[0] < " " else "�", text.replace("\r\n", "\n")
    )


def amount(value: float) -> str:
    """1234 as 1.2k."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size * 0.9995:
            return f"{value / size:.{0 if abs(value) >= 99.95 * size else 1}f}{suffix}"
    return str(round(value))


def counted(number: int, noun: str) -> str:
    """`1 log`, `2,000 logs`."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def duration(seconds: float) -> str:
    """In its two largest units, down to minutes: `40s`, `7m`, `2h5m`, `3d`."""
    if seconds < 60:
        return f"{max(int(seconds), 0)}s"
    hours, minutes = divmod(round(seconds / 60), 60)
    days, hours = divmod(hours, 24)
    units = ((days, "d"), (hours, "h")) if days else ((hours, "h"), (minutes, "m"))
    return "".join(f"{number}{unit}" for number, unit in units if number)


def money(usd: float | None) -> str:
    if usd is None:
        return "unknown"
    decimals = 2 if not usd or abs(usd) >= 0.1 else 4 if abs(usd) >= 0.001 else 5
    return f"{'-' if usd < 0 else ''}${abs(usd):,.{decimals}f}"


def percent(value: float | None, *, signed: bool = False) -> str:
    return "-" if value is None else f"{value:{'+' if signed else ''}.1f}%"


def table(rows: Sequence[Sequence[object]], align: str = "") -> str:
    """`align` has `>` for each column that is right-aligned."""
    cells = [[" ".join(inert(str(cell)).split()) for cell in row] for row in rows]
    widths = [max(map(_columns, column)) for column in zip(*cells, strict=True)]

    def padded(cell: str, column: int) -> str:
        gap = " " * (widths[column] - _columns(cell))
        return gap + cell if align[column : column + 1] == ">" else cell + gap

    return "\n".join("  ".join(padded(cell, n) for n, cell in enumerate(row)).rstrip() for row in cells)


def _columns(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)
