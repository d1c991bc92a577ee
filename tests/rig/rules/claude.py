"""Anthropic's rules that hold in any wire format, since a gateway only translates."""

import re
from itertools import pairwise

import orjson

from tests.rig.prompt import THINKING
from tests.rig.rules.violation import Violation

INVALID = "Invalid `signature` in `thinking` block"
BOUND = (
    f"{INVALID}. The block is bound to a different conversation. Remove the block, or set "
    '`thinking.block_binding.prefix_mismatch_behavior` to "drop_block".'
)


def check(prompt, signatures):
    yield from _whole_characters(prompt)
    yield from _unique_ids(prompt)
    yield from _no_prefill(prompt)
    yield from _cache_marks(prompt)
    yield from _schemas(prompt.tools)
    yield from _thinking(prompt, signatures)


def _whole_characters(prompt):
    """Half of a surrogate pair is what JavaScript leaves when it cuts a string inside an emoji."""
    try:
        orjson.dumps(prompt.body)
    except TypeError as error:
        if "surrogates" in str(error):
            yield Violation("A13", "The request body is not valid JSON: no low surrogate in string")


def _unique_ids(prompt):
    seen = set()
    for block in prompt.history:
        if block.kind == "tool_use":
            if block.value["id"] in seen:
                yield Violation("A3", f"{block.where}: `tool_use` ids must be unique")
            seen.add(block.value["id"])


def _no_prefill(prompt):
    if prompt.model.version >= (4, 6) and prompt.messages and prompt.messages[-1].get("role") == "assistant":
        yield Violation(
            "A5",
            "This model does not support assistant message prefill. The conversation must end with a user message.",
        )


def _cache_marks(prompt):
    marks = [(block.where, mark) for block in prompt.blocks for mark in block.marks]
    if automatic := prompt.body.get("cache_control"):
        marks.append(("body", automatic))
    if len(marks) > 4:
        yield Violation("A7", f"A maximum of 4 blocks with cache_control may be provided. Found {len(marks)}.")
    for (_, earlier), (where, later) in pairwise(marks):
        if later.get("ttl") == "1h" and earlier.get("ttl") != "1h":
            yield Violation(
                "A7",
                f"{where}.cache_control.ttl: a ttl='1h' cache_control block must not come after a ttl='5m' "
                "cache_control block. Note that blocks are processed in the following order: `tools`, `system`, "
                "`messages`.",
            )
    for block in prompt.blocks:
        if block.marks and block.kind in THINKING and prompt.api == "messages":
            yield Violation("A7", f"{block.where}.{block.kind}.cache_control: Extra inputs are not permitted")
        if block.marks and block.kind == "text" and not block.value["text"]:
            yield Violation("A7", f"{block.where}.text: cache_control cannot be set for empty text blocks")
    for tool in prompt.tools:
        if tool.get("defer_loading") and tool.get("cache_control"):
            yield Violation("A7", f"Tool '{tool['name']}' cannot have both defer_loading=true and cache_control set.")


def _schemas(tools):
    pattern = "^[a-zA-Z0-9_.-]{1,64}$"
    for n, tool in enumerate(tools):
        schema = tool.get("input_schema") or tool.get("function", tool).get("parameters") or {}
        where = f"tools.{n}.custom.input_schema"
        if not all(re.fullmatch(pattern, key) for key in schema.get("properties", {})):
            yield Violation("A12", f"{where}.properties: Property keys should match pattern '{pattern}'")
        if schema.keys() & {"oneOf", "allOf", "anyOf"}:
            yield Violation("A12", f"{where}: input_schema does not support oneOf, allOf, or anyOf at the top level")


def _thinking(prompt, signatures):
    for where in signatures.forged + signatures.reworded:
        yield Violation("A9", f"{where}: {INVALID}")
    if not prompt.model.binds_thinking:
        return
    binding = (prompt.body.get("thinking") or {}).get("block_binding") or {}
    refused = binding.get("prefix_mismatch_behavior") != "drop_block"
    for where in signatures.after_an_edit[:1]:
        yield Violation("A9", f"{where}: {BOUND}", refused)
    for where in signatures.after_a_gap[:1]:
        yield Violation("A10", f"{where}: {BOUND}", refused)
