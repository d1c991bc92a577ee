"""The form of the markers that dopt leaves in place of text, and of the result ids in them."""

import re

OPENING = "[dopt:"
INPUT = ".in"  # after an id: the call's arguments instead of its result
MARKER = re.compile(r"\[dopt: [^\]\n]{1,400}\]")
_NAMED = re.compile(r"\br(\d{1,15})\b", re.ASCII)
_ID = re.compile(r"r?(\d{1,15})", re.ASCII | re.IGNORECASE)


def marker(text: str) -> str:
    """`text` is one line with no closing bracket, such as `lines 40-310 left out; recover r12`."""
    return f"{OPENING} {text}]"


def result_id(number: int) -> str:
    return f"r{number}"


def result_number(name: object) -> int | None:
    found = _ID.fullmatch(str(name).strip())
    return int(found[1]) if found else None


def result_numbers_in(text: str) -> set[int]:
    """Of the results that the markers in a text name."""
    return {int(digits) for each in MARKER.findall(text) for digits in _NAMED.findall(each)}


def is_stub(found: str) -> bool:
    """Whether a marker stands for a call's arguments. dopt 0.1 gave those no id."""
    return found.endswith(f"{INPUT}]") or found == marker("aged")
