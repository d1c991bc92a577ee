"""A cheap guess of how many tokens a text is. Each session scales it by the usage that its host reports."""

from typing import Any

_CLASSES = bytes(
    ord("a" if chr(n).isalpha() else "0" if chr(n).isdigit() else " " if chr(n).isspace() else ".") if n < 128 else 255
    for n in range(256)
)


def estimate(text: str) -> int:
    """Tokenizers split where the class of character changes, so count those places: all of it runs in C."""
    shape = text.encode(errors="replace").translate(_CLASSES)
    words, numbers, signs = shape.count(b" a") + shape.count(b".a"), shape.count(b"0"), shape.count(b".")
    return round(0.6 * words + 0.12 * shape.count(b"a") + 0.6 * numbers + 0.55 * signs + 0.25 * shape.count(255))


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
