"""The JSON objects in a log file, plain, gzipped or in zstd frames, one at a time."""

import codecs
import gzip
import io
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import orjson
import zstandard

from dopt.core.errors import DoptError
from dopt.core.logs.entries import Json

MAX_LINE_BYTES = 16_000_000
_PACKED_BYTES = 1024  # at a time: each byte may unpack to 32,000


class Rows:
    """A line that holds no object comes as None, as does the place where a compressed file breaks off."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.bytes_read = 0  # after unpacking

    def __iter__(self) -> Iterator[Json | None]:
        try:
            with self.path.open("rb") as file:
                yield from self._rows(_unpacked(file))
        except (EOFError, zlib.error, gzip.BadGzipFile, zstandard.ZstdError):
            yield None
        except OSError as error:
            raise DoptError(f"{self.path}: {error.strerror}") from error

    def _rows(self, stream: IO[bytes] | gzip.GzipFile) -> Iterator[Json | None]:
        inside_long_line = False
        while line := stream.readline(MAX_LINE_BYTES):
            self.bytes_read += len(line)
            cut = len(line) == MAX_LINE_BYTES and not line.endswith(b"\n")
            if not (inside_long_line or line.isspace()):
                row = None if cut else _parsed(line)
                yield row if isinstance(row, dict) else None
            inside_long_line = cut


def _unpacked(file: io.BufferedReader) -> IO[bytes] | gzip.GzipFile:
    start = file.peek(4)
    if start.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=file)
    if start.startswith(zstandard.FRAME_HEADER):
        return io.BufferedReader(_Frames(file))
    return file


class _Frames(io.RawIOBase):
    """The library's own reader does not tell when the last frame is torn."""

    def __init__(self, file: IO[bytes]) -> None:
        self._pieces, self._piece = self._unpack(file), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._piece = self._piece or memoryview(next(filter(None, self._pieces), b""))
        size = min(len(buffer), len(self._piece))
        buffer[:size], self._piece = self._piece[:size], self._piece[size:]
        return size

    @staticmethod
    def _unpack(file: IO[bytes]) -> Iterator[bytes]:
        unpacker, frame, packed = zstandard.ZstdDecompressor(), None, b""
        while packed := packed or file.read(_PACKED_BYTES):
            frame = frame or unpacker.decompressobj()
            yield frame.decompress(packed)
            packed, frame = (frame.unused_data, None) if frame.eof else (b"", frame)
        if frame:
            raise EOFError


def _parsed(line: bytes) -> object:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError:
        pass
    try:  # orjson refuses the half of an emoji that JavaScript leaves when it cuts a string
        return json.loads(line.removeprefix(codecs.BOM_UTF8).decode(errors="replace"))
    except (ValueError, RecursionError):
        return None
