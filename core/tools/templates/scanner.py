"""What the two shells' template scanners share.

A scanner follows a template only as far as it is sure of the quoting. A placeholder anywhere else is refused.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

SLOT = "\0"  # stands for a placeholder: no command may hold one
MAX_DEPTH = 40

Value = str | int | bool | list[str]


@dataclass(frozen=True)
class Slot:
    """How to write a value at one place."""

    quote: Callable[[str], str]
    word: Callable[[Value], str] | None = None  # where the placeholder is a whole word, so that a list can spread


class UnsureError(Exception):
    """The scanner cannot follow the template past this point."""


class MisplacedError(Exception):
    def __init__(self, at: int, where: str) -> None:
        super().__init__(where)
        self.at = at


class Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self.slots: dict[int, Slot] = {}
        self.inserts: dict[int, str] = {}  # text to put before a position
        self.dropped: set[int] = set()  # positions to leave out
        self.outline = list(text)  # the template with what is quoted blanked out, placeholders apart

    def read(self) -> None:
        try:
            self.code("", 0)
        except UnsureError as what:
            if (later := self.text.find(SLOT, self.at)) >= 0:
                raise MisplacedError(later, f"in or after {what}") from None
            self.blank(self.at, len(self.text))

    def code(self, closer: str, depth: int) -> None:
        """Read commands up to and including `closer`."""
        raise NotImplementedError

    def match_here(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.text, self.at)

    def skip(self, end: int, what: str) -> None:
        """Pass over a construct in which no value would be a literal."""
        if (inside := self.text.find(SLOT, self.at, end)) >= 0:
            raise MisplacedError(inside, what)
        self.blank(self.at, end)
        self.at = end

    def skip_simple(self, pattern: re.Pattern[str], what: str) -> None:
        if not (found := self.match_here(pattern)):
            raise UnsureError(what)
        self.skip(found.end(), f"in {what}")

    def quoted(self, end: int, quote: Callable[[str], str]) -> None:
        """Pass over quoted text, in which values are written with `quote`."""
        self.slots |= {at: Slot(quote) for at in range(self.at, end) if self.text[at] == SLOT}
        self.blank(self.at, end)
        self.at = end

    def blank(self, start: int, end: int) -> None:
        self.outline[start:end] = [character if character == SLOT else "_" for character in self.text[start:end]]
