"""Runs a fresh result through the savings that are on."""

from dataclasses import dataclass, field

from dopt.core.config import Config
from dopt.core.hosts.calls import Call
from dopt.core.hosts.outputs import unwrap
from dopt.core.hosts.screen import settled
from dopt.core.savings.seen import Seen


@dataclass(frozen=True)
class Policy:
    modes: frozenset[str]
    budget_chars: int
    config: Config


@dataclass(frozen=True)
class Shortened:
    text: str
    removed: dict[str, int] = field(default_factory=dict)
    pointers: frozenset[int] = frozenset()
    faults: tuple[str, ...] = ()


def shorten(host: str, call: Call, text: str, is_error: bool, number: int, policy: Policy, seen: Seen) -> Shortened:
    if call.reading or "terminal" not in policy.modes:
        return Shortened(text)
    output = unwrap(host, call, text, is_error)
    short = output.head + "\n".join(settled(line).rstrip() for line in output.body.split("\n")) + output.tail
    gain = len(text) - len(short)
    return Shortened(short, {"terminal": gain}) if gain >= policy.config.min_gain else Shortened(text)
