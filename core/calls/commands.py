"""Tells what a shell command prints: text to read, an answer such as a listing, or a log."""

import re
from dataclasses import dataclass, replace

from dopt.core.calls.shell_syntax import Simple, simple_commands

MAX_CHARS = 100_000  # a longer command counts as reading, which is the safe side
_NESTING = 3


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SHOWS_FILES = _names(
    "cat bat batcat nl tac head tail less more type get-content gc zcat xzcat bzcat zstdcat pr cut od xxd "
    "hexdump base64"
)
_SEARCHES = _names("grep egrep fgrep rg ag ack ugrep zgrep select-string sls findstr ast-grep")
_TAKES_SCRIPT = _SEARCHES | _names("sed awk gawk jq yq tomlq")
_PASSES_ALL = _names("cat bat batcat less more nl tac")
_COMPARES = _names("diff sdiff colordiff delta difft comm compare-object")
_SHELLS = _names("bash sh zsh dash fish pwsh powershell cmd")
_LEADERS = _names("sudo env time timeout nice nohup command exec builtin stdbuf do then else elif if while until ! $")
_RUNS_REST = _names("xargs find fd docker podman kubectl ssh wsl adb mise uv")
_RUNS_TEXT = _names("ssh su runuser vagrant watch adb")
_PLAIN_READERS = _names("cat head tail sed nl grep rg awk jq")  # after an unknown program, other names are just words
_NAMES_FOLLOW = _names("install add remove uninstall test -k -m")  # `pip install jq` runs no jq
_WRAPPER_WORDS = 30
_SELECTS = _names("sort uniq select-object select where-object where")
_WORKING_VERBS = _names("run test build exec install")
_CLIENTS = _names("gh glab curl wget jj hg svn invoke-restmethod invoke-webrequest irm iwr")
_ANSWERS = _names(
    "ls dir tree find fd du df ps lsof stat file wc sort uniq tr column which man help printenv sqlite3 psql mysql "
    "get-childitem gci get-item get-process get-help select-object sort-object where-object format-table format-list "
    "cd set-location pushd popd pwd echo printf write-host write-output sleep true export set test [ [[ for done fi"
)
_ANSWERING_VERBS = _names("list ls show view get describe info doc help status search tree ps")
_SENDS = _names("-f -F --input POST PATCH PUT DELETE")
_INTERPRETER = re.compile(r"(?:\A|[/\\])(?:python[\d.]*|node|bun|deno|ruby|perl|php)\Z")
_GIT_READS = _names("diff show blame grep cat-file range-diff format-patch diff-tree annotate")
_GIT_LOGS = _names("commit push pull fetch clone merge rebase am bisect submodule gc lfs")
_GIT_PATCHES = re.compile(r"-p|-u|--patch.*|-L.*|-U\d+|--cc|-vv?")
_OPENS_FILE = re.compile(r"read_text\(|readFile|\.read(?:lines)?\(\)|ReadAll(?:Text|Lines)|getsource|File\.read")
_RAW_URL = re.compile(r"raw\.githubusercontent|/raw/|/contents/|vnd\.github\.(?:v3\.)?(?:raw|diff)|\.(?:diff|patch)\Z")
_LOG_WORD = re.compile(r"(?:\A|--|/)(?:watch|logs?(?:/\d+)?|log-failed|trace|consoleText)\Z")
_LOG_FILE = re.compile(r"\.(?:log|out|output)\Z")
_ASSIGNMENT = re.compile(r"[\w$:]++=")
_NOT_A_PATH = re.compile(r"[-+$]|\d*+\Z|/dev/")
_SHELL_TEXT_FLAG = re.compile(r"-[a-z]{0,3}c|-command|/c", re.IGNORECASE)


@dataclass(frozen=True)
class Shown:
    reading: bool = False
    log: bool = False
    paths: tuple[str, ...] = ()
    searches: bool = False
    receipt: bool = False
    filtered: bool = False


def examine(command: str, depth: int = 0) -> Shown:
    """One reading part makes the whole command reading: its text cannot be told from that of the others."""
    if len(command) > MAX_CHARS or depth > _NESTING:
        return Shown(reading=True)
    reading = bool(_OPENS_FILE.search(command)) and "write" not in command.lower()
    log = searches = receipt = probes = filtered = False
    paths: list[str] = []
    for simple in simple_commands(command):
        shown = _shown_by(simple.words, simple.piped or simple.heredoc, depth)
        reading |= shown.reading and not simple.written
        log |= shown.log
        probes |= _is_probe(simple)
        searches |= shown.searches
        receipt |= shown.receipt
        filtered |= shown.filtered and not simple.written
        paths += [*shown.paths, *_paths([simple.written])]
    return Shown(reading, log and not probes, tuple(dict.fromkeys(paths)), searches, receipt, filtered)


def _is_probe(simple: Simple) -> bool:
    """A program that the agent wrote for this one call prints just what it wants to know."""
    if simple.heredoc and simple.written:
        return True
    inline = simple.heredoc or ("-m" not in simple.words and not {"-c", "-e"}.isdisjoint(simple.words[:5]))
    return inline and any(map(_INTERPRETER.search, simple.words[:4]))


def _paths(words: list[str]) -> tuple[str, ...]:
    return tuple(word for word in words if not _NOT_A_PATH.match(word) and "\n" not in word)


def _shown_by(words: list[str], fed: bool, depth: int) -> Shown:
    starts = (n for n, word in enumerate(words) if not (word in _LEADERS or word[:1] in "-0123456789"))
    start = next((n for n in starts if not _ASSIGNMENT.match(words[n])), None)
    if start is None or depth > _NESTING:
        return Shown(reading=start is not None)
    program = _program(words[start])
    rest = words[start + 1 :]
    if program in _SHELLS:
        flag = next((n for n, word in enumerate(rest) if _SHELL_TEXT_FLAG.fullmatch(word)), None)
        return Shown(log=True) if flag is None else examine(" ".join(rest[flag + 1 :]), depth + 1)
    if program == "git":
        return _shown_by_git(rest)
    if program in _CLIENTS:
        reading = (
            bool({"diff", "cat"} & set(rest[:2])) or rest[:2] == ["issue", "view"] or any(map(_RAW_URL.search, rest))
        )
        sends = "graphql" not in rest and "GET" not in rest and not _SENDS.isdisjoint(rest)
        log, selects = any(map(_LOG_WORD.search, rest)), program == "gh" and not {"--jq", "-q"}.isdisjoint(rest)
        return Shown(reading, log, receipt=sends and program in ("gh", "glab"), filtered=selects)
    if program in ("echo", "printf") and rest and rest[-1].startswith("$("):
        return examine(rest[-1][2:-1], depth + 1)
    if program in _SHOWS_FILES or program in _TAKES_SCRIPT or program in _COMPARES:
        # A filter passes on text of the kind that it was given.
        selects = bool(rest) or program not in _PASSES_ALL
        return Shown(program in _COMPARES, filtered=selects) if fed else _shown_by_reader(program, rest)
    if program in _RUNS_REST or program not in _ANSWERS:
        inner = _run_within(program, rest, depth)
        if inner.reading or inner.filtered:
            return replace(inner, paths=(), searches=False)  # they may be another machine's, or stand for many
    answer = program in _ANSWERS or _asks_for_answer(rest)
    paths = _paths(rest) if program == "tee" else ()
    return Shown(log=not answer, paths=paths, filtered=fed and program in _SELECTS)


def _shown_by_reader(program: str, rest: list[str]) -> Shown:
    files = _paths(rest)[program in _TAKES_SCRIPT :]
    if program == "sed" and any(re.match(r"-[a-zA-Z]?i|--in-place", word) for word in rest):
        return Shown(paths=files[-1:])
    log = program == "tail" and bool(files) and all(map(_LOG_FILE.search, files))
    return Shown(not log, log, () if program in _SEARCHES else files, program in _SEARCHES, filtered=log)


def _run_within(program: str, rest: list[str], depth: int) -> Shown:
    """As in `xargs grep`, `sudo -u app cat`, `docker exec box cat` and `ssh box "cat x"`, whatever the wrapper is."""
    if program in _RUNS_TEXT and rest and " " in rest[-1]:
        return examine(rest[-1], depth + 1)
    for n, word in enumerate(rest[:_WRAPPER_WORDS]):
        if word in _NAMES_FOLLOW and (n < 2 or program not in _RUNS_REST):
            break
        name = _program(word) if word.startswith(("/bin/", "/usr/bin/")) else word
        if program in _RUNS_REST:
            known = name in _SHOWS_FILES or name in _TAKES_SCRIPT
        else:
            known = name in _PLAIN_READERS and n + 1 < len(rest)
        if known or name in _SHELLS or name == "git":
            return _shown_by(rest[n:], False, depth + 1)
    return Shown()


def _program(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")


def _asks_for_answer(rest: list[str]) -> bool:
    """By the verb, which may follow options and one noun: `kubectl -n prod get`, `aws ec2 describe-images`."""
    words = [word for before, word in zip(["", *rest], rest, strict=False) if "-" not in (word[:1], before[:1])]
    verbs = [word.partition("-")[0] for word in words[:2]]
    return "--help" in rest or (not _ANSWERING_VERBS.isdisjoint(verbs) and verbs[0] not in _WORKING_VERBS)


def _shown_by_git(words: list[str]) -> Shown:
    verbs = (word for before, word in zip(["", *words], words, strict=False) if before not in ("-C", "-c"))
    verb = next((word for word in verbs if not word.startswith("-")), "")
    patches = verb in ("log", "stash", "reflog") and any(map(_GIT_PATCHES.fullmatch, words))
    reading = patches or verb in _GIT_READS
    paths = _paths(words[words.index("--") :]) if reading and "--" in words else ()
    return Shown(reading, verb in _GIT_LOGS, paths, searches=verb == "grep")
