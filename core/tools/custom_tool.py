"""The `custom_tool` tool: saves and describes tools, and turns a call of one into its command."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from dopt.core.base.errors import DoptError
from dopt.core.calls.patterns import patterns_of
from dopt.core.protocol.own_tools import own_tool
from dopt.core.tools.arguments import CustomNamed, CustomSave, as_object, parse
from dopt.core.tools.custom import CustomTool, CustomTools, tool_from
from dopt.core.tools.schemas import check_schema, check_values, checked_values, defaults
from dopt.core.tools.shell.session import check_command
from dopt.core.tools.templates.template import CommandTemplate

_ALWAYS_RESERVED = re.compile(r"mcp__|web_?(?:fetch|search)$")


def manage(tools: CustomTools, action: str, arguments: Any, shell: str, host_tools: Collection[str]) -> str:
    """Every action but `run`."""
    if action == "save":
        return _save(tools, parse(CustomSave, arguments), shell, host_tools)
    if action == "list":
        lines = [f"{tool.signature}: {' '.join(tool.description.split())[:200]}" for tool in tools.all()]
        return "\n".join(lines + [f"Not loaded: {problem}" for problem in tools.problems()]) or "None is saved."
    name = parse(CustomNamed, arguments).name
    if action == "show":
        return tools.get(name).page
    tools.remove(name)
    return f"Removed {name}."


def command_of(tool: CustomTool, arguments: Any, shell: str) -> str:
    """A file may have been edited since it was saved, so all is checked again."""
    if tool.shell not in (None, shell):
        raise DoptError(f"{tool.name} was written for {tool.shell}, and this shell is {shell}. Save it again.")
    command = _template(tool, shell).fill(checked_values(tool.parameters, as_object(arguments)))
    check_command(command)
    return command


def _save(tools: CustomTools, asked: CustomSave, shell: str, host_tools: Collection[str]) -> str:
    tool = tool_from(asked.name, vars(asked) | {"shell": shell})
    if _reserved(tool.name, host_tools):
        raise DoptError(f"{tool.name} is the name of one of the host's or dopt's own tools. Choose another.")
    check_command(tool.command)
    used, properties = _template(tool, shell).names, tool.parameters["properties"]
    if unused := [name for name in properties if name not in used]:
        raise DoptError(f"The command never uses the parameter {unused[0]}. Write {{{{{unused[0]}}}}} in it.")
    check_values({"properties": properties}, defaults(tool.parameters), "default")
    # Every parameter is used in the command, so one with no default is required.
    required = [name for name in properties if name not in defaults(tool.parameters)]
    verb = "Replaced" if tools.has(tool.name) else "Saved"
    tools.save(replace(tool, parameters=tool.parameters | {"required": required}))
    return f"{verb} {tool.signature}. Call it with custom_tool run{{name,arguments}}."


def _template(tool: CustomTool, shell: str) -> CommandTemplate:
    check_schema(tool.parameters)
    integers = [name for name, kind in tool.parameters["properties"].items() if kind.get("type") == "integer"]
    template = CommandTemplate(tool.command, shell, integers)
    if unknown := [name for name in template.names if name not in tool.parameters["properties"]]:
        raise DoptError(f"The command has {{{{{unknown[0]}}}}}, but parameters.properties does not declare it.")
    return template


def _reserved(name: str, host_tools: Collection[str]) -> bool:
    name = name.lower()
    if own_tool(name) or _ALWAYS_RESERVED.match(name) or name in {tool.lower() for tool in host_tools}:
        return True
    known = patterns_of("")  # custom tools are shared, so avoid every host's names
    return name in known.kinds
