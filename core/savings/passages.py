"""Text as lines that can be matched, whatever a read or a diff has put before them."""

import re
from dataclasses import dataclass

from dopt.core.calls.describe import Call
from dopt.core.hosts.profile import Kind

_READ_NUMBER = re.compile(r"\n *+\d{1,9}+(?:[\t→]|[:.] |[:.](?=\n))")
_SHELL_NUMBER = re.compile(r"\n *+\d{1,9}+[\t:-]")
_HUNK = re.compile(r"(\n@@ -.*+(?:\n[-+ \\].*+)*+)")
_SIGN = re.compile(r"\n[-+ ]")


@dataclass(frozen=True)
class Passage:
    number: int
    call: Call
    lines: list[str]
    contents: list[str]  # the same lines without their gutters

    def gutter(self, at: int) -> str:
        return self.lines[at][: len(self.lines[at]) - len(self.contents[at])]

    def line_number(self, at: int) -> int | None:
        digits = self.gutter(at).strip(" \t→:.+-")
        return int(digits) if digits else None

    def counts_on(self, at: int, direction: int) -> bool:
        """Whether a line's gutter says no more than that it is the neighbour of the line before."""
        here, before = self.line_number(at), self.line_number(at - direction)
        return here is before if here is None or before is None else here - before == direction


def passage(number: int, call: Call, lines: list[str]) -> Passage:
    if not call.reading:
        return Passage(number, call, lines, lines)
    whole = "\n" + "\n".join(lines)
    if call.command and "\n@@ -" in whole:
        parts = _HUNK.split(whole)
        text = "".join([(_SIGN if n % 2 else _SHELL_NUMBER).sub("\n", part) for n, part in enumerate(parts)])
    else:
        text = (_READ_NUMBER if call.kind is Kind.READ else _SHELL_NUMBER).sub("\n", whole)
    return Passage(number, call, lines, lines if len(text) == len(whole) else text[1:].split("\n"))
