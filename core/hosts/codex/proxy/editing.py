"""Applies the engine's edits to one of Codex's requests. No I/O."""

from collections.abc import Callable, Collection, Iterable, Mapping

import orjson

from dopt.core.engine.replies import Injection, ItemEdit, ToolList
from dopt.core.hosts.codex.proxy.request import CodexRequest, Json, from_model
from dopt.core.protocol.own_tools import ToolDefinition

SERVER = "dopt"  # our name among Codex's MCP servers
NAMESPACE = f"mcp__{SERVER}"
_ROLES = {"protocol": "developer", "notes": "user", "instructions": "developer"}


def edited(
    request: CodexRequest, edits: Mapping[int, ItemEdit], tool_list: ToolList, marks: Collection[int] = ()
) -> bytes:
    """With nothing to change, the very bytes that came. `marks`: the positions of the items that get a cache mark."""
    offered, hidden = {tool["name"] for tool in tool_list.get("own", ())}, set(tool_list.get("hide", ()))

    def stays(namespace: str, name: str) -> bool:
        own = _own_name(namespace, name)
        return name not in hidden if own is None else own in offered or "own" not in tool_list

    items = [
        kept for item in _items(request, edits, marks) if (kept := _listing(item, stays) if "tools" in item else item)
    ]
    body = request.body | {"input": items}
    if request.catalogue_at is None and request.tools:
        missing = _undeclared(tool_list.get("own", ()), request.tools)
        body["tools"] = _filtered(request.tools, stays) + ([_namespace(missing)] if missing else [])
    return request.raw if body == request.body else request.encode(body)


def _items(request: CodexRequest, edits: Mapping[int, ItemEdit], marks: Collection[int]) -> list[Json]:
    items: list[Json] = []
    lost_reasoning = False
    for at, item in enumerate(request.items):
        edit = edits.get(at, {})
        if item.get("type") == "reasoning":
            lost_reasoning = edit.get("drop", False)
        elif lost_reasoning and from_model(item):  # the API refuses an item whose id names reasoning that is not there
            item = {name: value for name, value in item.items() if name != "id"}
        if not edit.get("drop"):
            items.append(_changed(item, edit) if edit else item)
        items += [_injected(injection, request) for injection in edit.get("append", ())]
        if at in marks:
            _mark_the_end(items)
    return items


def _mark_the_end(items: list[Json]) -> None:
    """Only a block of input can hold a mark, so it goes on the last one."""
    for at, item in reversed(list(enumerate(items))):
        field = "output" if "output" in item else "content"
        if isinstance(blocks := item.get(field), list) and blocks and not from_model(item):
            items[at] = item | {field: [*blocks[:-1], blocks[-1] | {"prompt_cache_breakpoint": {"mode": "explicit"}}]}
            return


def _changed(item: Json, edit: ItemEdit) -> Json:
    if "text" in edit:
        is_plain = isinstance(item["output"], str)
        return item | {"output": edit["text"] if is_plain else [{"type": "input_text", "text": edit["text"]}]}
    if "arguments" in edit and "input" in item:
        return item | {"input": edit["arguments"]["input"]}
    return item | {"arguments": orjson.dumps(edit["arguments"]).decode()} if "arguments" in edit else item


def _injected(injection: Injection, request: CodexRequest) -> Json:
    if injection["kind"] == "tools":  # the item with which Codex itself adds tools in the middle of a history
        tools = _undeclared(injection["tools"], request.tools)
        return {"type": "additional_tools", "role": "developer", "tools": [_namespace(tools)]}
    content = [{"type": "input_text", "text": injection["text"]}]
    return {"type": "message", "role": _ROLES[injection["kind"]], "content": content}


def _undeclared(wanted: Iterable[ToolDefinition], declared: Iterable[Json]) -> list[ToolDefinition]:
    """Codex defers MCP tools, so that a model would have to search for ours before it could call them."""
    known = {
        _own_name(tool["name"] if "tools" in tool else "", member.get("name", ""))
        for tool in declared
        for member in tool.get("tools", (tool,))
    }
    return [tool for tool in wanted if tool["name"] not in known]


def _listing(item: Json, stays: Callable[[str, str], bool]) -> Json | None:
    if item.get("type") != "additional_tools" or not item["tools"]:
        return item
    tools = _filtered(item["tools"], stays)
    return item | {"tools": tools} if tools else None


def _filtered(tools: list[Json], stays: Callable[[str, str], bool], namespace: str = "") -> list[Json]:
    kept = []
    for tool in tools:
        if tool.get("type") != "namespace":
            kept += [tool] if stays(namespace, tool.get("name", "")) else []
        elif members := _filtered(tool["tools"], stays, tool["name"]):
            kept.append(tool | {"tools": members})
    return kept


def _own_name(namespace: str, name: str) -> str | None:
    """A provider without namespaces gets flat names."""
    if namespace.removesuffix("__") == NAMESPACE:
        return name
    return name.removeprefix(f"{NAMESPACE}__") if name.startswith(f"{NAMESPACE}__") else None


def _namespace(tools: Iterable[ToolDefinition]) -> Json:
    members = [
        {
            "type": "function",
            "name": tool["name"],
            "description": tool["description"],
            "strict": False,
            "parameters": tool["input_schema"],
        }
        for tool in tools
    ]
    return {"type": "namespace", "name": NAMESPACE, "description": "dopt's tools.", "tools": members}
