"""Recall and appending in a memory of 50,000 notes."""

import itertools
import os
import random
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from dopt.core.config.model import Config
from dopt.core.memory import markdown
from dopt.core.memory.notes import Memory
from dopt.core.memory.secrets import mask
from tests.benchmarks.row import Row, median_ms

NOTES = 50_000
_choose = random.Random(0)
_WORDS = ["".join(_choose.choices("bcdfklmnprt", k=7)) + "o" for _ in range(30_000)]
_ZIPF = list(itertools.accumulate(1 / (rank + 10) for rank in range(len(_WORDS))))


def _text(words):
    chosen = _choose.choices(_WORDS, cum_weights=_ZIPF, k=words)
    return ". ".join(" ".join(chosen[at : at + 12]) for at in range(0, words, 12))


def _write(path, texts):
    parts = []
    for number, text in enumerate(texts):
        section = markdown.Section("2026-01-02", f"s{number // 20}")
        parts += [markdown.render_section(section, "dsh")] * (number % 20 == 0)
        parts.append(markdown.render_note(markdown.note(section, ("user", "agent")[number % 2], number % 20, text)))
    path.parent.mkdir(parents=True)
    path.write_text("".join(parts))


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, DOPT_HOME=f"{folder}/home"):
        memory = Memory(Path(folder), Config())
        path, texts = memory.path, [_text(_choose.randint(8, 60)) for _ in range(NOTES)]
        _write(path, texts)
        yield Row("memory: first index of 50,000 notes", median_ms(lambda: memory.search(""), 1), "ms")

        def recall(text):
            return memory.recall("new", text, first_turn_in_context=0, already=())

        wanted = iter(" ".join(text.split()[:5]) for text in texts[::997])
        found = sum(bool(recall(next(wanted)).text) for _ in range(20))
        yield Row("memory: notes found by five of their words", 5 * found, "%", at_least=80)
        scan = "a scan of the file", median_ms(lambda: path.read_text().lower().count(_WORDS[99]), 5)
        for name, message in (
            ("a short message", lambda: next(wanted)),
            ("a long message", lambda: _text(2000)),
            ("only the commonest words", lambda: " ".join(_WORDS[:5])),
        ):
            messages = [message() for _ in range(20)]
            taken = median_ms(lambda: recall(messages.pop()))  # noqa: B023
            yield Row(f"memory: recall over 50,000 notes, {name}", taken, "ms", *scan, at_most=20)
        turns = itertools.count()
        taken = median_ms(lambda: memory.write_user("new", "dsh", next(turns), _text(30)))
        yield Row("memory: append to 50,000 notes", taken, "ms", *scan, at_most=20)
        yield Row("memory: search 50,000 notes", median_ms(lambda: memory.search(_WORDS[50][:5])), "ms", *scan)
        path.write_text(path.read_text().replace(texts[7], "edited by hand"))
        yield Row("memory: catch up with an edit of 50,000 notes", median_ms(lambda: memory.search(""), 1), "ms")

    slowest = 0.0
    for shape in (
        " ",
        "a",
        "[",
        "key=",
        "password is ",
        "sk-",
        "://a:",
        "-----BEGIN PRIVATE KEY-----",
        "curl ",
        "zip mysql -",
        "grant ",
        "echo a|",
        "密码",
    ):
        started = time.perf_counter()
        mask(shape * (50_000 // len(shape)))
        slowest = max(slowest, time.perf_counter() - started)
    prose = _text(5500)
    yield Row("memory: mask 50 KB of the worst shape", 1000 * slowest, "ms", "prose", median_ms(lambda: mask(prose), 3))
