"""Tells a shell command that shows text to read from one that prints a log. It reads bash and PowerShell alike."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

MAX_CHARS = 100_000  # a longer command counts as reading, which is the safe side
_NESTING = 3

_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*)|(?P<heredoc><<-?[ ]*["'\\]?(?P<end>[A-Za-z_]\w*)["']?)|(?P<redirect>\d?>>?&?|&>>?|<+)"""
    r"""|(?P<stop>&&|\|\||[;&\n()`]|[{}](?!\S))|(?P<pipe>\|&?)|\\\n"""
    r"""|(?P<word>(?:[^\s;&|()<>"'`\\]++|\\.|'[^']*+'?|"(?:[^"\\]++|\\[\s\S])*+"?)++)"""
)
_QUOTED = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\[\s\S])*+)"|\\([ "'()])""")
_ASSIGNMENT = re.compile(r"\w+=")
_NOT_A_PATH = re.compile(r"[-+$]|\d*\Z|/dev/")

_SHOWS_FILES = frozenset(
    "cat bat batcat nl tac head tail less more sed awk gawk type get-content gc zcat pr cut od xxd hexdump".split()
)
_SEARCHES = frozenset("grep egrep fgrep rg ag ack ugrep zgrep select-string sls findstr ast-grep".split())
_COMPARES = frozenset("diff sdiff colordiff delta difft comm compare-object".split())
_QUERIES = frozenset("jq yq tomlq".split())
_TAKES_SCRIPT = _SEARCHES | _QUERIES | {"sed", "awk", "gawk"}
_SHELLS = frozenset("bash sh zsh dash fish pwsh powershell cmd".split())
_LEADERS = frozenset(
    "sudo env time timeout nice nohup command exec builtin stdbuf do then else elif if while until ! rtk $".split()
)
_RUNS_REST = frozenset("xargs find fd docker podman kubectl ssh wsl adb mise uv".split())
_GIT_READS = frozenset("diff show blame grep cat-file range-diff format-patch diff-tree annotate".split())
_GIT_PATCHES = re.compile(r"-p|-u|--patch.*|-L.*|-U\d+|--cc|-vv?")
_OPENS_FILE = re.compile(r"read_text\(|readFile|\.read(?:lines)?\(\)|ReadAll(?:Text|Lines)|getsource|File\.read")
_RAW_URL = re.compile(r"raw\.githubusercontent|/raw/|/contents/|vnd\.github[.\w]*\.(?:raw|diff)|\.(?:diff|patch)\Z")
_LOG_FILE = re.compile(r"\.(?:log|out|output)\Z")


@dataclass(frozen=True)
class Shown:
    reading: bool
    paths: tuple[str, ...]


@dataclass
class _Simple:
    words: list[str]
    piped: bool  # its input comes from the command before
    written: str = ""  # the file that takes its output
    heredoc: bool = False


def examine(command: str, depth: int = 0) -> Shown:
    """One reading part makes the whole command reading: its text cannot be told from that of the others."""
    if len(command) > MAX_CHARS or depth > _NESTING:
        return Shown(True, ())
    reading = bool(_OPENS_FILE.search(command)) and not re.search(r"write|Write", command)
    paths: list[str] = []
    for simple in _simple_commands(command):
        shown = _shown_by(simple.words, simple.piped or simple.heredoc, depth)
        reading |= shown.reading and not simple.written
        paths += [*shown.paths, *_paths([simple.written])]
    return Shown(reading, tuple(dict.fromkeys(paths)))


def _simple_commands(command: str) -> Iterator[_Simple]:
    simple, redirect, at = _Simple([], False), "", 0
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
            simple = _Simple([], kind == "pipe")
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


def _program(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")


def _paths(words: list[str]) -> tuple[str, ...]:
    return tuple(word for word in words if not _NOT_A_PATH.match(word) and "\n" not in word)


def _shown_by(words: list[str], fed: bool, depth: int) -> Shown:
    starts = (n for n, word in enumerate(words) if not (word in _LEADERS or word[:1] in "-0123456789"))
    start = next((n for n in starts if not _ASSIGNMENT.match(words[n])), None)
    if start is None:
        return Shown(False, ())
    program, rest = _program(words[start]), words[start + 1 :]
    if program in _SHELLS:
        flags = (n for n, word in enumerate(rest) if re.fullmatch(r"-[a-z]{0,3}c|-command|/c", word.lower()))
        return examine(" ".join(rest[next(flags, len(rest)) + 1 :]), depth + 1)
    if program in _RUNS_REST:
        return _shown_by_inner(program, rest, depth)
    if program == "git":
        return Shown(_git_reads(rest), _paths(rest[rest.index("--") :]) if "--" in rest else ())
    if program in ("gh", "glab", "curl", "wget", "jj", "hg", "svn"):
        return Shown(bool({"diff", "cat"} & set(rest[:2])) or any(map(_RAW_URL.search, rest)), ())
    if program in _SHOWS_FILES or program in _TAKES_SCRIPT or program in _COMPARES:
        files = _paths(rest)[program in _TAKES_SCRIPT :]
        if fed:  # a filter: what it passes on is of the kind that it was given
            return Shown(program in _COMPARES, ())
        if program == "sed" and any(re.match(r"-[a-zA-Z]?i|--in-place", word) for word in rest):
            return Shown(False, files[-1:])
        is_log = program in ("tail", "cat") and bool(files) and all(map(_LOG_FILE.search, files))
        return Shown(not is_log, () if program in _SEARCHES else files)
    return Shown(False, _paths(rest) if program == "tee" else ())


def _shown_by_inner(program: str, rest: list[str], depth: int) -> Shown:
    """`xargs grep`, `find -exec cat`, `docker exec box cat`, `ssh box "cat x"`: the paths are not ours to name."""
    if program == "ssh" and rest and " " in rest[-1]:
        return Shown(examine(rest[-1], depth + 1).reading, ())
    for n, word in enumerate(rest):
        if word in _SHOWS_FILES or word in _SEARCHES or word in _SHELLS or word == "git":
            return Shown(_shown_by(rest[n:], False, depth + 1).reading, ())
    return Shown(False, ())


def _git_reads(words: list[str]) -> bool:
    verbs = (word for before, word in zip(["", *words], words, strict=False) if before not in ("-C", "-c"))
    verb = next((word for word in verbs if not word.startswith("-")), "")
    if verb in ("log", "stash", "status", "reflog"):
        return any(map(_GIT_PATCHES.fullmatch, words))
    return verb in _GIT_READS
