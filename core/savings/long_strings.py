"""Shortens the two kinds of long string that say nothing new: encoded data, and a service's echo of a record."""

import re

from dopt.core.savings.rows import Row, recoverable

END_CHARS = 30  # kept at each end

_ENCODED = re.compile(r"(?<![\w+/=%.&-])[\w+/=%.&-]{250,}+", re.ASCII)
_ECHOED = re.compile(r'(?<=":)(?<!\\":) ?"(?:[^"\\]|\\.){1000,}+"')


def clip_encoded(rows: list[Row], number: int) -> list[Row]:
    """Base64, hex and percent-encoded text: an image, a signature, a bot's saved state."""
    return [_clipped(row, _ENCODED, number) for row in rows]


def clip_echoes(rows: list[Row], number: int) -> list[Row]:
    """The reply to a POST repeats the record that it changed. Ids, states and messages are short, and stay."""
    return [_clipped(row, _ECHOED, number) for row in rows]


def _clipped(row: Row, pattern: re.Pattern[str], number: int) -> Row:
    def ends(found: re.Match[str]) -> str:
        text = found[0]
        if pattern is _ENCODED and sum(map(str.isdigit, text)) * 20 < len(text):
            return text  # a long path or a row of dots
        gap = recoverable(f"{len(text) - 2 * END_CHARS} characters left out", number, row.first, row.last)
        return text[:END_CHARS] + gap + text[-END_CHARS:]

    return row if len(row.text) < 250 or row.exact else row.saying(pattern.sub(ends, row.text))
