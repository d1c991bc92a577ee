"""The one table of dopt's own tools. Every character of a definition is paid for on every step."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict

CHANNELS = ("observed", "derived", "assumed", "guessed")

# The most that a call can do: change nothing, change only dopt's own records or shell, or run a command.
Effect = Literal["reads", "records", "runs"]


class ToolDefinition(TypedDict):
    """A tool as the model is told of it."""

    name: str
    description: str
    input_schema: dict[str, Any]


@dataclass(frozen=True)
class OwnTool:
    name: str
    effect: Effect
    description: str  # `<shell>` stands for the shell's name
    parameters: dict[str, dict[str, Any]] = field(default_factory=dict)
    required: tuple[str, ...] = ()
    uses_shell: bool = False  # it does a job of the host's own shell, and is offered only where that is allowed

    def definition(self, shell: str | None = None) -> ToolDefinition:
        schema: dict[str, Any] = {
            "type": "object",
            "properties": {name: dict(kind) for name, kind in self.parameters.items()},
        }
        if self.required:
            schema["required"] = list(self.required)
        description = self.description.replace("<shell>", "PowerShell" if shell == "pwsh" else "bash")
        return {"name": self.name, "description": description, "input_schema": schema}


_TEXT, _FLAG, _NUMBER, _OBJECT = ({"type": kind} for kind in ("string", "boolean", "number", "object"))


def _one_of(*words: str) -> dict[str, Any]:
    return {"type": "string", "enum": list(words)}


# Offered at any tier, whenever a lossy mode is on.
RECOVER = OwnTool(
    "recover",
    "reads",
    "Get text that a [dopt: …] marker left out. pattern alone searches all earlier output.",
    {"id": _TEXT, "lines": _TEXT | {"description": "A-B"}, "pattern": _TEXT | {"description": "regex"}},
)

# Offered from tier 1.
TIER_TOOLS = (
    OwnTool(
        "shell_run",
        "runs",
        "Run in a persistent <shell>: directory, variables, functions and jobs last between calls. No stdin.",
        {"command": _TEXT, "timeout_s": _NUMBER},
        required=("command",),
        uses_shell=True,
    ),
    OwnTool("shell_reset", "records", "Restart that shell, ending its jobs.", uses_shell=True),
    OwnTool(
        "claim",
        "records",
        "Ledger of what an answer rests on. add{text,channel}: a load_bearing claim needs evidence (quote tool output "
        "exactly) or a check that would test it. settle{id,holds,result}. audit lists what is unproven.",
        {
            "action": _one_of("add", "settle", "audit"),
            "text": _TEXT,
            "channel": _one_of(*CHANNELS),
            "load_bearing": _FLAG,
            "evidence": _TEXT,
            "check": _TEXT,
            "id": _TEXT,
            "holds": _FLAG,
            "result": _TEXT,
        },
        required=("action",),
    ),
    OwnTool(
        "custom_tool",
        "runs",
        "Reusable shell commands. save{name,description,parameters,command}: parameters is a JSON schema; each "
        "{{param}} in command becomes a quoted literal. run{name,arguments}. show/remove{name}.",
        {
            "action": _one_of("save", "list", "show", "remove", "run"),
            "name": _TEXT,
            "description": _TEXT,
            "parameters": _OBJECT,
            "command": _TEXT,
            "arguments": _OBJECT,
            "timeout_s": _NUMBER,
        },
        required=("action",),
        uses_shell=True,
    ),
    OwnTool(
        "analyst_brief",
        "reads",
        "Write a read-only brief to give a subagent; starts nothing. Ask a question, give no hypothesis. "
        "With its report and stop_reason, frames that as testimony.",
        dict.fromkeys(["question", "context", "workspace", "report", "stop_reason"], _TEXT),
        required=("question",),
    ),
)

OWN_TOOLS = {tool.name: tool for tool in (RECOVER, *TIER_TOOLS)}

_WITH_ANY_PREFIX = re.compile(rf"(?:(?:.*[_.:/-])?dopt[_.:/-]{{1,2}})?({'|'.join(OWN_TOOLS)})")


def own_tool(tool: str) -> str | None:
    """The bare name of one of our tools, whatever prefix the host gave it. None for any other tool."""
    found = _WITH_ANY_PREFIX.fullmatch(tool[-200:])
    return found[1] if found else None


def is_extra(tool: str) -> bool:
    """Whether it is one of ours that stands in for none of the host's: without dopt, the call would not be made."""
    name = own_tool(tool)
    return name is not None and not OWN_TOOLS[name].uses_shell


def tier_definitions(shell: str | None) -> list[ToolDefinition]:
    """What tier 1 and up add. `shell` None: no shell is allowed, so the tools that need one are left out."""
    return [tool.definition(shell) for tool in TIER_TOOLS if shell or not tool.uses_shell]


def all_definitions(shell: str | None) -> list[ToolDefinition]:
    return [RECOVER.definition(), *tier_definitions(shell)]
