"""Splits a line of bash or PowerShell into simple commands. It never fails: it only has to be right on usual input."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*)|(?P<heredoc><<-?[ ]*["'\\]?(?P<end>[A-Za-z_]\w*)["']?)|(?P<redirect>\d?>>?&?|&>>?|<+)"""
    r"""|(?P<stop>&&|\|\||[;&\n()`]|[{}](?!\S))|(?P<pipe>\|&?)|\\\n"""
    r"""|(?P<word>(?:\$\((?:[^()]++|\([^()]*+\))*+\)|[^\s;&|()<>"'`\\$]++|\$"""
    r"""|\\.|'[^']*+'?|"(?:[^"\\]++|\\[\s\S])*+"?)++)"""
)
_QUOTED = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\[\s\S])*+)"|\\([ "'()])""")


@dataclass
class Simple:
    words: list[str]
    piped: bool  # its input comes from the command before
    written: str = ""  # the file that takes its output
    heredoc: bool = False


def simple_commands(command: str) -> Iterator[Simple]:
    simple, redirect, at = Simple([], False), "", 0
    heredocs: list[str] = []
    while token := _TOKEN.search(command, at):
        at, kind = token.end(), token.lastgroup
        if kind == "word":
            if redirect in (">", ">>", "1>", "&>", "&>>"):
                simple.written = _unquoted(token[0])
            elif redirect in ("", "<"):
                simple.words.append(_unquoted(token[0]))
            redirect = ""
        elif kind == "redirect":
            redirect = token[0]
        elif kind == "heredoc":
            simple.heredoc = True
            heredocs.append(token["end"])
        elif kind in ("stop", "pipe") and (simple.words or not simple.piped):
            yield simple
            simple = Simple([], kind == "pipe")
            while heredocs and token[0] == "\n":
                at = _after_heredoc(command, at, heredocs.pop(0))
    yield simple


def _after_heredoc(command: str, at: int, end: str) -> int:
    while (stop := command.find("\n", at)) >= 0:
        line, at = command[at:stop], stop + 1
        if line.strip() == end:
            return at
    return len(command)


def _unquoted(word: str) -> str:
    return _QUOTED.sub(lambda part: part[1] or (part[2] or "").replace('\\"', '"') or part[3] or "", word)
