"""Turns the input of one of Codex's requests into the engine's items, one for one. No I/O."""

import orjson

from dopt.core.calls.user_text import typed
from dopt.core.engine.events import Item
from dopt.core.hosts.codex.proxy.request import CALLS, OUTPUTS, Json, arguments_of, from_model, tool_name
from dopt.core.logs.entries import text_of


def items_from(inputs: list[Json], start: int, typed_from: int = 0) -> list[Item]:
    """Those from `start` on. A user's message before `typed_from` was not typed just now, and may be a summary."""
    calls: dict[str, Json] = {}
    items = []
    for at, each in enumerate(inputs):
        if each.get("type") in CALLS:
            calls[each.get("call_id", "")] = each
        if at >= start:
            items.append(_item(each, calls, is_typed=at >= typed_from and each.get("role") == "user"))
    return items


def _item(given: Json, calls: dict[str, Json], *, is_typed: bool) -> Item:
    kind, call_id = given.get("type"), given.get("call_id") or ""
    if kind in CALLS:
        return Item(kind="call", call_id=call_id, tool=tool_name(given), arguments=arguments_of(given))
    if kind in OUTPUTS and call_id:
        call, output = calls.get(call_id, {}), given.get("output")
        is_text = isinstance(output, str) or all(block.get("type") == "input_text" for block in output or ())
        return Item(
            kind="result",
            call_id=call_id,
            tool=tool_name(call),
            arguments=arguments_of(call),
            text=text_of(output),
            has_media=not is_text,
        )
    if kind == "reasoning":
        return Item(kind="reasoning", text=str(given.get("id") or orjson.dumps(given)))
    # Any other item is known by its type alone: a list of tools, for one, may differ after a resume.
    text = text_of(given["content"]) if "content" in given else str(kind)
    if from_model(given):
        return Item(kind="answer", text=text)
    return Item(kind="input", text=text, said=typed(text) if is_typed else "")
