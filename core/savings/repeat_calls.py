"""Tells when a model asks for the same thing a second time, and so wants the text itself."""

from collections.abc import Collection
from dataclasses import dataclass

from dopt.core.calls.describe import Call
from dopt.core.config.modes import MODES
from dopt.core.hosts.profile import Kind

SAMPLES, SAMPLE_CHARS = 8, 40  # by which a log that has grown is known again
COMPARED_CHARS = 200_000


@dataclass(frozen=True)
class _Printed:
    fingerprint: int
    samples: tuple[str, ...]
    held_back: bool  # some of it was left out, or replaced by a pointer


class RepeatCalls:
    """Holds the calls since a file was last changed: after a change, the same call is a check of its effect."""

    def __init__(self) -> None:
        self._last: dict[Call, _Printed] = {}

    def record(self, call: Call, original: str, modes: Collection[str]) -> None:
        """`modes`: those that shortened the result."""
        if call.kind in (Kind.EDIT, Kind.WRITE):
            self.clear()
        elif call.command or (call.summary and call.kind is not Kind.SHELL):  # not a poll: each brings new output
            starts = (len(original) * n // SAMPLES for n in range(SAMPLES))
            samples = tuple(original[start : start + SAMPLE_CHARS] for start in starts)
            held_back = any(MODES[mode].needs_recover for mode in modes)
            self._last[call] = _Printed(_fingerprint(original), samples, held_back)

    def clear(self) -> None:
        self._last.clear()

    def is_repeat(self, call: Call, text: str) -> bool:
        """A first re-read, or a run that prints something new, looks for changes, which a pointer shows best."""
        if not (last := self._last.get(call)):
            return False
        if call.reading:
            return last.held_back
        if last.held_back and 2 * sum(sample in text for sample in last.samples) >= SAMPLES:
            return True
        return last.fingerprint == _fingerprint(text)


def _fingerprint(text: str) -> int:
    """Without the digits of times and ids, which differ from run to run."""
    return hash(text[:COMPARED_CHARS].encode(errors="replace").translate(None, b"0123456789abcdef"))
