"""Lines of styled text, measured in columns. Nothing here is ever parsed as markup."""

import re
from collections.abc import Iterable
from pathlib import Path

from rich.cells import cell_len, chop_cells, set_cell_size

from dopt.core.base.display import inert

# A style is words: a role of the theme, `on-ROLE`, `bold`, `underline`, `reverse`, and `@ACTION` for a click.
Span = tuple[str, str]
Line = list[Span]
_WORDS = re.compile(r"[\u2e80-\u9fff\uff00-\uffef][，。；：、）]? *|[^ \u2e80-\u9fff\uff00-\uffef]+ *| +")
_EIGHTHS = " ▏▎▍▌▋▊▉"


def clean(text: str) -> str:
    return text if text.isprintable() else inert(text).replace("\n", " ").replace("\t", " ")


def first_words(text: str) -> str:
    return " ".join(text[:600].split())


def folder_name(path: str) -> str:
    return Path(path).name or path or "-"


def short_path(path: str) -> str:
    return str("~" / Path(path).relative_to(Path.home())) if Path(path).is_relative_to(Path.home()) else path


def columns(line: Line) -> int:
    return sum(cell_len(clean(text)) for text, _ in line)


def fit(line: Line, width: int, align: str = "<", pad: str = "") -> Line:
    """Exactly `width` columns: padded in the style `pad`, or cut with an ellipsis."""
    cleaned = [(clean(text), style) for text, style in line]
    spare = width - sum(cell_len(text) for text, _ in cleaned)
    if spare >= 0:
        left = {"<": 0, "^": spare // 2, ">": spare}[align]
        return [each for each in [(" " * left, pad), *cleaned, (" " * (spare - left), pad)] if each[0]]
    fitted: Line = []
    for text, style in cleaned if width > 0 else ():
        if cell_len(text) >= width:
            return [*fitted, (set_cell_size(text, width - 1) + "…", style)]
        fitted.append((text, style))
        width -= cell_len(text)
    return fitted


def apart(left: Line, right: Line, width: int) -> Line:
    """One at each end. The left one gives way."""
    return [*fit(left, width - columns(right) - 1), (" ", ""), *right] if right else left


def restyled(line: Line, more: str) -> Line:
    return [(text, f"{style} {more}") for text, style in line]


def wrap(text: str, width: int, style: str = "", lead: Line | None = None) -> list[Line]:
    """Broken between words, or between Chinese characters. Lines after the first hang under the end of `lead`."""
    indent = columns(lead or [])
    room, rows = max(width - indent, 2), list[str]()
    for paragraph in inert(text).expandtabs(4).split("\n"):
        rows.append("")
        for word in _WORDS.findall(paragraph):
            if cell_len(rows[-1]) + cell_len(word.rstrip()) <= room:
                rows[-1] += word
            else:
                rows[-1:] = [*filter(None, rows[-1:]), *chop_cells(word.rstrip() or " ", room)]
                rows[-1] += word[len(word.rstrip()) :]
    starts = [lead or [], *[[(" " * indent, "")]] * (len(rows) - 1)]
    return [[*start, (row.rstrip(), style)] for start, row in zip(starts, rows, strict=True)]


def facts(pairs: Iterable[tuple[str, str, str]], width: int) -> list[Line]:
    """Names, with their wrapped text and its style. One with no text is left out."""
    shown = [pair for pair in pairs if pair[1]]
    indent = max((cell_len(name) for name, _, _ in shown), default=0) + 2
    return [line for name, text, style in shown for line in wrap(text, width, style, fit([(name, "muted")], indent))]


def bar(share: float, width: int, style: str) -> Line:
    whole, part = divmod(round(8 * width * min(max(share, 0), 1)), 8)
    return fit([("█" * whole + _EIGHTHS[part].strip(), style)], width)


def meter(share: float, width: int, style: str) -> Line:
    """A thin bar on its track, for rows that touch."""
    full = max(round(width * min(share, 1)), share > 0)
    return [("━" * full, style), ("─" * (width - full), "border")]


def centred(lines: list[Line], width: int, height: int) -> list[Line]:
    return [*[[]] * max((height - len(lines)) // 2, 0), *(fit(line, width, "^") for line in lines)]


def signed(value: float | None) -> str:
    """The style of a saving."""
    return "muted" if not value else "success" if value > 0 else "error"
