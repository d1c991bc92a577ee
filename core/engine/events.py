"""Every event of the bridge (docs/bridge.md), as a type. Unknown fields are ignored, and null is the same as absent."""

import math
import time
from dataclasses import fields
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from dopt.core.base.errors import DoptError
from dopt.core.billing.meter import Usage
from dopt.core.engine.replies import FallbackName
from dopt.core.protocol.tiers import parse_level
from dopt.core.session.state import Abilities
from dopt.core.store.database import storable
from dopt.core.store.misses import MissCause

MAX_NAME_CHARS = 1000
_EMPTY_IF_NULL = ("text", "approved")  # for these, absent means something else than empty


def _plain(name: str) -> str:
    if len(name) > MAX_NAME_CHARS or storable(name) != name:
        raise ValueError(f"must be plain text of at most {MAX_NAME_CHARS} characters")
    return name


def _not_empty(name: str) -> str:
    if not name:
        raise ValueError("is missing")
    return name


def _abilities(given: object) -> object:
    if not isinstance(given, dict):
        return given
    named = {each.name: given[each.name] for each in fields(Abilities) if given.get(each.name) is not None}
    if not all(isinstance(value, bool) for value in named.values()):
        raise ValueError("must hold only true or false")
    return Abilities(**named)


Name = Annotated[str, AfterValidator(_plain)]
RequiredName = Annotated[Name, AfterValidator(_not_empty)]
Count = Annotated[int, Field(ge=0)]
Number = Annotated[float, Field(ge=0, lt=1e15)]


class Fields(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        if not isinstance(given, dict) or None not in given.values():
            return given
        empty = {name: "" for name in _EMPTY_IF_NULL if name in given}
        return empty | {name: value for name, value in given.items() if value is not None}


class ToolCall(Fields):
    id: Name = ""
    name: Name = ""
    arguments: Any = {}


class ToolSize(Fields):
    name: RequiredName
    chars: Number = 0
    mcp: bool = False


class ReportedUsage(Fields):
    input: Number = 0
    cache_read: Number = 0
    cache_write: Number = 0
    cache_write_1h: Number = 0
    output: Number = 0


class OtherUsage(ReportedUsage):
    """Billed with a request, but no part of its prompt: an advisor's tokens, say."""

    model: Name = ""


class LimitWindow(Fields):
    window_s: Annotated[Number, Field(ge=1)]
    used_percent: Number
    resets_at: Number = 0  # 0: not known


class PriceMultiples(Fields):
    cache_read: Number | None = None
    cache_write: Number | None = None


# `system` is input that nothing may be appended to.
ItemKind = Literal["input", "system", "answer", "reasoning", "call", "result"]


class ItemSection(Fields):
    """A part of an item's text that may be held back: an MCP server's instructions, or a listing."""

    name: str
    text: str
    tool_prefix: str = ""  # of that server's tools; empty for a listing


class Item(Fields):
    """One piece of a request's history."""

    kind: ItemKind
    text: str = ""
    said: str = ""  # what the user typed, if this item brings it
    call_id: Name = ""
    tool: Name = ""
    arguments: Any = {}
    is_error: bool = False
    sections: list[ItemSection] = []
    loads: list[str] = []  # the names of the tools that it loads
    has_media: bool = False  # a result with more than text, which is left as it is
    ran: str = ""
    former_id: Name = ""  # of a result: what dopt 0.1 named it by, if that was not its call id
    whole: str = ""  # the whole reply of one of dopt's tools, if the host shows only a preview


class Event(Fields):
    kind: ClassVar[str]  # the value of `event` on the wire


class Hello(Event):
    kind = "hello"


class SessionEvent(Event):
    session: RequiredName
    at: Number = 0  # when it happened; 0: now
    deadline: Number = math.inf
    save: bool = False  # store a replay's totals now

    @property
    def time(self) -> float:
        return self.at or time.time()

    @property
    def late(self) -> bool:
        """The adapter has stopped waiting, and has sent the request unchanged."""
        return time.time() > self.deadline


class Start(SessionEvent):
    kind = "start"
    host: Name = ""
    model: Name = ""
    workspace: str = ""
    parent: Name = ""
    level: Annotated[int, BeforeValidator(parse_level)] | None = None
    can: Annotated[Abilities, BeforeValidator(_abilities)] = Abilities()
    prices: PriceMultiples | None = None
    compacts_at_tokens: Number = 0
    replayed: bool = False
    forked_from: Name = ""
    ephemeral: bool = False
    kept: list[str] | None = None


class User(SessionEvent):
    kind = "user"
    text: str


class Step(SessionEvent):
    kind = "step"
    pressure: bool = False
    model: Name = ""
    has_reasoning: bool | None = None  # the history holds some of the model's; None: not known
    mid_turn_thinking: bool = False  # the model thinks once a turn, and the turn is under way
    appends_tools: bool = False  # new tools can be appended to this request
    temporary_model: bool = False  # as for one skill: the session's own model comes back afterwards
    cache_life_s: Number = 0  # of the host's own cache marks; 0: not known


class Prepare(SessionEvent):
    kind = "prepare"


class Request(SessionEvent):
    """An outgoing request, as the items that follow the first `base` of the request named in `follows`."""

    kind = "request"
    id: RequiredName
    items: list[Item]
    follows: Name = ""
    base: Count = 0
    sent: Count = 0  # so many of its first items have gone out before
    model: Name = ""
    side: bool = False  # it is beside the conversation, such as for a summary
    summary: Name = ""  # any name for the host's latest summary in the history
    thinks_by_turn: bool = False
    pressure: bool = False
    system: str = ""  # the system prompt, if the first item stands for it and the host may change it
    system_name: Name = ""  # any name for the agent and model that it was made for
    cache_life_s: Number = 0
    temporary_model: bool = False
    tools_at: Count | None = None  # the position of the item that lists the tools, if more can be appended


class Sent(SessionEvent):
    """A request has gone out, so nothing waits for the engine until the model has answered."""

    kind = "sent"


class Refused(SessionEvent):
    kind = "refused"
    id: RequiredName


class Resent(SessionEvent):
    kind = "resent"
    id: RequiredName
    form: FallbackName = "previous"
    was_refused: bool = False  # else the adapter did not get its edits in time


class Assistant(SessionEvent):
    kind = "assistant"
    text: str = ""
    calls: list[ToolCall] = []
    model: Name = ""
    usage: ReportedUsage | None = None
    fast: bool = False
    also_billed: list[OtherUsage] = []
    prompt_tokens: Number = 0
    output_tokens: Number = 0
    is_waiting: bool = False  # it made no call, but a subagent in the background will wake it

    @property
    def billed(self) -> Usage | None:
        """None if the harness gave no figures for the cache."""
        usage = Usage(**vars(self.usage)) if self.usage else None
        return usage if usage and usage.prompt else None


class ToolResult(SessionEvent):
    kind = "result"
    call_id: RequiredName
    text: str
    tool: Name = ""
    arguments: Any = {}
    is_error: bool = False
    ran: str = ""
    spill: str = ""


class Check(SessionEvent):
    kind = "check"
    tool: RequiredName
    arguments: Any = {}


class OwnToolCall(SessionEvent):
    kind = "call"
    tool: RequiredName
    arguments: Any = {}
    call_id: Name = ""
    sandbox: list[str] = []
    approved: str | None = None
    shorten: bool = True


class Cancel(SessionEvent):
    kind = "cancel"


class Command(SessionEvent):
    kind = "command"
    text: str


class Original(SessionEvent):
    kind = "original"
    call_id: RequiredName


class Aged(SessionEvent):
    kind = "aged"
    applied: bool = True
    skipped: list[str] = []
    skipped_notes: list[str] = []
    reason: str = ""


class Compacted(SessionEvent):
    kind = "compacted"
    kept: list[str] = []


class Kept(SessionEvent):
    kind = "kept"
    calls: list[str] = []


class Saved(SessionEvent):
    kind = "saved"
    data: Any = None


class Catalogue(SessionEvent):
    kind = "catalogue"
    tools: list[ToolSize] = []
    head: dict[str, Number] = {}  # the tokens of the request's head, by part


class Defer(SessionEvent):
    kind = "defer"
    tools: list[ToolSize] = []  # all of the host's; MCP tools only where the host has no tool search
    loaded: list[str] = []  # those that the model has just loaded
    already_sent: bool = False  # the new ones among `tools` have been in an earlier request


class Warmed(SessionEvent):
    kind = "warmed"
    usage: ReportedUsage


class Poll(SessionEvent):
    kind = "poll"
    asked_s: Number = 0
    last_empty_s: Number = 0  # how long the last poll of the same command waited, if it brought nothing


class Notice(SessionEvent):
    kind = "notice"
    topic: RequiredName
    text: str = ""


class Limits(SessionEvent):
    kind = "limits"
    windows: list[LimitWindow]


class MissExplained(SessionEvent):
    kind = "miss"
    step: Count
    cause: MissCause = "unknown"
    detail: Name = ""


class End(SessionEvent):
    kind = "end"


EVENTS: dict[str, type[Event]] = {Hello.kind: Hello} | {event.kind: event for event in SessionEvent.__subclasses__()}

_MUST_BE = {
    "missing": "is missing",
    "string_type": "must be a string",
    "bool_type": "must be true or false",
    "list_type": "must be a list",
    "model_type": "must be an object",
    "dataclass_exact_type": "must be an object",
    **dict.fromkeys(("float_type", "greater_than_equal", "less_than"), "must be a number, zero or more"),
}


def parse_event(given: object) -> Event:
    """Raises a DoptError that names the first wrong field."""
    if not isinstance(given, dict):
        raise DoptError("an event must be a JSON object")
    kind = given.get("event")
    if not kind:
        raise DoptError("`event` is missing")
    if not isinstance(kind, str) or kind not in EVENTS:
        raise DoptError(f"unknown event {str(kind)[:80]!r}; there are: {', '.join(EVENTS)}")
    try:
        return EVENTS[kind].model_validate(given)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        reason = first["ctx"]["error"] if first["type"] == "value_error" else _MUST_BE.get(first["type"], first["msg"])
        raise DoptError(f"`{'.'.join(map(str, first['loc']))}` {reason}") from None
