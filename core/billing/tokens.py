"""A cheap estimate of how many tokens a text is, and its correction by the usage that a session's host reports."""

from dataclasses import dataclass
from typing import Any

_CLASSES = bytes(
    ord("a" if chr(n).isalpha() else "0" if chr(n).isdigit() else " " if chr(n).isspace() else ".") if n < 128 else 255
    for n in range(256)
)


def estimate(text: str) -> int:
    """Tokenizers split where the class of character changes, so count those places: all of it runs in C."""
    shape = text.encode(errors="replace").translate(_CLASSES)
    words, numbers, signs = shape.count(b" a") + shape.count(b".a"), shape.count(b"0"), shape.count(b".")
    return round(0.68 * words + 0.136 * shape.count(b"a") + 0.68 * numbers + 0.62 * signs + 0.28 * shape.count(255))


@dataclass(frozen=True, slots=True)
class Size:
    """An amount of text, by both of the measures that a provider's count of tokens may follow."""

    estimated_tokens: int = 0
    chars: int = 0

    def __add__(self, other: "Size") -> "Size":
        return Size(self.estimated_tokens + other.estimated_tokens, self.chars + other.chars)

    def __sub__(self, other: "Size") -> "Size":
        return Size(self.estimated_tokens - other.estimated_tokens, self.chars - other.chars)


NOTHING = Size()


def size(text: str) -> Size:
    return Size(estimate(text), len(text))


@dataclass
class Calibration:
    """Learns from reported usage what a Size is in the provider's tokens.

    Each measure gets a least-squares factor, and the one that has fitted better weighs more. That matters because the
    text that dopt removes, mostly logs, is of another shape than the text that is sent and can be checked.
    """

    # Sums of products over the samples: `real` is the provider's count, and `estimate` is ours. They start from one
    # made-up sample that both measures fit, the characters a little worse.
    real_by_real: float = 250_000
    real_by_estimate: float = 250_000
    estimate_by_estimate: float = 250_001
    real_by_chars: float = 1_000_000
    chars_by_chars: float = 4_001_000

    @property
    def scale(self) -> float:
        """Tokens for each one that `estimate` counts."""
        return self.real_by_estimate / self.estimate_by_estimate

    def learn(self, added: Size, tokens: float) -> None:
        # Outside these bounds the host has added or dropped something that dopt does not see.
        if added.estimated_tokens > 300 and 0.5 < tokens / added.estimated_tokens < 2.5:
            self.real_by_real += tokens * tokens
            self.real_by_estimate += tokens * added.estimated_tokens
            self.estimate_by_estimate += added.estimated_tokens * added.estimated_tokens
            self.real_by_chars += tokens * added.chars
            self.chars_by_chars += added.chars * added.chars

    def tokens(self, amount: Size) -> float:
        per_char = self.real_by_chars / self.chars_by_chars
        estimate_error = (self.real_by_real - self.scale * self.real_by_estimate) ** 2
        chars_error = (self.real_by_real - per_char * self.real_by_chars) ** 2
        share = estimate_error / (estimate_error + chars_error or 1)
        return (1 - share) * self.scale * amount.estimated_tokens + share * per_char * amount.chars


def flat(arguments: Any) -> str:
    """The values in a call's arguments, one after the other."""
    pending, values = [arguments], []
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            pending += reversed(value.values() if isinstance(value, dict) else value)
        else:
            values.append(str(value))
    return "\n".join(values)
