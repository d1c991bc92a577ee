"""What a terminal would leave of one line that holds colours, carriage returns and backspaces."""

import re

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|[]_][^\x07\x1b\n]*+(?:\x07|\x1b\\)|[()][0-9A-Z]|[=>78])?|\x07")
_SPELLED_COLOUR = re.compile(r"\^\[\[[\d;]*+[mK]")  # as `gh` prints the colours of a log
_CI_TIME = re.compile(r"\d\.\d{7}Z ")  # elsewhere the agent may be looking at the codes, as with `cat -v`
_LINE_START = re.compile(r"\x1b\[[01]?G")
_BACKSPACES = re.compile(r"(\x08+)")
_ERROR = re.compile(r"\b(?:error|fatal|failed)\b", re.IGNORECASE)


def has_controls(text: str) -> bool:
    return "\x1b" in text or "^[[" in text or "\r" in text or "\x08" in text or "\x07" in text


def settled(line: str) -> str:
    """The last drawing of the line. An error that was drawn over stays, since a model never saw it flash by."""
    if "^[[" in line and _CI_TIME.search(line):
        line = _SPELLED_COLOUR.sub("", line)
    if "\x1b" in line or "\x07" in line:
        line = _ESCAPE.sub("", _LINE_START.sub("\r", line))
    if "\x08" in line:
        line = "\r".join(map(_backspaced, line.split("\r")))
    if "\r" not in line:
        return line
    *earlier, last = [drawing for drawing in line.split("\r") if drawing.strip()] or [line.replace("\r", "")]
    if earlier and not _ERROR.search(last):
        return " ".join([*[drawing for drawing in earlier if _ERROR.search(drawing)][-1:], last])
    return last


def _backspaced(drawing: str) -> str:
    cells: list[str] = []
    cursor = 0
    for part in _BACKSPACES.split(drawing):
        if part.startswith("\x08"):
            cursor = max(0, cursor - len(part))
        else:
            cells[cursor : cursor + len(part)] = part
            cursor += len(part)
    return "".join(cells)
