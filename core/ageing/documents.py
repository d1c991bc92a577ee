"""Finds the headings of Markdown and the keys of YAML, JSON and TOML, in a whole file or in any range of one."""

import re
from collections import Counter
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from dopt.core.ageing.definitions import Definition, Role

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_FEW_USES = 4
_FENCE = re.compile(r" {0,3}(```+|~~~+)(.*)")
_KEY = re.compile(r"""(?:- )?(?P<name>"[^"]*+"|'[^']*+'|[\w$/.<-][^:#=\n]*?) ?[:=](?: (?P<value>.*)|\Z)""")
_TABLE = re.compile(r"\[\[?(?P<name>[^\[\],]++)\]\]?(?: *#.*)?\Z")
_BLOCK_TEXT = re.compile(r"[|>][+\d-]{0,2}(?: *#.*)?\Z")


def headings(lines: list[str], *, from_start: bool = True) -> list[Definition]:
    lines = list(lines)
    if from_start and lines[:1] == ["---"] and "---" in lines[1:]:  # front matter
        skipped = lines.index("---", 1) + 1
    else:
        skipped = 0 if from_start else _open_fence_end(lines)
    lines[:skipped] = [""] * skipped
    found = []
    for token in _markdown().parse("\n".join(lines).replace("\r", " ")):
        if token.type == "heading_open" and token.map and token.level == 0:
            written = lines[token.map[0]].strip()
            found.append(Definition(token.map[0], int(token.tag[1]) - 1, written.strip("# "), written, Role.TYPE))
    return [heading for heading in found if heading.name]


def prose_rows(lines: list[str]) -> list[int]:
    """The row on which each paragraph, list item and table begins. Code is not prose."""
    tokens = _markdown().parse("\n".join(lines).replace("\r", " "))
    return [token.map[0] for token in tokens if token.type == "paragraph_open" and token.map]


def keys(lines: list[str]) -> list[Definition]:
    """These formats put a key at the start of a line, and nest by indentation or under a table's heading."""
    found: list[Definition] = []
    indents: list[int] = []
    in_table = in_string = False
    text_indent: int | None = None  # of the key whose value is a block of text
    for row, line in enumerate(lines):
        written, indent = line.strip(), len(line) - len(line.lstrip(" \t-"))
        was_in_string = in_string
        in_string ^= (line.count('"""') + line.count("'''")) % 2 == 1
        if not written or was_in_string or (text_indent is not None and indent > text_indent):
            continue
        text_indent = None
        if indent == 0 and (table := _TABLE.match(written)):
            in_table = True
            found.append(Definition(row, 0, table["name"], written, Role.TYPE))
        elif key := _KEY.match(written[:400]):
            indents = [*(outer for outer in indents if outer < indent), indent]
            if _BLOCK_TEXT.match(key["value"] or ""):
                text_indent = indent
            depth = len(indents) if in_table else len(indents) - 1
            found.append(Definition(row, depth, key["name"], written.rstrip(",{[ "), Role.TYPE))
    uses = Counter(key.name for key in found)
    # The keys that the items of a list share say nothing without their values.
    return [
        replace(key, role=Role.VALUE) if uses[key.name] > _FEW_USES and key.signature.rstrip(": ") != key.name else key
        for key in found
    ]


def _open_fence_end(lines: list[str]) -> int:
    """Where a code block ends that began above this range; 0 if there is none.

    A closing fence names no language and has text right above it. An opening one follows a blank line or a colon.
    """
    for row, line in enumerate(lines):
        if fence := _FENCE.match(line):
            above = lines[row - 1].strip() if row else ""
            below = lines[row + 1].strip() if row + 1 < len(lines) else ""
            closes = not fence[2].strip() and (not below or (above and not above.endswith(":")))
            return row + 1 if closes else 0
    return 0


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).disable(["inline", "text_join"])
