"""The bridge's wire format: one JSON object in, one out.

It uses the standard library's JSON, because tool output may hold lone surrogates, and arguments huge integers.
"""

import json
import threading
from contextlib import suppress
from typing import Any, BinaryIO, Protocol

from dopt.core.base.errors import DoptError
from dopt.core.engine.replies import Reply

MAX_EVENT_BYTES = 128 << 20


class EventHandler(Protocol):
    """The engine, or something in front of it."""

    def handle(self, given: object) -> Reply: ...


def answer(engine: EventHandler, line: bytes) -> bytes:
    """The reply to one event, with no line end."""
    try:
        return _handled(engine, _decode(line))
    except DoptError as error:
        return _encode({"error": str(error)})


def serve(engine: EventHandler, source: BinaryIO, sink: BinaryIO) -> None:
    """Answer in order, except that a `call` with a `seq` runs beside the events after it."""
    writing = threading.Lock()

    def send(reply: bytes) -> None:
        with writing, suppress(BrokenPipeError):
            sink.write(reply + b"\n")
            sink.flush()

    while line := source.readline(MAX_EVENT_BYTES + 1):
        try:
            fields = _decode(line)
        except DoptError as error:
            while line and not line.endswith(b"\n"):
                line = source.readline(1 << 20)
            send(_encode({"error": str(error)}))
            continue
        if isinstance(fields, dict) and fields.get("event") == "call" and "seq" in fields:
            threading.Thread(target=lambda call=fields: send(_handled(engine, call)), daemon=True).start()
        else:
            send(_handled(engine, fields))


def _handled(engine: EventHandler, fields: Any) -> bytes:
    tag = {"seq": fields["seq"]} if isinstance(fields, dict) and isinstance(fields.get("seq"), int | str) else {}
    return _encode({**engine.handle(fields), **tag})


def _decode(line: bytes) -> Any:
    if len(line) > MAX_EVENT_BYTES:
        raise DoptError(f"the event is over the limit of {MAX_EVENT_BYTES >> 20} MB")
    try:
        return json.loads(line.decode("utf-8-sig", errors="replace"))
    except ValueError as error:
        raise DoptError(f"not JSON: {error}") from None
    except RecursionError:
        raise DoptError("the event is nested too deeply") from None


def _encode(reply: object) -> bytes:
    return json.dumps(reply, separators=(",", ":")).encode()
