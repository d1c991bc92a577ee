"""The JSON objects in a log file, plain, gzipped or in zstd frames, one at a time."""

import codecs
import gzip
import io
import json
import zlib
from collections.abc import Iterator
from pathlib import Path

import orjson

from dopt.core.base.errors import DoptError
from dopt.core.base.zstd import zstd
from dopt.core.logs.entries import Json

MAX_LINE_BYTES = 16_000_000
BROKEN_OFF = (EOFError, zlib.error, gzip.BadGzipFile, zstd.ZstdError)  # what a damaged or unfinished packed file raises


class JsonLines:
    """A line that holds no object comes as None, as does the place where a compressed file breaks off."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.bytes_read = 0  # after unpacking

    def __iter__(self) -> Iterator[Json | None]:
        try:
            with self.path.open("rb") as file:
                yield from self._rows(unpacked(file))
        except BROKEN_OFF:
            yield None
        except OSError as error:
            raise DoptError(f"{self.path}: {error.strerror}") from error

    def _rows(self, stream: io.BufferedIOBase) -> Iterator[Json | None]:
        inside_long_line = False
        while line := stream.readline(MAX_LINE_BYTES):
            self.bytes_read += len(line)
            cut = len(line) == MAX_LINE_BYTES and not line.endswith(b"\n")
            if not (inside_long_line or line.isspace()):
                yield None if cut else parsed(line)
            inside_long_line = cut


def unpacked(file: io.BufferedReader) -> io.BufferedIOBase:
    start = file.peek(4)
    if start.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=file)
    if start.startswith(b"\x28\xb5\x2f\xfd"):
        return zstd.ZstdFile(file)
    return file


def parsed(line: bytes) -> Json | None:
    try:
        row = orjson.loads(line)
    except orjson.JSONDecodeError:
        try:  # orjson refuses the half of an emoji that JavaScript leaves when it cuts a string
            row = json.loads(line.removeprefix(codecs.BOM_UTF8).decode(errors="replace"))
        except (ValueError, RecursionError):
            return None
    return row if isinstance(row, dict) else None
