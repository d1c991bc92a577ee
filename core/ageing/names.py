"""Finds what a model cannot guess in a text: identifiers and paths."""

import re
from collections import Counter
from functools import lru_cache

_STUDIED_CHARS = 400_000
_LONGEST_NAME = 60
_LONGEST_WORD = 200
_SEPARATORS = bytes(n if n < 128 and (chr(n).isalnum() or chr(n) in "_.-") else 32 for n in range(256))
_ESCAPE = re.compile(r"\x1b\[[\d;?]*[A-Za-z]|\\[nrt]")
_NAME = re.compile(r"[\w-]+\.[A-Za-z]{1,5}\b|\w{6,}")
_COINED = re.compile(r"[_.]|[a-z][A-Z]|[A-Za-z]\d")
_NUMBER = re.compile(r"[\da-fA-F_-]+|\d.*")  # and hashes, and times
_WORD_WITH_SLASH = re.compile(r"(?<![^\s\"'`(<=,|*])(?:[A-Za-z]:)?[\w.@~+\[\]-]*+(?:[/\\][\w.@+\[\]-]++)++")
_EXTENSION = re.compile(r"\w\.[a-z][a-z\d]{0,7}\Z")
_DEPENDENCY = re.compile(r"node_modules|site-packages|\.cargo[/\\]registry|[/\\]pkg[/\\]mod[/\\]|\A/rustc/|\A\.\.\.")


def names(text: str) -> Counter[str]:
    """Each identifier with its number of uses, in order of first use. Ordinary words are not among them."""
    text = _ESCAPE.sub(" ", text[:_STUDIED_CHARS])
    found: Counter[str] = Counter()
    for word, uses in Counter(text.encode(errors="replace").translate(_SEPARATORS).split()).items():
        if len(word) <= _LONGEST_WORD:  # a longer one is data, and would fill the cache
            for name in _names_in(word):
                found[name] += uses
    return found


def most_used(text: str) -> tuple[str, ...]:
    return tuple(name for name, _ in names(text).most_common())


def paths(text: str) -> list[str]:
    """The project's files that a text names with their folders, each exactly as written."""
    found = dict.fromkeys(word.rstrip(".") for word in _WORD_WITH_SLASH.findall(text))
    return [path for path in found if _EXTENSION.search(path) and not _DEPENDENCY.search(path)]


@lru_cache(maxsize=16_384)
def _names_in(word: bytes) -> tuple[str, ...]:
    found = _NAME.findall(word.decode())
    return tuple(name for name in found if len(name) <= _LONGEST_NAME and _is_coined(name))


def _is_coined(name: str) -> bool:
    return bool(_COINED.search(name) and name.strip("_") and not _NUMBER.fullmatch(name))
