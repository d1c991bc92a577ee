"""Our tools and their replies in MCP's shapes, as plain data."""

from typing import Any

Json = dict[str, Any]
_READS = {"readOnlyHint": True, "openWorldHint": False}
_KEEPS = {"readOnlyHint": False, "destructiveHint": False, "openWorldHint": False}
_RUNS = {"readOnlyHint": False, "destructiveHint": True, "idempotentHint": False, "openWorldHint": True}
_HINTS = {"recover": _READS, "analyst_brief": _READS, "claim": _KEEPS, "shell_reset": _KEEPS}


def listed(tool: Json) -> Json:
    """Whatever is not known to be harmless may run a command, which a client should ask about."""
    described = {"name": tool["name"], "description": tool["description"], "inputSchema": tool["input_schema"]}
    return described | {"annotations": _HINTS.get(tool["name"], _RUNS)}


def call_result(reply: Json) -> Json:
    text = reply["text"].encode(errors="replace").decode()  # half of a surrogate pair would break the transport
    return {"content": [{"type": "text", "text": text}], "isError": reply["is_error"]}
