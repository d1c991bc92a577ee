"""Our tools and their replies in MCP's shapes, as plain data."""

from typing import Any

from dopt.core.engine.replies import Reply
from dopt.core.protocol.own_tools import OWN_TOOLS, Effect, ToolDefinition

_HINTS: dict[Effect, dict[str, bool]] = {
    "reads": {"readOnlyHint": True, "openWorldHint": False},
    "records": {"readOnlyHint": False, "destructiveHint": False, "openWorldHint": False},
    "runs": {"readOnlyHint": False, "destructiveHint": True, "idempotentHint": False, "openWorldHint": True},
}


def listed(tool: ToolDefinition) -> dict[str, Any]:
    """A tool that is not in our table is a custom one. That runs a command, which a client should ask about."""
    own = OWN_TOOLS.get(tool["name"])
    return {
        "name": tool["name"],
        "description": tool["description"],
        "inputSchema": tool["input_schema"],
        "annotations": _HINTS[own.effect if own else "runs"],
    }


def call_result(reply: Reply) -> dict[str, Any]:
    text = reply["text"].encode(errors="replace").decode()  # half of a surrogate pair would break the transport
    return {"content": [{"type": "text", "text": text}], "isError": reply["is_error"]}
