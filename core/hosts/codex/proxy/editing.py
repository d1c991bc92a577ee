"""Applies a session's edits to a request. No I/O.

An edit belongs to one item of the input, by its key: `set` replaces fields, `drop` leaves the item out, `anonymous`
leaves out its id, and `after` holds items to follow it. The edit under THREAD says which tools are offered and hidden.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping

from dopt.core.hosts.codex.proxy.request import Json, Request

THREAD = "thread"
SERVER = "dopt"  # our name among Codex's MCP servers
NAMESPACE = f"mcp__{SERVER}"
Edits = Mapping[str, Json]


def edited(request: Request, edits: Edits) -> bytes:
    """With nothing to change, the very bytes that came."""
    thread = edits.get(THREAD, {})
    offered, hidden = {tool["name"] for tool in thread.get("tools", ())}, set(thread.get("hide", ()))

    def stays(namespace: str, name: str) -> bool:
        ours = _own_name(namespace, name)
        return name not in hidden if ours is None else ours in offered or not thread.get("serves")

    items: list[Json] = []
    for key, item in zip(request.keys, request.items, strict=True):
        edit = edits.get(key)
        items += _changed(item, edit) if edit else (item,)
    items = [kept for item in items if (kept := _listing(item, stays) if "tools" in item else item)]
    body = request.body | {"input": items}
    if request.catalogue_at is None and request.tools:
        missing = undeclared(thread.get("tools", ()), request.tools)
        body["tools"] = _filtered(request.tools, stays) + ([_namespace(missing)] if missing else [])
    return request.raw if body == request.body else request.encode(body)


def note(role: str, text: str) -> Json:
    return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}


def declaration(tools: list[Json]) -> Json:
    """The item with which Codex itself adds tools in the middle of a history."""
    return {"type": "additional_tools", "role": "developer", "tools": [_namespace(tools)]}


def undeclared(wanted: Iterable[Json], declared: Iterable[Json]) -> list[Json]:
    """Codex defers MCP tools, so that a model would have to search for ours before it could call them."""
    known = {
        _own_name(tool["name"] if "tools" in tool else "", member.get("name", ""))
        for tool in declared
        for member in tool.get("tools", (tool,))
    }
    return [tool for tool in wanted if tool["name"] not in known]


def _changed(item: Json, edit: Json) -> Iterator[Json]:
    if not edit.get("drop"):
        item = item | edit.get("set", {})
        if edit.get("anonymous"):
            item.pop("id", None)
        yield item
    yield from edit.get("after", ())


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


def _namespace(tools: Iterable[Json]) -> Json:
    members = [
        {"type": "function", "name": tool["name"], "description": tool["description"], "strict": False}
        | {"parameters": tool["input_schema"]}
        for tool in tools
    ]
    return {"type": "namespace", "name": NAMESPACE, "description": "dopt's tools.", "tools": members}
