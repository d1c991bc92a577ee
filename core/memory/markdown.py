"""The format of a notes file: a section for each session, and a quoted block for each note that dopt writes.

Any other paragraph or list item is a note that a person wrote.
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from dopt.core.store.database import storable

Role = Literal["user", "agent"]

_PREAMBLE_START = "<!-- dopt's notes on "
_MOVED_START = "# Moved from "
_SECTION = re.compile(
    r"##\s+(?P<date>\d{4}-\d\d-\d\d)\s(?P<middle>.{0,100}?)\bsession\s+(?P<session>\S.*)", re.IGNORECASE
)
_EXPIRES = re.compile(r"\bexpires\b", re.IGNORECASE)
_BLOCK = re.compile(r"###\s+(user|agent)\W{1,5}turn\s+(\d{1,9})", re.IGNORECASE)
_QUOTE = re.compile(r"^\s*>\s?")
_HEADING = re.compile(r"#{1,6}\s")
_SECTION_END = re.compile(r"##?\s")
_ITEM = re.compile(r"(?:[-*+]|\d{1,3}[.)])\s")


@dataclass(frozen=True)
class Note:
    """One that a person wrote into the file has no session and turn 0."""

    key: str
    session: str
    date: str
    role: Role
    turn: int
    text: str


@dataclass(frozen=True)
class Section:
    date: str = ""
    session: str = ""
    expires: bool = False  # its heading says so; else retention leaves it alone


def note(section: Section, role: Role, turn: int, text: str) -> Note:
    digest = hashlib.blake2b(f"{section.session}\n{role}\n{turn}\n{text}".encode(errors="replace"), digest_size=6)
    return Note(digest.hexdigest(), section.session, section.date, role, turn, text)


def one_line(name: str) -> str:
    return " ".join(clean(name).split()) or "unknown"


def clean(text: str) -> str:
    """Text as it will read back from the file."""
    lines = storable(text).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return "\n".join(line.rstrip() for line in lines).strip("\n")


def render_preamble(project: Path) -> str:
    return (
        f"{_PREAMBLE_START}{one_line(str(project)).replace('-->', '')}. Edit or delete what you like. A paragraph that "
        'you add is a note too, and is never deleted. To keep a section, take "expires" out of its heading. -->\n'
    )


def render_moved(source: Path) -> str:
    return f"\n\n{_MOVED_START}{one_line(str(source))}\n\n"


def render_section(section: Section, host: str) -> str:
    parts = [section.date, one_line(host)[:40].replace("session", "")]
    if section.expires:
        parts.append("expires")
    return f"\n## {' · '.join(parts)} · session {section.session}\n"


def render_note(written: Note) -> str:
    """Quoted, so that nothing in a message can pass for a heading."""
    body = "".join(f"> {line}".rstrip() + "\n" for line in written.text.split("\n"))
    return f"\n### {written.role.title()}, turn {written.turn}\n\n{body}"


def without(lines: list[str], is_unwanted: Callable[[Note, Section], bool]) -> tuple[list[str], int]:
    """The lines less some notes, and less the headings of sections that this empties; and how many notes went."""
    parser, count = NoteParser(lines), 0
    dropped: set[int] = set()
    headings: set[int] = set()
    for found, span in parser:
        if is_unwanted(found, parser.section):
            count += 1
            dropped.update(span)
            if parser.section.session:
                headings.add(parser.heading_line)
    for heading in headings:
        left = (lines[at] for at in range(heading + 1, len(lines)) if at not in dropped and lines[at].strip())
        if _SECTION_END.match(next(left, "## the end of the file")):
            dropped.add(heading)
    dropped |= {at - 1 for at in dropped if at and not lines[at - 1].strip()}
    return [line for at, line in enumerate(lines) if at not in dropped], count


def is_empty(lines: list[str]) -> bool:
    """Whether a file holds nothing but the lines with which dopt introduces notes."""
    filled = filter(None, (line.lstrip("\ufeff").strip() for line in lines))
    return all(line.startswith((_PREAMBLE_START, _MOVED_START)) for line in filled)


class NoteParser:
    """Gives each note with the range of its lines. `section` is that of the latest note, and at the end the last."""

    def __init__(self, lines: list[str]) -> None:
        self._lines = [line.rstrip() for line in lines]
        self.section = Section()
        self.heading_line = 0  # where `section` begins

    def __iter__(self) -> Iterator[tuple[Note, range]]:
        lines, at = self._lines, 0
        while at < len(lines):
            start, line = at, lines[at].lstrip(" \t\ufeff")
            at += 1
            if not line:
                continue
            if block := _BLOCK.fullmatch(line):
                first = self._skip_blank(at)
                at = self._end_of_quote(first)
                quoted = (_QUOTE.sub("", text) for text in lines[first:at])
                if text := "\n".join(quoted).strip("\n"):
                    role: Role = "user" if block[1].lower() == "user" else "agent"
                    yield note(self.section, role, int(block[2]), text), range(start, at)
            elif section := _SECTION.fullmatch(line):
                self.section = Section(section["date"], section["session"], bool(_EXPIRES.search(section["middle"])))
                self.heading_line = start
            elif line.startswith("<!--"):
                while "-->" not in lines[at - 1] and at < len(lines) and not _HEADING.match(lines[at]):
                    at += 1
            elif _HEADING.match(line):
                if not line.startswith("###"):
                    self.section = Section()
            else:
                while at < len(lines) and lines[at] and not (_HEADING.match(lines[at]) or _ITEM.match(lines[at])):
                    at += 1
                text = "\n".join([line, *lines[start + 1 : at]])
                yield note(Section(self.section.date), "user", 0, text), range(start, at)

    def _skip_blank(self, at: int) -> int:
        while at < len(self._lines) and not self._lines[at]:
            at += 1
        return at

    def _end_of_quote(self, at: int) -> int:
        while at < len(self._lines) and self._lines[at].lstrip().startswith(">"):
            at += 1
        return at
