"""Reads the fields of a bridge event. A field of the wrong type is named; an unknown one is ignored."""

import math
import time
from typing import Any, TypeVar

from dopt.core.accounting import Usage
from dopt.core.errors import DoptError
from dopt.core.store.database import label

Json = dict[str, Any]
T = TypeVar("T")
MAX_NAME_CHARS = 1000
_WORDS: dict[type, str] = {str: "a string", bool: "true or false", dict: "an object", list: "a list"}


class Event:
    def __init__(self, fields: object) -> None:
        if not isinstance(fields, dict):
            raise DoptError("an event must be a JSON object")
        self.fields: Json = fields

    def get(self, name: str, default: T) -> T:
        """An optional field of the default's type. Null is the same as absent."""
        value = self.fields.get(name)
        if value is None:
            return default
        if not isinstance(value, type(default)):
            raise DoptError(f"`{name}` must be {_WORDS[type(default)]}")
        return value

    def text(self, name: str = "text") -> str:
        if name not in self.fields:
            raise DoptError(f"`{name}` is missing")
        return self.get(name, "")

    def name(self, name: str, default: str | None = None) -> str:
        """An identifier; required unless it has a default."""
        value = self.get(name, default or "")
        if not value and default is None:
            raise DoptError(f"`{name}` is missing")
        if len(value) > MAX_NAME_CHARS or label(value) != value:
            raise DoptError(f"`{name}` must be plain text of at most {MAX_NAME_CHARS} characters")
        return value

    def texts(self, name: str) -> list[str]:
        values: list[Any] = self.get(name, [])
        if not all(isinstance(value, str) for value in values):
            raise DoptError(f"`{name}` must be a list of strings")
        return values

    def number(self, name: str, default: float = 0) -> float:
        value = self.fields.get(name)
        if value is None:
            return default
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < 1e15:
            raise DoptError(f"`{name}` must be a number, zero or more")
        return value

    def part(self, name: str) -> "Event":
        return Event(self.get(name, {}))

    def parts(self, name: str) -> list["Event"]:
        values: list[object] = self.get(name, [])
        if not all(isinstance(value, dict) for value in values):
            raise DoptError(f"`{name}` must be a list of objects")
        return list(map(Event, values))

    @property
    def arguments(self) -> Any:
        return self.fields.get("arguments", {})

    @property
    def at(self) -> float:
        return self.number("at") or time.time()

    @property
    def late(self) -> bool:
        """The adapter has stopped waiting, and has sent the request unchanged."""
        return time.time() > self.number("deadline", math.inf)

    def usage(self) -> Usage | None:
        part = self.part("usage")
        usage = Usage(**{name: part.number(name) for name in Usage.__dataclass_fields__})
        return usage if usage.prompt else None
