"""What a replayed agent has in view, and what dopt has taken out of it.

Text is compared by its words alone, so that a change of layout, colour or escaping loses nothing.
"""

import re
from dataclasses import dataclass
from itertools import pairwise, repeat

_ESCAPE = re.compile(rb"\\(?:[nrt]|u001b\[[0-9;?]*[A-Za-z])")
_COLOUR = re.compile(rb"\x1b\[[0-9;?]*[A-Za-z]")
_SIGNS = bytes(byte for byte in range(128) if not (chr(byte).isalnum() or chr(byte) == "_"))
_SIGNS_TO_SPACES = bytes.maketrans(_SIGNS, b" " * len(_SIGNS))
_SIGNS_IN_A_LINE = _SIGNS.replace(b"\n", b"")


def unescaped(text: str) -> bytes:
    data = _ESCAPE.sub(b"\n", text.encode(errors="replace"))
    return _COLOUR.sub(b" ", data)


def words_of(data: bytes) -> list[bytes]:
    return data.translate(_SIGNS_TO_SPACES).split()


def phrase(words: list[bytes]) -> bytes:
    """Words in the form in which they are searched for."""
    return b" " + b" ".join(words) + b" "


def line_keys(data: bytes) -> list[bytes]:
    """For each line, its letters and digits without a line number."""
    return list(map(bytes.lstrip, data.translate(None, _SIGNS_IN_A_LINE).split(b"\n"), repeat(b"0123456789")))


@dataclass(eq=False)
class HistoryText:
    """A message, a result, or a call's arguments."""

    original: str
    shown: str
    shown_phrase: bytes = b""
    original_phrase: bytes = b""  # empty until it is changed
    aged: bool = False


class ContextText:
    def __init__(self) -> None:
        self.chars = 0
        self.changed: list[HistoryText] = []
        self.changed_words: set[bytes] = set()  # of the originals of `changed`
        self.changed_lines: set[bytes] = set()
        self._texts: list[HistoryText] = []
        self._shown = bytearray()  # the phrases of all that has not aged
        self._digests = bytearray()  # and of what has
        self._originals = bytearray()  # of `changed`

    def add(self, original: str, shown: str | None = None) -> HistoryText:
        text = HistoryText(original, original)
        self._texts.append(text)
        self.chars += len(original)
        self._show(text, original if shown is None else shown)
        self._shown += text.shown_phrase
        return text

    def age(self, changes: dict[HistoryText, str]) -> None:
        for text, shown in changes.items():
            self._show(text, shown)
            text.aged = True
        self._shown = bytearray().join([text.shown_phrase for text in self._texts if not text.aged])
        self._digests = bytearray().join([text.shown_phrase for text in self._texts if text.aged])

    def shows(self, wanted: bytes) -> bool:
        return wanted in self._digests or self._shown.rfind(wanted) >= 0  # what is used is mostly recent

    def shows_exactly(self, wanted: str) -> bool:
        return any(wanted in text.shown for text in reversed(self._texts))

    def shows_in_use(self, wanted: bytes) -> bool:
        """Not only in a digest's list of names, but among the words that stood around it."""
        if self._shown.rfind(wanted) >= 0:
            return True
        return any(
            text.aged and wanted in text.shown_phrase and _keeps_neighbours(text, wanted) for text in self.changed
        )

    def source_of(self, wanted: bytes) -> HistoryText | None:
        """The newest changed text whose original has this phrase."""
        if wanted not in self._originals:
            return None
        return next((text for text in reversed(self.changed) if wanted in text.original_phrase), None)

    def _show(self, text: HistoryText, shown: str) -> None:
        if shown != text.original and not text.original_phrase:
            data = unescaped(text.original)
            words = words_of(data)
            text.original_phrase = text.shown_phrase or phrase(words)
            self._originals += text.original_phrase
            self.changed.append(text)
            self.changed_words.update(words)
            self.changed_lines.update(line_keys(data))
        text.shown, text.shown_phrase = shown, phrase(words_of(unescaped(shown)))


def _keeps_neighbours(text: HistoryText, wanted: bytes) -> bool:
    """Whether it is shown within a run of three words, or more for a longer phrase, that the original has too."""
    middle = wanted.split()
    missing = max(3 - len(middle), 0)
    pieces = text.shown_phrase.split(wanted)
    for left, right in pairwise(pieces):
        before, after = left.rsplit(None, 2)[-2:], right.split(None, 2)[:2]
        for taken in range(missing + 1):
            run = [*before[len(before) - taken :], *middle, *after[: missing - taken]]
            if len(run) >= 3 and phrase(run) in text.original_phrase:
                return True
    return False
