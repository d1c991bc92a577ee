"""What a terminal would leave on the screen, given text with colours, carriage returns and cursor moves."""

import re

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|[()][0-9A-Z]|[=>78])|\x07")
_LINE_START = re.compile(r"\x1b\[[01]?G|\x1b\[2K")
_OVERSTRUCK = re.compile(r"[^\x08\n]\x08")


def settled(line: str) -> str:
    """The last drawing of one line, without escape sequences."""
    if "\x1b" in line or "\x07" in line:
        line = _ESCAPE.sub("", _LINE_START.sub("\r", line)).replace("\x1b", "")
    if "\x08" in line:
        line = _OVERSTRUCK.sub("", line).replace("\x08", "")
    if "\r" in line:
        line = next((drawing for drawing in reversed(line.split("\r")) if drawing.strip()), "")
    return line
