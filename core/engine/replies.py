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
    """Something to put into a request: the protocol, notes, instructions that were held back or changed, or tools."""

    kind: Literal["protocol", "notes", "instructions", "system", "tools"]
    text: NotRequired[str]
    tools: NotRequired[list[ToolDefinition]]


class HeldBack(TypedDict):
    """An MCP server's instructions, which an item no longer shows whole."""

    name: str
    tool_prefix: str
    number: int  # by which they are stored


class MarkPositions(TypedDict):
    after: list[int]  # the items that get a cache mark
    short_tail: bool


class ItemEdit(TypedDict, total=False):
    """How one item of a request differs from the host's own."""

    text: str  # of a result, of an item with sections, or of the system prompt
    arguments: Any  # of a call
    drop: bool  # it is reasoning, to leave out
    append: list[Injection]
    held_back: list[HeldBack]  # for the engine alone


FallbackName = Literal["without_reasoning", "without_marks", "previous", "unedited"]


class ToolList(TypedDict, total=False):
    """Empty: the request's own list stays."""

    own: list[ToolDefinition]  # those of dopt's that stay or join
    hide: list[str]


class Fallback(TypedDict):
    """Another form of a request that was refused."""

    name: FallbackName
    edits: dict[str, ItemEdit]  # all of them
    tool_list: ToolList
    has_marks: bool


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

    held_out: bool  # by the trial

    # assistant, limits
    alerts: list[str]  # to show to the user, and not to the model
    unexplained_miss: int  # this step missed the cache, and a `miss` event may say why

    # request, refused
    resend: bool  # send the request again, with all its items
    edits: dict[str, ItemEdit]  # by position: all from `base` on, and the earlier ones that have changed
    tool_list: ToolList
    mark_positions: MarkPositions
    fallbacks: list[Fallback]

    # defer
    defer: list[str]  # all of the host's tools that wait until they are loaded
    loaded: list[str]  # those of them that have been

    # assistant, warmed
    warm_after_s: float  # send a keep-alive so long after the last request began, unless another has begun

    # poll
    wait_s: float  # in place of what the model asked for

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
