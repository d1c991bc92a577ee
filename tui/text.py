"""Builds Textual's `Content` from text that may be anyone's. Nothing here is ever parsed as markup."""

import re
from collections.abc import Iterable
from pathlib import Path

from rich.cells import cell_len
from textual.content import Content

from dopt.core.base.display import inert

Part = str | tuple[str, str] | Content  # a tuple is a text and its style, such as "$success bold"
_PATH = re.compile(r"[^\s\"'=,;()]*[/\\][^\s\"'=,;()]*")
_FIRST_FOLDER = re.compile(r"^(?:…[/\\])?[/\\]?[^/\\]+(?=[/\\].)")


def line(*parts: Part) -> Content:
    """One line, in which each control character is shown as a symbol."""
    return Content.assemble(*(part if isinstance(part, Content) else _on_one_line(part) for part in parts))


def paragraph(text: str, style: str = "") -> Content:
    """Keeps its line breaks."""
    return Content.assemble((inert(text).expandtabs(4), style))


def lines(rows: Iterable[Content]) -> Content:
    return Content("\n").join(rows)


def dotted(*parts: Part | None) -> Content:
    """Those that are given, with a dot between them."""
    return line((" · ", "$muted")).join(line(part) for part in parts if part)


def fit(content: Content, width: int, align: str = "<") -> Content:
    """Exactly `width` columns: padded, or cut with an ellipsis."""
    if content.cell_length > width:
        return content.truncate(width, ellipsis=True) if width > 0 else Content()
    spare = width - content.cell_length
    return content.pad_left(spare) if align == ">" else content.pad_right(spare)


def apart(left: Content, right: Content, width: int) -> Content:
    """One at each end. The left one gives way."""
    return line(fit(left, width - right.cell_length - 1), " ", right)


def first_that_fits(width: int, *wordings: Content) -> Content:
    """Else the last."""
    return next((each for each in wordings if each.cell_length <= width), wordings[-1])


def facts(rows: Iterable[tuple[str, str, str]]) -> Content:
    """Names, each with its text and the text's style. One with no text is left out."""
    return lines(line((f"{name}: ", "$muted"), paragraph(text, style)) for name, text, style in rows if text)


def meter(share: float, width: int, style: str) -> Content:
    """A thin bar on its track. Anything above nothing shows."""
    full = min(max(round(width * share), 1), width) if share > 0 else 0
    return line(("━" * full, style), ("─" * (width - full), "$rule"))


def cut_paths(text: str, width: int) -> str:
    """Takes folders off the start of the longest path, until the text fits or only files' names are left."""
    while cell_len(text) > width:
        paths = [found for found in _PATH.finditer(text) if "://" not in found[0] and _FIRST_FOLDER.match(found[0])]
        shorter = [(found, _FIRST_FOLDER.sub("…", found[0])) for found in paths]
        shorter = [(found, path) for found, path in shorter if path != found[0]]
        if not shorter:
            break
        found, path = max(shorter, key=lambda each: len(each[0][0]))
        text = text[: found.start()] + path + text[found.end() :]
    return text


def first_words(text: str) -> str:
    return " ".join(text[:600].split())


def folder_name(path: str) -> str:
    return Path(path).name or path or "-"


def short_path(path: str) -> str:
    return str("~" / Path(path).relative_to(Path.home())) if Path(path).is_relative_to(Path.home()) else path


def _on_one_line(part: str | tuple[str, str]) -> tuple[str, str]:
    text, style = (part, "") if isinstance(part, str) else part
    return text if text.isprintable() else inert(text).replace("\n", " ").replace("\t", " "), style
