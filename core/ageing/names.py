"""Finds the names in a text that a model cannot guess: files, identifiers, commits. A digest indexes them."""

import re
from functools import lru_cache

MAX_NAME_CHARS = 60
_STUDIED_CHARS = 400_000
_APART = bytes(n if n < 128 and (chr(n).isalnum() or chr(n) in "_.-") else 32 for n in range(256))
_ESCAPE = re.compile(r"\x1b\[[\d;?]*[A-Za-z]|\\[nrt]")
_NAME = re.compile(r"[\w-]+\.[A-Za-z]{1,5}\b|\w{6,}")
_COINED = re.compile(r"[_.\d]|[a-z][A-Z]")
_SERIAL = re.compile(r"[\d_]+|[\da-f]{13,}|(?:\D*\d){6}.*")  # counters, times and long hashes: not worth their tokens
_COMMIT = re.compile(r"(?=\d*[a-f])[\da-f]{7,12}|\d{7,8}")


def names(text: str) -> tuple[str, ...]:
    """In order of first use."""
    text = text[:_STUDIED_CHARS]
    if "\\" in text or "\x1b" in text:
        text = _ESCAPE.sub(" ", text)
    words = dict.fromkeys(text.encode(errors="replace").translate(_APART).split())
    return tuple(dict.fromkeys([name for word in words if 2 < len(word) < 200 for name in _names_in(word)]))


@lru_cache(maxsize=16_384)
def _names_in(word: bytes) -> tuple[str, ...]:
    return tuple(
        name
        for name in _NAME.findall(word.decode())
        if len(name) <= MAX_NAME_CHARS
        and _COINED.search(name)
        and (_COMMIT.fullmatch(name) or not _SERIAL.fullmatch(name))
    )
