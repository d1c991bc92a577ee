"""The digest of prose, such as a subagent's report or a fetched page: its findings, under their headings."""

import re

from dopt.core.ageing.documents import headings, prose_rows
from dopt.core.ageing.excerpts import clipped, opening

_CHATTER = re.compile(
    r"(?:Now|Perfect|Excellent|Great|Good|OK|Okay|Done)\b.*\b(?:[Ll]et me|I have|I'll|[Hh]ere)|Let me |Here(?:'s| is) "
    r"|I (?:now )?have (?:all|enough|now|everything|a )|好的|(?:Perfect|Excellent|Great)[.!]"
)
_SHORT_CHARS = 80
_OVERDRAFT_CHARS = 600  # beyond the room, for headings and the conclusion
_LABEL = re.compile(r"\*\*[^*]{1,24}\*\*|(?!\d+[.)] |[-*+] )\S.{0,80}[:：](?:\*\*)?")
_EMPHASISED = re.compile(r"(?:[-*+] |\d+[.)] )?\*\*")
_NUMBERED = re.compile(r"\d+[.)] ")
_CONCLUSION = re.compile(r"(?i)summary|verdict|conclusion|recommend|root cause|assessment|answer|result|bottom line")
_SENTENCE_END = re.compile(r"(?<=[a-z`)*]{2}[.!?]) (?=[A-Z])|(?<=。)")


def report(lines: list[str], room_chars: int) -> list[str]:
    """In the report's own order. When room is short, what stands under a heading goes before any heading does."""
    titles = {heading.row: heading for heading in headings(lines)}
    ranks = {row: 0 if title.depth < 3 else 1 for row, title in titles.items()}
    labels: dict[int, int] = {}  # for a row, the row of the line that introduces it
    section, label, is_first = "", None, True
    paragraphs = [row for row in prose_rows(lines) if not _CHATTER.match(lines[row])]
    for row in sorted([*titles, *paragraphs]):
        line = lines[row]
        if row in titles:
            section, label, is_first = titles[row].name, None, True
            continue
        if _LABEL.fullmatch(line.rstrip()):
            label, ranks[row] = row, 3 if line.rstrip("* ").endswith((":", "：")) else 1
            continue
        if label is not None:
            labels[row] = label
        if row == paragraphs[0] or (is_first and _CONCLUSION.search(section)):
            ranks[row] = 0
        elif _NUMBERED.match(line) or line.startswith("**"):
            ranks[row] = 1
        elif is_first or row == paragraphs[-1]:
            ranks[row] = 2
        else:
            is_sentence = len(line) > _SHORT_CHARS  # a page's menus and code come in short lines
            ranks[row] = 3 if _EMPHASISED.match(line) else 4 if is_sentence else 5
        is_first = False
    kept: dict[int, str] = {}
    for row in sorted(ranks, key=lambda row: (ranks[row], row)):
        new = {each: _first_sentences(lines[each]) for each in (row, labels.get(row, row)) if each not in kept}
        room_chars -= sum(map(len, new.values()))
        if room_chars < 0 and kept and (ranks[row] or room_chars < -_OVERDRAFT_CHARS):
            break
        kept |= new
    return [kept[row] for row in sorted(kept)] or opening(lines, room_chars)


def _first_sentences(line: str) -> str:
    end = _SENTENCE_END.search(line, 60, 220)
    return f"{line[: end.start()].strip()} …" if end and line[end.end() :].strip() else clipped(line, 220)
