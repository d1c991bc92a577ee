"""Estimates when a recorded agent would have had to call `recover`.

A recording cannot show a recovery, but it can show the need for one: the next answer uses a name, a path, lines or
facts that only removed text holds.
"""

import re
import zlib
from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import Any, NamedTuple

from dopt.core.billing.tokens import flat
from dopt.core.calls.describe import describe
from dopt.core.hosts.profile import Kind
from dopt.core.logs.entries import Json, LoggedStep
from dopt.core.measure.context_text import ContextText, HistoryText, line_keys, phrase, unescaped, words_of

MAX_LINES_AROUND = 100
_MIN_NAME_CHARS, _MIN_LINE_CHARS, _SHORT_LINE_CHARS = 6, 21, 12
_MIN_COPIED_LINES = 2  # one line may be written twice by chance
_MIN_REPORT_CHARS, _FACT_WORDS, _MIN_FACTS = 400, 5, 3
_LINE_END_WORDS = 8
_SPECIFIC = re.compile(rb"[_\d]|[a-z][A-Z]")  # unlike an ordinary word
_FILE = re.compile(rb"(?<![\w.-])(?:([\w.@-]+)/)?([\w-]+(?:\.[\w-]+)*\.[A-Za-z]{1,5})\b(?![/(-])")
_OLD_TEXT = re.compile(r"old_?(?:string|str|text)", re.IGNORECASE)  # the argument by which an edit quotes a file
_LINE_NUMBER = re.compile(r"^\s*(?:\S+[:-])?\d+[\t→:|-]")
_LINE_END = re.compile(r"\n|\\n")

Key = tuple[str, str]  # "results" or "calls", and the call's id


class _Need(NamedTuple):
    wanted: bytes  # a phrase
    source: HistoryText


class RecoveryEstimator:
    def __init__(self, host: str) -> None:
        self._host = host
        self._context = ContextText()
        self._by_key: dict[Key, HistoryText] = {}
        self._unsent: list[_Need] = []  # lines that fresh results must have kept
        self._in_use: set[bytes] = set()  # phrases that were found in view since the last ageing

    @property
    def chars(self) -> int:
        return self._context.chars

    def add_prose(self, text: str) -> None:
        self._context.add(text)

    def add_result(self, call: Json, original: str, shown: str) -> None:
        text = self._by_key["results", call["id"]] = self._context.add(original, shown)
        if shown != original:
            self._unsent += _line_to_keep(text, reading=describe(self._host, call["name"], call["arguments"]).reading)

    def rewritten(self, rewrite: Mapping[str, Any]) -> None:
        changes = (
            (kind, name, shown) for kind in ("calls", "results") for name, shown in rewrite.get(kind, {}).items()
        )
        self._context.age(
            {self._by_key[kind, name]: flat(shown) for kind, name, shown in changes if (kind, name) in self._by_key}
        )
        self._in_use.clear()

    def answer(self, step: LoggedStep) -> str:
        """Take in an answer, and give the text that would have had to be recovered for it."""
        arguments = [flat(call["arguments"]) for call in step.calls]
        stretches: list[str] = []
        recovered = b""
        for need in self._needs(step, arguments) if self._context.changed else ():
            if need.wanted not in recovered:
                stretches.append(_missing_stretch(need))
                recovered += need.wanted + phrase(words_of(unescaped(stretches[-1])))
        self._unsent = []
        self._context.add(step.text)
        for call, text in zip(step.calls, arguments, strict=True):
            self._by_key["calls", call["id"]] = self._context.add(text)
        return "\n".join(stretches)

    def _needs(self, step: LoggedStep, arguments: list[str]) -> Iterator[_Need]:
        yield from (need for need in self._unsent if not self._context.shows(need.wanted))
        yield from self._names(step.text, is_written=True)
        for call, text in zip(step.calls, arguments, strict=True):
            writes = "*** Begin Patch" in text or describe(self._host, call["name"], {}).kind in (Kind.WRITE, Kind.EDIT)
            yield from self._names(text, is_written=writes)
            if writes:
                yield from self._quoted(call["arguments"])
        yield from self._copied("\n".join(arguments))
        if len(step.text) > _MIN_REPORT_CHARS:
            yield from self._reported(step.text)

    def _names(self, text: str, *, is_written: bool) -> Iterator[_Need]:
        """A name in a bare list serves a search or a command, but not new code or prose. A file needs its folder."""
        context, data = self._context, unescaped(text)
        known = context.changed_words.intersection(words_of(data))
        names = {
            (phrase([word]), is_written) for word in known if len(word) >= _MIN_NAME_CHARS and _SPECIFIC.search(word)
        }
        for folder, file in set(_FILE.findall(b" ".join([each for each in data.split() if b"." in each]))):
            if len(file) >= _MIN_NAME_CHARS and known.issuperset(
                words := words_of(file if is_written else folder + b"/" + file)
            ):
                names.add((phrase(words), False))
        for wanted, must_be_in_use in sorted(names):
            if wanted in self._in_use:
                continue
            if must_be_in_use and context.shows_in_use(wanted):
                self._in_use.add(wanted)
            elif (must_be_in_use or not context.shows(wanted)) and (source := context.source_of(wanted)):
                yield _Need(wanted, source)

    def _quoted(self, arguments: object) -> Iterator[_Need]:
        """An edit must give the old lines exactly."""
        for line in _old_lines(arguments):
            if len(line.strip()) >= _MIN_LINE_CHARS and not self._context.shows_exactly(line):
                source = next((text for text in reversed(self._context.changed) if line in text.original), None)
                if source:
                    yield _Need(phrase(words_of(unescaped(line))), source)

    def _copied(self, arguments: str) -> list[_Need]:
        data = unescaped(arguments)
        lines = {
            phrase(words_of(line)): None
            for line, key in zip(data.split(b"\n"), line_keys(data), strict=True)
            if len(key) >= _MIN_LINE_CHARS and key in self._context.changed_lines
        }
        needs = self._removed(list(lines)) if len(lines) >= _MIN_COPIED_LINES else []
        return needs if len(needs) >= _MIN_COPIED_LINES else []

    def _reported(self, prose: str) -> list[_Need]:
        words = words_of(unescaped(prose))
        runs = (words[at : at + _FACT_WORDS] for at in range(0, len(words) - _FACT_WORDS + 1, _FACT_WORDS))
        needs = self._removed([phrase(run) for run in runs if self._context.changed_words.issuperset(run)])
        return needs if len(needs) >= _MIN_FACTS else []

    def _removed(self, phrases: list[bytes]) -> list[_Need]:
        unseen = (wanted for wanted in phrases if not self._context.shows(wanted))
        return [_Need(wanted, source) for wanted in unseen if (source := self._context.source_of(wanted))]


def _line_to_keep(text: HistoryText, *, reading: bool) -> list[_Need]:
    """Of text that the agent asked to read, any line may matter, so one is drawn. Of other output, the last."""
    lines = _LINE_END.split(text.original)
    start = zlib.crc32(text.original_phrase) % len(lines) if reading else len(lines) - 1
    for place in range(start, start - len(lines), -1):
        words = words_of(unescaped(_LINE_NUMBER.sub("", lines[place].rstrip("\r").rpartition("\r")[2])))
        if len(phrase(words)) > _MIN_LINE_CHARS:
            end = words[-_LINE_END_WORDS:]
            is_rearranged = not reading and all(phrase([word]) in text.shown_phrase for word in end)
            return [] if is_rearranged else [_Need(phrase(end), text)]
    return []


def _old_lines(value: object, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _old_lines(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from _old_lines(item, name)
    elif isinstance(value, str) and _OLD_TEXT.fullmatch(name):
        yield from value.splitlines()
    elif isinstance(value, str) and "*** Update File" in value:
        yield from (line[1:] for line in value.splitlines() if line.startswith((" ", "-")))


def _missing_stretch(need: _Need) -> str:
    """The line that is needed, and those around it up to the next that are in view."""
    lines, shown = _LINE_END.split(need.source.original), need.source.shown
    longest = max(need.wanted.split(), key=len, default=b"").decode(errors="replace")
    holding = [place for place, line in enumerate(lines) if longest in line] or [0]
    found = next((place for place in holding if need.wanted in phrase(words_of(unescaped(lines[place])))), holding[0])

    def missing(neighbours: list[str]) -> list[str]:
        near = neighbours[:MAX_LINES_AROUND]
        return list(takewhile(lambda line: len(line.strip()) < _SHORT_LINE_CHARS or line.strip() not in shown, near))

    return "\n".join([*missing(lines[:found][::-1])[::-1], lines[found], *missing(lines[found + 1 :])])
