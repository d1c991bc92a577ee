"""Plays results through the savings as the engine does."""

import re

from dopt.core.calls.describe import describe
from dopt.core.config.model import Config
from dopt.core.savings.context_index import ContextIndex
from dopt.core.savings.pipeline import Policy, shorten

MODES = ("terminal", "columns", "json", "repeated_lines", "numeric_runs", "dedupe", "elide")
RANGE = re.compile(r"\[dopt: [^\]\n]*; recover r(\d+) lines (\d+)-(\d+)\]")
_SYLLABLES = ("ka", "lo", "mi", "nu", "pe", "ra", "so", "ti", "vu", "we")


class Context:
    def __init__(self, *modes, host="claude", budget=8000, **config):
        self.host, self.seen, self.number = host, ContextIndex(), 0
        self.policy = Policy(frozenset(modes or MODES), budget, Config(**config))

    def result(self, tool, arguments, text, is_error=False):
        self.number += 1
        self.call = describe(self.host, tool, arguments)
        self.last = shorten(self.host, self.call, text, is_error, self.number, self.policy, self.seen)
        assert not self.last.faults
        self.seen.add(self.number, self.call, self.last.ungrouped or self.last.text)
        self.seen.repeats.record(self.call, text, self.last.removed)
        return self.last.text

    def run(self, command, text, is_error=False):
        return self.result("bash", {"command": command}, text, is_error)

    def log(self, text, is_error=False):
        return self.run("make", text, is_error)

    def read(self, path, lines, first=1):
        return self.result("Read", {"file_path": path, "offset": first}, with_numbers(lines, first))


def ungrouped(text):
    """The lines of `text` with their starts put back, as a model reads them."""
    lines, start, left = [], "", 0
    for line in text.split("\n"):
        if left:
            lines.append(start + line)
            left -= 1
        elif heading := re.fullmatch(r'\[dopt: next (\d+) lines start with\] "(.*)"', line):
            left, start = int(heading[1]), heading[2]
        else:
            lines.append(line)
    return lines


def word(n):
    """A name for each number, so that lines differ in more than their digits."""
    return "".join(_SYLLABLES[int(digit)] for digit in f"{n:03}")


def build_log(count):
    return [f"   Compiling {word(n)} v{n % 7}.{n * 13 % 31}.0" for n in range(count)]


def source(count):
    return [f"\tresult_{word(n)} = compute({word(n + 1)!r})  " for n in range(count)]


def with_numbers(lines, first=1):
    return "\n".join(f"{n}\t{line}" for n, line in enumerate(lines, first))
