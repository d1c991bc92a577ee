"""The form of the markers that dopt leaves in place of text, and of the result ids in them."""

import re

OPENING = "[dopt:"
INPUT = ".in"  # after an id: the call's arguments instead of its result
MARKER = re.compile(r"\[dopt: [^\]\n]{1,400}\]")
_ID = re.compile(r"r?(\d{1,15})", re.ASCII | re.IGNORECASE)


def marker(text: str) -> str:
    """`text` is one line with no closing bracket, such as `lines 40-310 left out; recover r12`."""
    return f"{OPENING} {text}]"


def result_id(number: int) -> str:
    return f"r{number}"


def result_number(name: object) -> int | None:
    found = _ID.fullmatch(str(name).strip())
    return int(found[1]) if found else None
