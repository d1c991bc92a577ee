"""The five tools as the model is told of them. Every character here is paid for on every step."""

import sys
from typing import Any

from dopt.core.config import Config

NAMES = ("shell_run", "shell_reset", "claim", "custom_tool", "analyst_brief")
CHANNELS = ("observed", "derived", "assumed", "guessed")

_TEXT, _FLAG, _NUMBER, _OBJECT = ({"type": kind} for kind in ("string", "boolean", "number", "object"))


def shell_name(config: Config) -> str | None:
    if config.shell == "auto":
        return "pwsh" if sys.platform == "win32" else "bash"
    return None if config.shell == "off" else config.shell


def definitions(shell: str | None) -> list[dict[str, Any]]:
    """`shell` None: no shell is allowed, so the tools that need one are left out."""
    claim = _tool(
        "claim",
        "Ledger of what an answer rests on. add{text,channel}: a load_bearing claim needs evidence (quote tool output "
        "exactly) or a check that would test it. settle{id,holds,result}. audit lists what is unproven.",
        ["action"],
        action=_one_of("add", "settle", "audit"),
        text=_TEXT,
        channel=_one_of(*CHANNELS),
        load_bearing=_FLAG,
        evidence=_TEXT,
        check=_TEXT,
        id=_TEXT,
        holds=_FLAG,
        result=_TEXT,
    )
    brief = _tool(
        "analyst_brief",
        "Write a read-only brief to give a subagent; starts nothing. Ask a question, give no hypothesis. "
        "With its report and stop_reason, frames that as testimony.",
        ["question"],
        **dict.fromkeys(["question", "context", "workspace", "report", "stop_reason"], _TEXT),
    )
    if shell is None:
        return [claim, brief]
    run = _tool(
        "shell_run",
        f"Run in a persistent {'PowerShell' if shell == 'pwsh' else shell}: directory, variables, functions and jobs "
        "last between calls. No stdin.",
        ["command"],
        command=_TEXT,
        timeout_s=_NUMBER,
    )
    custom = _tool(
        "custom_tool",
        "Reusable shell commands. save{name,description,parameters,command}: parameters is a JSON schema; each "
        "{{param}} in command becomes a quoted literal. run{name,arguments}. show/remove{name}.",
        ["action"],
        action=_one_of("save", "list", "show", "remove", "run"),
        name=_TEXT,
        description=_TEXT,
        parameters=_OBJECT,
        command=_TEXT,
        arguments=_OBJECT,
        timeout_s=_NUMBER,
    )
    return [run, _tool("shell_reset", "Restart that shell, ending its jobs.", []), claim, custom, brief]


def _one_of(*words: str) -> dict[str, Any]:
    return {"type": "string", "enum": list(words)}


def _tool(tool: str, purpose: str, required: list[str], /, **properties: dict[str, Any]) -> dict[str, Any]:
    schema = {"type": "object", "properties": {name: dict(kind) for name, kind in properties.items()}}
    return {"name": tool, "description": purpose, "input_schema": schema | ({"required": required} if required else {})}
