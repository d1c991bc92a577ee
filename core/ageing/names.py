"""Finds the names in a text that a model cannot guess: files, identifiers, commits. A digest indexes them."""

import re
from functools import lru_cache
from itertools import chain

MAX_NAME_CHARS = 60
_STUDIED_CHARS = 400_000
_LONGEST_WORD = 200
_APART = bytes(n if n < 128 and (chr(n).isalnum() or chr(n) in "_.-") else 32 for n in range(256))
_COLOUR = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_ESCAPE = re.compile(r"\\[nrt]")
_NAME = re.compile(r"[\w-]+\.[A-Za-z]{1,5}\b|\w{6,}")
_COINED = re.compile(r"[_.\d]|[a-z][A-Z]")
_HASH = re.compile(r"[\da-f]{20,}")  # not worth its tokens


def names(text: str) -> tuple[str, ...]:
    """In order of first use."""
    text = text[:_STUDIED_CHARS]
    text = _COLOUR.sub(" ", text)
    if '\\"' in text or text.count("\\n") > text.count("\n"):  # escaped, as in JSON: else `\t` starts a Windows name
        text = _ESCAPE.sub(" ", text)
    words = dict.fromkeys(text.encode(errors="replace").translate(_APART).split())
    if max(map(len, words), default=0) > _LONGEST_WORD:  # it is data, and would fill the cache
        words = {word: None for word in words if len(word) <= _LONGEST_WORD}
    return tuple(dict.fromkeys(chain.from_iterable(map(_names_in, words))))


@lru_cache(maxsize=16_384)
def _names_in(word: bytes) -> tuple[str, ...]:
    found = _NAME.findall(word.decode())
    return tuple(
        name for name in found if len(name) <= MAX_NAME_CHARS and _COINED.search(name) and not _HASH.fullmatch(name)
    )
