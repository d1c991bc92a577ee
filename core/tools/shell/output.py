"""A shell's output stream: the tail of what a command printed, in bounded memory, and how the command ended."""

import re
from dataclasses import dataclass

from dopt.core.base.markers import marker

MAX_LINES = 4_000
MAX_CHARS = 200_000
_KEPT_BYTES = 4 * MAX_CHARS + 4
_END_BYTES = 1 << 17  # the longest directory name that any system allows fits


@dataclass(frozen=True)
class EndOfCommand:
    code: str  # a number, or "syntax": the command did not parse; then "&" if PowerShell has thread jobs running
    cwd: str


class OutputBuffer:
    """Does no I/O and no locking."""

    def __init__(self) -> None:
        self.end: EndOfCommand | None = None
        self._kept = bytearray()
        self._dropped_lines = 0
        self._dropped = False
        self._end_prefix = b""
        self._searched = 0
        self._after_end = bytearray()

    @property
    def has_text(self) -> bool:
        return bool(self._kept)

    def expect(self, token: str) -> None:
        """Start on the next command. What background jobs have printed meanwhile is the start of its output."""
        self.end = None
        self._end_prefix = b"\0%s\0" % token.encode()
        self._kept += self._after_end
        self._after_end.clear()

    def feed(self, chunk: bytes) -> None:
        if self.end:
            self._after_end += chunk
            return
        self._kept += chunk
        if self._end_prefix:
            self._find_end()
        if len(self._kept) > 2 * _KEPT_BYTES:
            excess = len(self._kept) - _KEPT_BYTES - _END_BYTES
            self._dropped = True
            self._dropped_lines += self._kept.count(b"\n", 0, excess)
            del self._kept[:excess]
            self._searched = max(self._searched - excess, 0)

    def take(self) -> str:
        """What was printed, from the first whole line that fits the limits."""
        text = self._kept.decode(errors="replace")
        start = max(len(text) - MAX_CHARS, 0)
        if start and (line_end := text.find("\n", start - 1, -1)) >= 0:
            start = line_end + 1
        lines = text[start:].removesuffix("\n").rsplit("\n", MAX_LINES)
        if len(lines) > MAX_LINES:
            start += len(lines[0]) + 1
        if start or self._dropped:
            count = self._dropped_lines + text.count("\n", 0, start)
            lost = [f"the first {count:,} line{'s' if count > 1 else ''}"] if count else []
            lost += [] if text[start - 1] == "\n" else ["the start of this line"]
            cut_marker = marker(f"output cut: {' and '.join(lost)} not kept; to see all, send it to a file")
            text = f"{cut_marker}\n{text[start:]}"
        self._kept, self._searched, self._dropped, self._dropped_lines = bytearray(), 0, False, 0
        if self.end:
            self.expect("")
            self._end_prefix = b""
        return text

    def _find_end(self) -> None:
        at = self._kept.find(self._end_prefix, self._searched)
        self._searched = at if at >= 0 else max(len(self._kept) - len(self._end_prefix), 0)
        if at >= 0 and (rest := re.match(rb"([^\0]*)\0([^\0]*)\0", self._kept[at + len(self._end_prefix) :])):
            self.end = EndOfCommand(*(part.decode(errors="replace") for part in rest.groups()))
            self._after_end = self._kept[at + len(self._end_prefix) + rest.end() :]
            del self._kept[at:]
