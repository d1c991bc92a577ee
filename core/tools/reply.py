"""Who calls a tool, and what the tool answers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ToolReply:
    text: str
    is_error: bool = False
    ran: str = ""  # the shell command that produced the text, if any


@dataclass(frozen=True)
class Caller:
    session: str
    workspace: str
    sandbox: tuple[str, ...] = ()  # the host's argv prefix, put before the shell's own argv
    approved: str | None = None  # the command that the host's permission check saw; no other may run
    host_tools: frozenset[str] = frozenset()  # names that a custom tool may not take
    shell: bool = True  # False: no command may run
