"""Finds a placeholder whose value, though well quoted, would be handed to something that reads it as code again."""

import re

from dopt.core.tools.templates.scanner import SLOT, MisplacedError

_START = r"(?:^|[({|&!`]|\b(?:then|do|else|if|elif|while|until|builtin|command|time)\s)\s*+(?:\w++=\S*+\s++)*+"
_SHELL = r"(?<![\w.-])(?:(?:ba|z|da|k|a|c|tc|fi)?sh|pwsh|powershell|cmd|su)(?:\.exe)?"
_INTERPRETER = r"(?<![\w.-])(?:python[\d.]*+|node|perl|ruby|php)(?:\.exe)?"
_OPTIONS = r"(?:\s++(?:-[oO]\s++\w++|[-/+][\w=-]++))*?"
_WORD = rf"[^\s{SLOT}]*+"
_SLOT = f"(?P<slot>{SLOT})"
_LATER = rf"[^{SLOT}]*+{_SLOT}"
_ARGUMENT = rf"[^{SLOT}|]*+{_SLOT}"

_SINKS = {
    "in text that is run as a command": [
        rf"{_START}(?:eval|trap|alias|watch)\s{_LATER}",
        rf"(?<![\w.-])(?:iex|invoke-expression)[\s(]{_LATER}",
        rf"{_SHELL}{_OPTIONS}\s++-[a-z]*c\s++(?:--\s++)?{_WORD}{_SLOT}",
        rf"\b(?:pwsh|powershell|cmd)(?:\.exe)?{_OPTIONS}\s++(?:-c|-command|/c|/k)\s{_ARGUMENT}",
        rf"{_SHELL}{_OPTIONS}\s*+<<<\s*+{_WORD}{_SLOT}",
        rf"^{_LATER}.*\|\s*+(?:sudo\s++)?(?:{_SHELL}{_OPTIONS}|iex|invoke-expression)\s*+(?:$|[|)}}]|\d?>)",
        rf"\[scriptblock\]::create\({_LATER}",
        rf"{_START}ssh(?:\s++(?:-(?-i:[bcDEeFIiJLlmOopRSWw])\s++\S++|-\S++))*+\s++\S++\s{_ARGUMENT}",
        rf"{_INTERPRETER}{_OPTIONS}\s++(?:-[a-z]*[ce]|--eval)\s++{_WORD}{_SLOT}",
    ],
    "where bash reads it as arithmetic or as a variable's name": [
        rf"{_START}(?:let|unset)\s{_ARGUMENT}",
        rf"{_START}read\s[^<{SLOT}]*+{_SLOT}",
        rf"{_START}(?:declare|typeset|local|readonly|export)\s++(?:-\w++\s++)*?-\w*[ian]{_ARGUMENT}",
        rf"{_START}(?:declare|typeset|local|readonly|export)(?:\s++\S++)*?\s++[^\s={SLOT}]*+{_SLOT}",
        rf"(?:\bprintf|\btest|\[)\s++(?:!\s++)?-v\s++{_WORD}{_SLOT}",
        rf"\[\[\s(?:(?!\]\]).)*?{_SLOT}\S*+\s++-(?:eq|ne|lt|le|gt|ge)\s",
        rf"\[\[\s(?:(?!\]\]).)*?\s-(?:eq|ne|lt|le|gt|ge)\s++{_WORD}{_SLOT}",
        rf">&\s*+{_WORD}{_SLOT}",
    ],
}
_PATTERNS = [(re.compile(sink, re.IGNORECASE), where) for where, sinks in _SINKS.items() for sink in sinks]
_STATEMENT = re.compile(r"(?:\[\[ .{0,500}? \]\]|\|\s*\n|(?!&&|\|\|)[^;\n])++")
_ASSIGNED = re.compile(rf"\b(\w++)(?:=| = )[^\s;{SLOT}]{{0,200}}+{_SLOT}")
_REREADS = re.compile(r"\(\(.*?(?:\)\)|$)|\b(?:eval|let|iex|invoke-expression) [^;\n]*+", re.IGNORECASE | re.MULTILINE)
MAX_STATEMENT_CHARS = 4000


def check(text: str, outline: str) -> None:
    """`outline` is the template's `text` with what is quoted blanked out."""
    reread = {name for use in _REREADS.findall(text) for name in re.findall(r"\w+", use)}
    for assigned in _ASSIGNED.finditer(outline):
        if assigned[1] in reread:
            raise MisplacedError(
                assigned.start("slot"), "in a variable that is then read as arithmetic or as a command"
            )
    for statement in _STATEMENT.finditer(outline):
        if SLOT not in statement[0]:
            continue
        if len(statement[0]) > MAX_STATEMENT_CHARS:
            at = outline.index(SLOT, statement.start())
            raise MisplacedError(at, f"in one command of over {MAX_STATEMENT_CHARS:,} characters")
        for pattern, where in _PATTERNS:
            if found := pattern.search(statement[0].replace("\n", " ")):
                raise MisplacedError(statement.start() + found.start("slot"), where)
