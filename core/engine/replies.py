"""Every field that a reply on the bridge (docs/bridge.md) can have. An absent field means no change."""

from typing import Any, Literal, NotRequired, TypedDict

from dopt.core.protocol.own_tools import Effect, ToolDefinition
from dopt.core.providers.table import ReasoningAction

OPENING = "opening"  # the place of a cache mark after the instruction files and listings


class Replacement(TypedDict):
    old: str
    new: str


class Rewrite(TypedDict):
    """One batch of ageing."""

    results: dict[str, str]  # the new text, by call id
    calls: dict[str, Any]  # the new arguments, by call id
    notes: NotRequired[list[Replacement]]  # changes to text that dopt injected earlier


class Injection(TypedDict):
    """Something of dopt's to put into a request: the protocol, recalled notes, changed instructions, or tools."""

    kind: Literal["protocol", "notes", "system", "tools"]
    text: NotRequired[str]
    tools: NotRequired[list[ToolDefinition]]


class ItemEdit(TypedDict, total=False):
    """How one item of a request differs from the host's own."""

    text: str  # of a result, or of the system prompt
    arguments: Any  # of a call
    drop: bool  # it is reasoning, to leave out
    append: list[Injection]


FallbackName = Literal["previous", "without_reasoning", "unedited"]


class ToolList(TypedDict, total=False):
    """Empty: the request's own list stays."""

    own: list[ToolDefinition]  # those of dopt's that stay or join
    hide: list[str]


class Fallback(TypedDict):
    """Another form of a request that was refused."""

    name: FallbackName
    edits: dict[str, ItemEdit]  # all of them
    tool_list: ToolList


class Reply(TypedDict, total=False):
    error: str  # the event changed nothing

    # hello, start, step, user
    tools: list[ToolDefinition]  # all of dopt's to offer
    effects: dict[str, Effect]  # what each of dopt's tools can do
    hide: list[str]  # all of the host's tools to leave out
    inject: str  # to append to the history
    rewrite: Rewrite
    reasoning: ReasoningAction  # for the model's earlier reasoning, when what was already sent changes
    marks: list[str]  # the places of all of dopt's cache marks, in order: OPENING, or a call id (after its result)
    short_tail: bool  # on the one-hour cache, what follows the last of them is cached for five minutes only

    # request, refused
    resend: bool  # send the request again, with all its items
    edits: dict[str, ItemEdit]  # by position: all from `base` on, and the earlier ones that have changed
    tool_list: ToolList
    fallbacks: list[Fallback]

    # result, call, command, original
    id: str  # to recover the original by
    text: str
    is_error: bool
    arguments: Any

    # check
    deny: str  # why the call must not run
    command: str  # what it would run
    cwd: str
    shell: str
    writes: str  # a file in the folder that it would change

    # kept, saved
    unknown: list[str]
    data: Any
