"""Blanks the comments and strings of source text, so that what is left can be read by its shape.

Pygments does the lexing. Unlike a parser it needs no whole file, and it is installed already. Each language's lexer is
loaded when the first such file is studied.
"""

import re
from functools import cache
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pygments.lexer import Lexer

# Pygments' own lookup by file name imports every lexer that might match, and searches all installed packages.
_EXTENSIONS = {
    "python": "py pyi",
    "typescript": "ts tsx mts cts js jsx mjs cjs vue svelte",
    "go": "go",
    "rust": "rs",
    "csharp": "cs",
    "java": "java",
    "kotlin": "kt kts",
    "scala": "scala",
    "groovy": "groovy gradle",
    "swift": "swift",
    "dart": "dart",
    "cpp": "c h cc cpp cxx hpp hh cu m mm",
    "zig": "zig",
    "php": "php",
    "ruby": "rb rake",
    "elixir": "ex exs",
    "lua": "lua",
    "perl": "pl pm",
    "bash": "sh bash zsh bats fish",
    "powershell": "ps1 psm1",
    "protobuf": "proto",
    "terraform": "tf",
    "sql": "sql",
    "markdown": "md mdx mdc markdown",
    "yaml": "yml yaml",
    "json": "json jsonc",
    "toml": "toml ini cfg",
}
_LANGUAGES = {f".{extension}": language for language, each in _EXTENSIONS.items() for extension in each.split()}
_NOT_NEWLINE = re.compile(r"[^\n]")


def language_of(path: str) -> str:
    """Empty if unknown."""
    return _LANGUAGES.get(PureWindowsPath(path).suffix.lower(), "")


def guessed_language(lines: list[str]) -> str:
    """For text from no known file. One lexer serves for all languages with braces. Empty if it is neither."""
    has_headings = sum(line.startswith(("## ", "### ")) for line in lines) > 1
    if has_headings and any(line.lstrip().startswith("```") for line in lines):
        return "markdown"
    if 6 * sum(line.rstrip().endswith(("{", "}", ";")) for line in lines) > len(lines):
        return "typescript"
    return "markdown" if has_headings else ""


def blanked(text: str, language: str) -> str:
    """The text at its own length, with a space for each character of a comment and `"` for each one of a string."""
    pieces: list[str] = []
    at = 0
    for start, kind, value in _lexer(language).get_tokens_unprocessed(text + "\n"):
        if (filler := _filler(kind)) and start >= at:
            pieces += (text[at:start], _NOT_NEWLINE.sub(filler, value))
            at = start + len(value)
    return ("".join(pieces) + text[at:])[: len(text)]


@cache
def _filler(kind: tuple[str, ...]) -> str:
    """What stands in for each character of a token. Pygments names a token's kind from the general to the special."""
    if kind[:1] == ("Comment",) or kind[1:3] == ("String", "Doc"):
        return " "
    return '"' if kind[1:2] == ("String",) and kind[2:] != ("Symbol",) else ""


@cache
def _lexer(language: str) -> "Lexer":
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(language, startinline=True)  # PHP: a range of a file has no opening tag
