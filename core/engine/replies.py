"""Every field that a reply on the bridge (docs/bridge.md) can have. An absent field means no change."""

from typing import Any, NotRequired, TypedDict

from dopt.core.protocol.own_tools import Effect, ToolDefinition


class Replacement(TypedDict):
    old: str
    new: str


class Rewrite(TypedDict):
    """One batch of ageing."""

    results: dict[str, str]  # the new text, by call id
    calls: dict[str, Any]  # the new arguments, by call id
    notes: NotRequired[list[Replacement]]  # changes to text that dopt injected earlier


class Reply(TypedDict, total=False):
    error: str  # the event changed nothing

    # hello, start, step, user
    tools: list[ToolDefinition]  # all of dopt's to offer
    effects: dict[str, Effect]  # what each of dopt's tools can do
    hide: list[str]  # all of the host's tools to leave out
    inject: str  # to append to the history
    rewrite: Rewrite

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
