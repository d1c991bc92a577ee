"""Looks for quoted evidence in the tool results that a session, its parent and its subagents received."""

import json
import re
from collections.abc import Iterator

from dopt.core.calls.describe import describe
from dopt.core.calls.outputs import readable
from dopt.core.hosts.profile import Kind
from dopt.core.protocol.own_tools import own_tool
from dopt.core.store import results, sessions
from dopt.core.store.database import Store, pack

MIN_CHARS = 4  # anything shorter is found everywhere; a Chinese character counts for two

_QUOTED = re.compile(
    r"```\w*\n?([^`]+)```|`([^`]+)`|\"([^\"]+)\"|“([^“”]+)”|「([^「」]+)」|‘([^‘’]+)’|(?<!\w)'([^']+)'(?!\w)"
)
_GAP = re.compile(r"\[?(?:\.\.\.|…)\]?")
_WORD = re.compile(r"\w+")
# A result that repeats what a model wrote, be it this one or a subagent, proves nothing.
_MODEL_WRITTEN = (Kind.AGENT, Kind.RECOVER, Kind.WRITE, Kind.EDIT)


def find(store: Store, session: str, evidence: str) -> int | None:
    """The newest result that holds the evidence. Spacing and colours do not count; case does.

    Evidence may be the quotation itself, or prose around quoted parts, which must then all be found.
    """
    if (source := _lookup(store, session, evidence)) is not None:
        return source
    quotes = dict.fromkeys(next(filter(None, found.groups())) for found in _QUOTED.finditer(evidence))
    sources = []
    for quote in sorted(filter(_long_enough, quotes), key=len, reverse=True):
        # "`pytest -q` printed `3 passed`" also quotes the command.
        if (source := _lookup(store, session, quote)) is not None:
            sources.append(source)
        elif not _in_call_arguments(store, session, quote):
            return None
    return sources[0] if sources else None


def _long_enough(quote: str) -> bool:
    return sum(1 if character.isascii() else 2 for character in "".join(_WORD.findall(quote))) >= MIN_CHARS


def _lookup(store: Store, session: str, quote: str) -> int | None:
    if not _long_enough(quote):
        return None
    pieces = [flat for piece in _GAP.split(quote) if (flat := " ".join(piece.split()))]
    for number, texts in _candidates(store, session, max(_WORD.findall(quote), key=len)):
        if any(_contains(" ".join(text.split()), pieces) for text in texts):
            return number
    return None


def _contains(text: str, pieces: list[str]) -> bool:
    """In order, and with numbers whole: "13 passed" is no evidence for "3 passed"."""
    at = 0
    for piece in pieces:
        start = text.find(piece, at)
        while start >= 0 and (_splits_number(text, start) or _splits_number(text, start + len(piece))):
            start = text.find(piece, start + 1)
        if start < 0:
            return False
        at = start + len(piece)
    return True


def _splits_number(text: str, at: int) -> bool:
    return 0 < at < len(text) and text[at - 1 : at + 1].isdecimal()


def _candidates(store: Store, session: str, word: str) -> Iterator[tuple[int, set[str]]]:
    """SQLite skips results that lack a word of the quotation, unless colours or escapes may have split it."""
    rows = store.query(
        "SELECT number, tool, coalesce(host, '') FROM results JOIN originals USING (number) "
        "LEFT JOIN sessions ON sessions.id = session WHERE session IN (SELECT value FROM json_each(?)) "
        "AND (instr(text, ?) OR instr(text, x'1b') OR instr(text, x'5c75')) ORDER BY number DESC",
        json.dumps(sessions.family(store, session)),
        pack(word),
    )
    for number, tool, host in rows:
        original = results.original(store, number)
        call, own = describe(host, tool, original.arguments), own_tool(tool)
        ran = (
            own == "custom_tool" and isinstance(original.arguments, dict) and original.arguments.get("action") == "run"
        )
        if call.kind not in _MODEL_WRITTEN and (own in (None, "shell_run") or ran):
            yield number, {original.text, readable(host, call, original.text)}


def _in_call_arguments(store: Store, session: str, quote: str) -> bool:
    rows = store.query(
        "SELECT tool FROM results JOIN originals USING (number) "
        "WHERE session IN (SELECT value FROM json_each(?)) AND instr(arguments, ?)",
        json.dumps(sessions.family(store, session)),
        pack(json.dumps(quote, ensure_ascii=False)[1:-1]),
    )
    return any(own_tool(tool) in (None, "shell_run") for (tool,) in rows)
