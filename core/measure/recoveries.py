"""Estimates when a recorded agent would have had to call `recover`.

A recording cannot show a recovery, but it can show the need for one: the next answer has a name in it that only
removed text holds.
"""

import re
from collections.abc import Mapping
from typing import Any

from dopt.core.billing.tokens import flat
from dopt.core.logs.entries import LoggedStep

LINES_AROUND = 30
MAX_RECOVERED_CHARS = 6000
_WORDS_ONLY = bytes(byte if chr(byte).isascii() and (chr(byte).isalnum() or byte == 95) else 32 for byte in range(256))
# Only a name with three parts or a digit counts: a model could guess `to_string` or `maxRetries` without seeing it.
_UNGUESSABLE = re.compile(rb"[A-Za-z]\d|\d[A-Za-z]|\d{5}|(?:_|[a-z][A-Z])[a-z]*(?:_|[a-z][A-Z])")

Key = tuple[str, str]  # "results" or "calls", and the call's id


def _words(text: str) -> set[bytes]:
    return set(text.replace("\\n", " ").encode(errors="replace").translate(_WORDS_ONLY).split())


class RecoveryEstimator:
    def __init__(self) -> None:
        self.chars = 0
        self._prose: set[bytes] = set()
        self._in_view: set[bytes] = set()
        self._originals: dict[Key, str] = {}
        self._shown: dict[Key, bytes] = {}  # its words, joined: a set for each would take ten times the room
        self._hidden: dict[bytes, Key] = {}

    def add_prose(self, text: str) -> None:
        words = _words(text)
        self._prose |= words
        self._in_view |= words

    def add(self, key: Key, original: str, shown: str) -> None:
        words = _words(shown)
        self.chars += len(original)
        self._originals[key], self._shown[key] = original, b" ".join(words)
        self._in_view |= words
        if shown != original:
            self._hidden |= dict.fromkeys(_words(original) - self._in_view, key)

    def rewritten(self, rewrite: Mapping[str, Any]) -> None:
        for kind in ("calls", "results"):
            for call_id, shown in rewrite.get(kind, {}).items():
                if (key := (kind, call_id)) in self._shown:
                    self._hidden |= dict.fromkeys(self._shown[key].split(), key)
                    self._shown[key] = b" ".join(_words(flat(shown)))
        self._in_view = self._prose.union(*map(bytes.split, self._shown.values()))

    def answer(self, step: LoggedStep) -> str:
        """Take in an answer, and give the text that would have had to be recovered for it."""
        arguments = {call["id"]: flat(call["arguments"]) for call in step.calls}
        recovered = ""
        if self._hidden:
            unseen = _words("\n".join([step.text, *arguments.values()])) - self._in_view
            for word in sorted(unseen & self._hidden.keys()):
                if 6 <= len(word) <= 100 and _UNGUESSABLE.search(word) and word.decode() not in recovered:
                    recovered += _around(word.decode(), self._originals[self._hidden[word]])
        self.add_prose(step.text)
        for call_id, text in arguments.items():
            self.add(("calls", call_id), text, text)
        return recovered


def _around(word: str, text: str) -> str:
    at, half = max(text.find(word), 0), MAX_RECOVERED_CHARS // 2
    before, after = text[max(at - half, 0) : at].split("\n"), text[at : at + half].split("\n")
    return "\n".join(before[-LINES_AROUND:]) + "\n".join(after[:LINES_AROUND]) + "\n"
