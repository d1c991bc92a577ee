"""What a file's text defines, and on which lines."""

import re
from dataclasses import dataclass

MAX_PARTS = 60
_PROSE_FILE = re.compile(r"\.(?:mdx?|markdown|rst|txt)\Z", re.IGNORECASE)
_PREFIX = r"\n(?: *+\d{1,7}+(?:[\t→]|: ?))?+"
_HEADING = re.compile(_PREFIX + r"#{1,3} +(?P<name>[^\n]{1,50})")
_MODIFIER = (
    r"(?:export|default|pub(?:\(\w+\))?|public|private|protected|internal|static|async|abstract|sealed|override"
    r"|partial|readonly|unsafe) "
)
_KEYWORD = r"(?:def|fn|func|fun|function|class|struct|enum|trait|interface|type|record|module|mod) "
_AFTER_NAME = r"(?= ?[(<:{=\[]| (?:struct|interface|extends|implements)|\r?\n)"
_FORMS = (
    rf"[ \t]{{0,8}}+(?:{_MODIFIER})*+{_KEYWORD}(?:\([^)\n]{{1,80}}\) )?(?P<name>[\w$-]++){_AFTER_NAME}",
    rf"[ \t]{{0,8}}+(?:{_MODIFIER})++(?:[\w<>\[\]?,.]++ ){{0,3}}(?P<method>\w++)\(",
    r"(?:export )?const (?P<constant>\w++)(?= ?[=:])",
    r"(?P<shell>[\w-]++)\(\) ?\{",
    r"\[\[?(?P<table>[\w.-]++)\]\]?\r?(?=\n)",
)
_DEFINITION = re.compile(f"{_PREFIX}(?:{'|'.join(_FORMS)})")


@dataclass(frozen=True)
class Part:
    name: str
    first: int
    last: int

    def __str__(self) -> str:
        return f"{self.name} {self.first}" + (f"-{self.last}" if self.last > self.first + 1 else "")


@dataclass(frozen=True)
class Outline:
    first: int
    last: int
    parts: tuple[Part, ...]


def outline(text: str, path: str, first: int) -> Outline:
    """`first`: the number of the text's first line."""
    text = f"\n{text.rstrip()}\n"
    line, position, last = first - 1, 0, first + text.count("\n") - 2
    starts: list[tuple[str, int]] = []
    for found in (_HEADING if _PROSE_FILE.search(path) else _DEFINITION).finditer(text):
        line += text.count("\n", position, found.start() + 1)
        position = found.start() + 1
        starts.append((found[found.lastgroup or 0].strip(), line))
    ends = [start - 1 for _, start in starts[1:]] + [last]
    parts = [Part(name, start, max(start, end)) for (name, start), end in zip(starts, ends, strict=False)]
    if len(parts) > MAX_PARTS:  # the longest say most about the file
        parts = sorted(sorted(parts, key=lambda part: part.first - part.last)[:MAX_PARTS], key=lambda part: part.first)
    return Outline(first, last, tuple(parts))
