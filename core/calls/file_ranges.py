"""Tells which lines of which files a plain reading command asks for."""

import re
from dataclasses import dataclass

from dopt.core.calls.shell_syntax import simple_commands

_SED_RANGE = re.compile(r"(\d{1,7})(?:,(\d{1,7}|\$))?p")
_SILENT = frozenset({"cd", "set-location", "pushd", "export", "set"})
_WHOLE_FILE = frozenset({"cat", "type", "get-content", "gc"})


@dataclass(frozen=True)
class FileRange:
    path: str
    first: int
    length: int | None  # None: to the file's end


def ranges_printed(command: str) -> list[FileRange]:
    """Empty if the command prints anything but ranges of files."""
    ranges: list[FileRange] = []
    for simple in simple_commands(command):
        if simple.words and simple.words[0].lower() not in _SILENT:
            found = [] if simple.piped or simple.written else _printed(simple.words)
            if not found:
                return []
            ranges += found
    return ranges


def _printed(words: list[str]) -> list[FileRange]:
    if re.search(r"[*?$]", words[-1]):
        return []
    match words:
        case [program, path] if program.lower() in _WHOLE_FILE:
            return [FileRange(path, 1, None)]
        case ["head", *options, path] if all(re.fullmatch(r"-[nc]?\d*|\d+", option) for option in options):
            return [FileRange(path, 1, None)]
        case ["tail", "-n", start, path] if re.fullmatch(r"\+[1-9]\d{0,6}", start):
            return [FileRange(path, int(start), None)]
        case ["sed", "-n", script, path]:
            return _sed_ranges(script, path)
    return []


def _sed_ranges(script: str, path: str) -> list[FileRange]:
    ranges, reached = [], 0
    for piece in script.strip("; ").split(";"):
        found = _SED_RANGE.fullmatch(piece.strip())
        if not found or int(found[1]) <= reached:  # sed prints in the file's order, whatever the script's
            return []
        first = int(found[1])
        reached = 10**7 if found[2] == "$" else max(int(found[2] or first), first)
        ranges.append(FileRange(path, first, None if found[2] == "$" else reached - first + 1))
    return ranges
