"""Prints the bridge's events and replies as TypeScript types, so that the adapters are checked against the engine."""

import dataclasses
import json
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from pydantic import BaseModel

from dopt.core.engine.events import EVENTS, Item
from dopt.core.engine.replies import ItemEdit, Reply, ToolList

PLAIN = {str: "string", int: "number", float: "number", bool: "boolean", NoneType: "null"}
HELPERS = """
export type Event = { [K in keyof Events]: { event: K } & Events[K] }[keyof Events]
export type Send<R> = <K extends keyof Events>(event: K, session?: string, fields?: Omit<Events[K], 'session'>) => R
"""


def typescript(kind: Any) -> str:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal:
        return " | ".join(map(json.dumps, arguments))
    if origin in (Union, UnionType):
        return " | ".join(map(typescript, arguments))
    if origin is list:
        return f"Array<{typescript(arguments[0])}>"
    if origin is dict:
        return f"Record<string, {typescript(arguments[1])}>"
    if is_typeddict(kind):
        return shape(kind, {name: name in kind.__required_keys__ for name in kind.__annotations__})
    if dataclasses.is_dataclass(kind):
        return shape(kind, {field.name: False for field in dataclasses.fields(kind)})
    if origin is None and isinstance(kind, type) and issubclass(kind, BaseModel):
        return shape(kind, {name: field.is_required() for name, field in kind.model_fields.items()})
    return PLAIN.get(kind, "any")


def shape(kind: Any, is_required: dict[str, bool]) -> str:
    hints = get_type_hints(kind)
    fields = [f"{name}{'' if required else '?'}: {typescript(hints[name])}" for name, required in is_required.items()]
    return f"{{ {'; '.join(fields)} }}"


print("export interface Events {")
for name, event in EVENTS.items():
    print(f"  {name}: {typescript(event)}")
print("}")
for part in (Item, ItemEdit, ToolList):
    print(f"export type {part.__name__} = {typescript(part)}")
print(f"export type Reply = {typescript(Reply)}{HELPERS}")
