"""Works out which lines of which file a read shows. Where that is not certain, the lines get no numbers."""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from dopt.core.billing.tokens import flat
from dopt.core.calls.describe import Call
from dopt.core.calls.file_ranges import FileRange, ranges_printed
from dopt.core.calls.line_kinds import HOST_CUT
from dopt.core.calls.outputs import UnwrappedOutput
from dopt.core.calls.patterns import patterns_of
from dopt.core.calls.shell_syntax import simple_commands
from dopt.core.hosts.profile import Kind

_CUT_BY_HOST = re.compile(r"(?i)truncated|<output_head>|\[Showing lines [2-9]|\[Showing lines 1\d")
_GUTTER = re.compile(r" *+(\d{1,7})(?:[\t→]|[:.|] ?|\Z)")
_TAB_GUTTER = re.compile(r" *+(\d{1,7})(?:\t|\Z)")
# A code-mode script that prints twice, or anything but a variable, may put its own lines before the file's.
_ADDS_TEXT = re.compile(r"(?s)\b(?:text|log)\((?:.*\b(?:text|log)\(|(?!(?:JSON\.stringify\()?[\w.]+\)))")


@dataclass(frozen=True)
class FilePart:
    path: str  # empty if the lines may be of any of the call's files
    lines: list[str]  # without their gutter
    numbers: list[int | None]  # the file's own, for each line
    rows: list[int] = field(default_factory=list)  # where the lines of a shell's read are in its text


def parts_read(host: str, call: Call, arguments: Any, output: UnwrappedOutput, text: str) -> list[FilePart]:
    """`text`: the readable form of the output."""
    is_shell = call.kind is Kind.SHELL
    cut = is_shell and (output.failed or bool(_CUT_BY_HOST.search(output.head + output.tail)))
    return file_parts(call, arguments, text, cut=cut, trimmed=is_shell and patterns_of(host).profile.trims_output)


def file_parts(call: Call, arguments: Any, text: str, *, cut: bool, trimmed: bool) -> list[FilePart]:
    """`cut`: the text is not just what was asked for. `trimmed`: blank lines may be missing at its start."""
    lines = text.removesuffix("\n").split("\n")
    path = call.paths[0] if len(call.paths) == 1 else ""
    if call.kind is Kind.SHELL:
        parts, ranges = _numbered_by_command(call.command, lines), ranges_printed(call.command)
    else:
        first = call.first_line
        parts, ranges = _numbered_by_host(path, lines), [FileRange(path, first, None)] if first else []
    if not (parts or cut or HOST_CUT.search(text)) and ranges:
        starts_exactly = (ranges[0].first == 1 or not trimmed) and not _ADDS_TEXT.search(flat(arguments))
        parts = _by_ranges(ranges, lines, starts_exactly)
    return parts or [FilePart(path, lines, [None] * len(lines))]


def _numbered_by_host(path: str, lines: list[str]) -> list[FilePart]:
    numbered = [(int(found[1]), line[found.end() :]) for line in lines if (found := _GUTTER.match(line))]
    in_sequence = all(after == before + 1 for (before, _), (after, _) in pairwise(numbered))
    if not in_sequence or len(numbered) < 0.8 * len(lines):
        return []
    return [FilePart(path, [line for _, line in numbered], [number for number, _ in numbered])]


def _numbered_by_command(command: str, lines: list[str]) -> list[FilePart]:
    """For `nl -ba` and `cat -n`. A new part begins wherever the numbers jump."""
    paths = []
    for simple in simple_commands(command):
        match simple.words:
            case ["nl", "-ba", path] | ["nl", "-b", "a", path] | ["cat", "-n", path] if not re.search(
                r"\A-|[*?$]", path
            ):
                paths.append(path)
            case ["nl", *_] | ["cat", "-n" | "-b", *_]:  # these numbers are not one file's own
                return []
    parts: list[FilePart] = []
    for row, line in enumerate(lines if paths else ()):
        if found := _TAB_GUTTER.match(line):
            if not parts or parts[-1].numbers[-1] != int(found[1]) - 1:
                parts.append(FilePart("", [], []))
            parts[-1].lines.append(line[found.end() :])
            parts[-1].numbers.append(int(found[1]))
            parts[-1].rows.append(row)
    if len(set(paths)) == 1:
        return [replace(part, path=paths[0]) for part in parts]
    if len(paths) == len(parts):
        return [replace(part, path=path) for path, part in zip(paths, parts, strict=True)]
    return parts


def _by_ranges(ranges: list[FileRange], lines: list[str], starts_exactly: bool) -> list[FilePart]:
    """A file may end before its range does, so several ranges can be told apart only if all came in full."""
    if len(ranges) == 1 and starts_exactly and len(lines) <= (ranges[0].length or len(lines)):
        lengths = [len(lines)]
    else:
        lengths = [each.length or 0 for each in ranges]
    if not all(lengths) or sum(lengths) != len(lines):
        return []
    parts, at = [], 0
    for each, length in zip(ranges, lengths, strict=True):
        numbers, rows = range(each.first, each.first + length), range(at, at + length)
        parts.append(FilePart(each.path, lines[at : at + length], list(numbers), list(rows)))
        at += length
    return parts
