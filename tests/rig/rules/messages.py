"""The rules of the Messages format, at Anthropic and at the providers that copy it."""

from itertools import groupby

from tests.rig.prompt import THINKING, kinds, listed
from tests.rig.rules.violation import Violation


def check(prompt):
    yield from _pairs(prompt.messages)
    yield from _references(prompt)
    if prompt.model.family == "claude":
        yield from _empty_content(prompt)
        yield from _system_messages(prompt.messages)
        yield from _turn_begins_with_thinking(prompt)
    if prompt.model.family in ("deepseek", "kimi") and not prompt.thinking_is_off:
        yield from _thinking_is_kept(prompt)


def _turns(messages):
    """(index, role, blocks). Messages of one role in a row are read as one."""
    for role, group in groupby(enumerate(messages), lambda each: each[1]["role"]):
        numbered = list(group)
        yield numbered[0][0], role, [block for _, each in numbered for block in listed(each.get("content"))]


def _pairs(messages):
    calls, called_at = [], 0
    for n, _, blocks in [*_turns(messages), (len(messages), "user", [])]:
        results = {at: block["tool_use_id"] for at, block in enumerate(blocks) if block["type"] == "tool_result"}
        for at, name in results.items():
            if name not in calls:
                yield Violation(
                    "A1",
                    f"messages.{n}.content.{at}: unexpected `tool_use_id` found in `tool_result` blocks: {name}. "
                    "Each `tool_result` block must have a corresponding `tool_use` block in the previous message.",
                )
        if missing := [name for name in calls if name not in results.values()]:
            yield Violation("A1", _unanswered(called_at, missing))
        if late := [name for place, (at, name) in enumerate(results.items()) if at != place]:
            yield Violation("A2", _unanswered(called_at, late))
        if len(set(results.values())) < len(results):
            yield Violation("A1", f"messages.{n}: each tool_use must have a single result.")
        calls, called_at = [block["id"] for block in blocks if block["type"] == "tool_use"], n


def _unanswered(n, names):
    return (
        f"messages.{n}: `tool_use` ids were found without `tool_result` blocks immediately after: {', '.join(names)}. "
        "Each `tool_use` block must have a corresponding `tool_result` block in the next message."
    )


def _references(prompt):
    declared = {tool.get("name") for tool in prompt.tools}
    for block in prompt.history:
        inner = listed(block.value.get("content")) if block.kind == "tool_result" else [block.value.get("tool") or {}]
        for each in inner:
            name = each.get("tool_name") or each.get("name")
            if each.get("type") == "tool_reference" and name not in declared:
                yield Violation("A8", f"Tool reference '{name}' not found in available tools")


def _empty_content(prompt):
    for n, message in enumerate(prompt.messages):
        may_be_empty = message["role"] == "system" or (message["role"] == "assistant" and n + 1 == len(prompt.messages))
        if not message.get("content") and not may_be_empty:
            yield Violation(
                "A4",
                f"messages.{n}: all messages must have non-empty content except for the optional final assistant "
                "message",
            )
    for block in prompt.blocks:
        value = block.value
        if block.kind == "text" and (not value["text"] or value["text"].isspace()):
            must = "contain non-whitespace text" if value["text"] else "be non-empty"
            yield Violation("A4", f"{block.where.partition('.')[0]}: text content blocks must {must}")
        if block.kind != "tool_result":
            continue
        if value.get("is_error") and not value.get("content"):
            yield Violation("A4", f"{block.where}.tool_result: content cannot be empty if `is_error` is true")
        if any(each.get("text") == "" for each in listed(value.get("content"))):
            yield Violation("A4", "messages: text content blocks must be non-empty")


def _system_messages(messages):
    """One without content only carries settings, and may stand anywhere."""
    turns = [turn for turn in _turns(messages) if turn[2]]
    for at, (n, role, _) in enumerate(turns):
        if role != "system":
            continue
        if at == 0 or turns[at - 1][1] != "user":
            yield Violation("A6", f"messages.{n}: role 'system' must follow a 'user' message")
        if at + 1 < len(turns) and turns[at + 1][1] != "assistant":
            yield Violation("A6", f"messages.{n}: role 'system' must precede an 'assistant' message or end the array")


def _turn_begins_with_thinking(prompt):
    replies = prompt.replies_in_turn()
    if prompt.thinking_is_manual and replies and not set(kinds(replies[0])[:1]) & set(THINKING):
        yield Violation("A11", "The turn does not begin with thinking, so thinking is silently off.", refused=False)


def _thinking_is_kept(prompt):
    keeps_all = prompt.model.family == "kimi" and (prompt.body.get("thinking") or {}).get("keep") == "all"
    for n, role, blocks in _turns(prompt.messages):
        has = {block["type"] for block in blocks}
        if role != "assistant" or "thinking" in has or not ("tool_use" in has or keeps_all):
            continue
        if prompt.model.family == "deepseek":
            yield Violation("D2", "The `content[].thinking` in the thinking mode must be passed back to the API.")
        else:
            yield Violation("K2", kimi_lacks_reasoning(n))


def kimi_lacks_reasoning(n):
    return f"thinking is enabled but reasoning_content is missing in assistant tool call message at index {n}"
