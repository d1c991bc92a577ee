"""Follows a streamed answer line by line, for its items and its usage. No I/O."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field

import orjson

from dopt.core.base.markers import OPENING
from dopt.core.base.zstd import zstd
from dopt.core.billing.meter import Usage
from dopt.core.hosts.codex.proxy.polls import as_poll
from dopt.core.hosts.codex.proxy.request import CALLS, Json
from dopt.core.logs.entries import count

_ITEM = "response.output_item.done"
_ENDS = ("response.completed", "response.incomplete")
_WANTED = tuple(f'"{kind}"'.encode() for kind in (_ITEM, *_ENDS))


def decoder(coding: str) -> Callable[[bytes], bytes] | None:
    """For a stream with that Content-Encoding; None if it is unknown."""
    if coding == "gzip":
        return zlib.decompressobj(zlib.MAX_WBITS | 16).decompress
    if coding == "zstd":
        return _Frames().decompress
    return None if coding else bytes


class _Frames:
    """A zstd stream may be many frames, and a decompressor takes one."""

    def __init__(self) -> None:
        self._frame = zstd.ZstdDecompressor()

    def decompress(self, packed: bytes) -> bytes:
        pieces = [self._frame.decompress(packed)]
        while self._frame.eof:
            packed, self._frame = self._frame.unused_data, zstd.ZstdDecompressor()
            pieces.append(self._frame.decompress(packed))
        return b"".join(pieces)


@dataclass(frozen=True)
class FinishedCall:
    """A line with a call that dopt may change before Codex runs it: a poll, or one that seems to hold a marker."""

    line: bytes
    event: Json

    @property
    def call(self) -> Json:
        item: Json = self.event["item"]
        return item

    def line_with(self, call: Json) -> bytes:
        if call == self.call:
            return self.line
        return b"data: " + orjson.dumps(self.event | {"item": call}) + self.line[len(self.line.rstrip(b"\r\n")) :]


@dataclass
class StreamedResponse:
    items: list[Json] = field(default_factory=list)
    usage: Usage | None = None
    ended: bool = False
    _held: list[bytes] = field(default_factory=list)  # of a line that has not ended, of which a client can use nothing

    def feed(self, chunk: bytes, *, last: bool = False) -> list[bytes | FinishedCall]:
        """What can be passed on now."""
        end = len(chunk) if last else chunk.rfind(b"\n") + 1
        if not (end or last):
            self._held.append(chunk)
            return []
        lines, self._held = b"".join([*self._held, chunk[:end]]), [chunk[end:]]
        if not any(word in lines for word in _WANTED):
            return [lines]
        parts = [self._read(line) for line in lines.splitlines(keepends=True)]
        return parts if any(isinstance(part, FinishedCall) for part in parts) else [lines]

    def _read(self, line: bytes) -> bytes | FinishedCall:
        if not (line.startswith(b"data:") and any(word in line for word in _WANTED)):
            return line
        try:
            event = orjson.loads(line[5:])
            if event["type"] == _ITEM:
                item = event["item"]
                is_call = item["type"] in CALLS and isinstance(item["name"], str)
                self.items.append(item)
                if is_call and (OPENING in str(item.get("input") or item.get("arguments")) or as_poll(item)):
                    return FinishedCall(line, event)
            elif event["type"] in _ENDS:
                self.ended = True
                self.usage = _usage(event["response"]["usage"])
        except (ValueError, KeyError, TypeError, AttributeError):
            pass  # what we do not understand is the host's to read
        return line


def _usage(usage: Json) -> Usage:
    """Its input tokens include the cached ones."""
    details = usage.get("input_tokens_details") or {}
    read, written = count(details, "cached_tokens"), count(details, "cache_write_tokens")
    return Usage(max(count(usage, "input_tokens") - read - written, 0), read, written, 0, count(usage, "output_tokens"))
