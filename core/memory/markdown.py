"""The memory file's format: a section a session, a quoted block a note. Any other paragraph is a person's own note."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from dopt.core.store.database import storable

Role = Literal["user", "agent"]

PREAMBLE = """\
<!-- dopt's notes on this workspace. Edit or delete what you like; a paragraph that you add is a note too. -->
"""
_SECTION = re.compile(r"##\s+(?P<date>\d{4}-\d\d-\d\d)\s.{0,100}?\bsession\s+(?P<session>\S.*)", re.IGNORECASE)
_BLOCK = re.compile(r"###\s+(user|agent)\W{1,5}turn\s+(\d{1,9})", re.IGNORECASE)
_QUOTE = re.compile(r"^\s*>\s?")
_HEADING = re.compile(r"#{1,6}\s")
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


def note(section: Section, role: Role, turn: int, text: str) -> Note:
    digest = hashlib.blake2b(f"{section.session}\n{role}\n{turn}\n{text}".encode(errors="replace"), digest_size=6)
    return Note(digest.hexdigest(), section.session, section.date, role, turn, text)


def one_line(name: str) -> str:
    return " ".join(clean(name).split()) or "unknown"


def clean(text: str) -> str:
    """Text as it will read back from the file."""
    lines = storable(text).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return "\n".join(line.rstrip() for line in lines).strip("\n")


def render_section(section: Section, host: str) -> str:
    return f"\n## {section.date} · {one_line(host)[:40].replace('session', '')} · session {section.session}\n"


def render_note(written: Note) -> str:
    """Quoted, so that nothing in a message can pass for a heading."""
    body = "".join(f"> {line}".rstrip() + "\n" for line in written.text.split("\n"))
    return f"\n### {written.role.title()}, turn {written.turn}\n\n{body}"


class Parser:
    """Gives each note with the range of its lines. Afterwards `section` is the one that the file ends in."""

    def __init__(self, lines: list[str]) -> None:
        self._lines = [line.rstrip() for line in lines]
        self.section = Section()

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
                self.section = Section(section["date"], section["session"])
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
