"""Finds the tool calls, shell commands and patches in a code-mode script, without running it."""

import re

_STRING = r""""(?:[^"\\\n]++|\\[\s\S])*+"?|'(?:[^'\\\n]++|\\[\s\S])*+'?|`(?:[^`\\]++|\\[\s\S])*+`?"""
_PART = re.compile(
    rf"""//[^\n]*|\btools\.(?P<tool>\w+)|(?P<key>["']?\b(?:cmd|command)["']?\s*+[:=]\s*+)?(?P<text>{_STRING})"""
)
_ESCAPE = re.compile(r"\\([\s\S])")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r"}
_PATCHED = re.compile(r"^(?:\*\*\* (?:(?:Add|Update|Delete) File|Move to): |\+\+\+ b/)(.+)", re.MULTILINE)


class Script:
    def __init__(self, source: str) -> None:
        self.tools: list[str] = []
        self.commands: list[str] = []
        self.strings: list[str] = []  # the other literals: a patch, or commands that reach a tool through a variable
        for part in _PART.finditer(source):
            if part["tool"]:
                self.tools.append(part["tool"])
            elif part["text"]:
                text = _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], escape[1]), part["text"][1:-1])
                (self.commands if part["key"] else self.strings).append(text)


def patched_paths(patch: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(path.strip() for path in _PATCHED.findall(patch)))


def patched_text(patch: str) -> str:
    """The lines that a patch leaves in its files, with its headings between them."""
    return "\n".join(line[1:] if line[:1] in "+ " else line for line in patch.split("\n") if line[:1] != "-")
