"""The shape of what we know about one host. Each host's module fills it with data."""

from dataclasses import dataclass, field
from enum import StrEnum


class Kind(StrEnum):
    READ = "read"
    SEARCH = "search"
    LIST = "list"
    SHELL = "shell"
    WRITE = "write"
    EDIT = "edit"
    AGENT = "agent"  # a subagent's report
    INSTRUCTION = "instruction"  # never shortened or aged
    TODO = "todo"
    RECOVER = "recover"
    OTHER = "other"


@dataclass(frozen=True)
class Profile:
    """Patterns are strings, so that only those of the running host are ever compiled."""

    tools: dict[Kind, str] = field(default_factory=dict)  # names in lower case, apart by spaces
    script_tools: tuple[str, ...] = ()  # their argument is JavaScript that calls the other tools
    heads: tuple[str, ...] = ()  # what the host puts before the output
    tails: tuple[str, ...] = ()  # and after it; group `code` of either is the exit code
    failures: tuple[str, ...] = ()  # text in a head or tail that means failure with no exit code
    envelope_tools: tuple[str, ...] = ()  # their output may be escaped in a line of JSON
    sent_bytes: int | None = None  # where we see a result before the host cuts it: how much it would send
