"""Reads on in a log from where the last reading stopped, and parses only the lines that hold certain words."""

import io
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dopt.core.logs.entries import Json
from dopt.core.logs.rows import BROKEN_OFF, MAX_LINE_BYTES, parsed, unpacked

_BLOCK_BYTES = 1 << 20
_CHECKED_BYTES = 4096


@dataclass(frozen=True)
class Bookmark:
    offset: int = 0  # the end of the last whole line, after unpacking
    checksum: int = 0  # of the bytes before it, by which a log that was rewritten is known


class NewRows:
    """Iterate once for the whole lines. Then `bookmark` is where to go on, and `unfinished` is what followed them."""

    def __init__(self, path: Path, bookmark: Bookmark, words: tuple[bytes, ...]) -> None:
        self._path, self._words = path, words
        self._before = self._bytes_before(bookmark.offset)
        self.resumed = bookmark.offset > 0 and zlib.crc32(self._before) == bookmark.checksum
        self._offset = bookmark.offset if self.resumed else 0
        if not self.resumed:
            self._before = b""
        self._rest = b""

    @property
    def bookmark(self) -> Bookmark:
        return Bookmark(self._offset, zlib.crc32(self._before))

    @property
    def unfinished(self) -> Json | None:
        """A last line with no line end may still grow, so it is read again the next time."""
        return parsed(self._rest) if self._rest else None

    def __iter__(self) -> Iterator[Json | None]:
        with self._path.open("rb") as file, suppress(*BROKEN_OFF):
            stream = unpacked(file)
            stream.seek(self._offset)
            for block in self._blocks(stream):
                yield from map(parsed, _lines_with(block, self._words))

    def _blocks(self, stream: io.BufferedIOBase) -> Iterator[bytes]:
        """Whole lines. Of one that is too long, the start is dropped, so that it does not parse."""
        while more := stream.read1(_BLOCK_BYTES):  # `read` would lose what it had unpacked where the file breaks off
            self._rest += more
            end = self._rest.rfind(b"\n", -len(more)) + 1
            if not end and len(self._rest) > MAX_LINE_BYTES:
                end = len(self._rest)
            if end:
                block, self._rest = self._rest[:end], self._rest[end:]
                self._offset += end
                self._before = (self._before + block[-_CHECKED_BYTES:])[-_CHECKED_BYTES:]
                yield block

    def _bytes_before(self, offset: int) -> bytes:
        if offset:
            with self._path.open("rb") as file, suppress(*BROKEN_OFF):
                stream = unpacked(file)
                stream.seek(max(offset - _CHECKED_BYTES, 0))
                return stream.read(min(offset, _CHECKED_BYTES))
        return b""


def _lines_with(block: bytes, words: tuple[bytes, ...]) -> list[bytes]:
    ends_by_start = {}
    for word in words:
        end = 0
        while (found := block.find(word, end)) >= 0:
            end = block.find(b"\n", found) + 1 or len(block)
            ends_by_start[block.rfind(b"\n", 0, found) + 1] = end
    return [block[start:end] for start, end in sorted(ends_by_start.items())]
