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
_ABSOLUTE = re.compile(r"[A-Za-z]:|[/~]")
_ESCAPED_BREAK = re.compile(r"(?![A-Za-z]:)(?=.*/).*\\[nt]")
_COMMENT = re.compile(r"\s*(?://|#|/?\*|--|import |using |use )")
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
    """A call such as `lines.push` is left out unless it recurs: a model knows its language's own."""
    ranked = names(text).most_common()
    return tuple(name for name, uses in ranked if "." not in name or name.index(".") > (2 if uses > 1 else 5))


def telling_rows(lines: list[str], room_chars: int) -> list[int]:
    """The lines of code that together show the most names for their length, in their own order."""
    found = {row: set(names(line)) for row, line in enumerate(lines[:400]) if not _COMMENT.match(line)}
    sizes = {row: len(lines[row].strip()) + 60 for row in found}
    rows: list[int] = []
    seen: set[str] = set()
    while found and room_chars > 0:
        row = max(found, key=lambda row: len(found[row] - seen) / sizes[row])
        if not found[row] - seen:
            break
        rows.append(row)
        seen |= found.pop(row)
        room_chars -= min(sizes[row] - 50, 180)
    return sorted(rows) or [row for row, line in enumerate(lines) if len(line.strip()) > 12][:3]


def paths(text: str) -> list[str]:
    """The project's files that a text names with their folders, each exactly as written."""
    found: dict[str, None] = {}
    folder_end = -2
    for word in _WORD_WITH_SLASH.finditer(text):
        path = word[0].rstrip(".")
        is_rest = word.start() == folder_end + 1 and text[folder_end] == " " and not _ABSOLUTE.match(path)
        if not _EXTENSION.search(path):
            folder_end = word.end()  # a path with a space in it may go on from here
        elif not (is_rest or _DEPENDENCY.search(path) or _ESCAPED_BREAK.match(path)):
            found[path] = None
    return list(found)


@lru_cache(maxsize=16_384)
def _names_in(word: bytes) -> tuple[str, ...]:
    found = _NAME.findall(word.decode())
    return tuple(name for name in found if len(name) <= _LONGEST_NAME and _is_coined(name))


def _is_coined(name: str) -> bool:
    return bool(_COINED.search(name) and name.strip("_") and not _NUMBER.fullmatch(name))
