"""The shape of what dopt knows about one host. Each host's folder fills it with data, in its `profile.py`."""

from dataclasses import dataclass, field
from enum import StrEnum

# How DeepSeek Harness and OpenCode both wrap a file that was read.
TAGGED_READ_HEAD = r"<path>.*</path>\n<type>\w+</type>\n<(?:content|entries)>\n"
TAGGED_READ_TAIL = r"(?:\n\n\(.*\))?\n</(?:content|entries)>"


class Kind(StrEnum):
    """What a tool is for."""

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
class OldAdapter:
    """How to tell, by its `start` event, an adapter of dopt 0.1 that must not be given savings."""

    host: str
    can: dict[str, bool]


@dataclass(frozen=True)
class Profile:
    """Patterns are strings, so that only those of the running host are ever compiled."""

    name: str = ""  # the one name that dopt prints and stores
    title: str = ""  # as its makers write it
    aliases: tuple[str, ...] = ()  # other spellings that are accepted as input

    tools: dict[Kind, str] = field(default_factory=dict)  # names in lower case, separated by spaces
    core_tools: str = ""  # likewise: those that its agent needs, which are never hidden as unused
    # Its own tools that are big and rarely called, with about the characters of each one's definition.
    rare_tools: dict[str, int] = field(default_factory=dict)
    script_tools: tuple[str, ...] = ()  # their argument is JavaScript that calls the other tools
    input_tools: tuple[str, ...] = ()  # they type into a running command, and start none
    heads: tuple[str, ...] = ()  # what the host puts before a tool's output
    tails: tuple[str, ...] = ()  # and after it; the group `code` of either is the exit code
    failures: tuple[str, ...] = ()  # text in a head or tail that means failure with no exit code
    running: tuple[str, ...] = ()  # says that a command or subagent has not ended; its one group is the id, if given
    handles: tuple[str, ...] = ()  # how to get more: a subagent's id, or the file that has the whole output
    command_outputs: tuple[str, ...] = ()  # text that tells a background command's output from a subagent's report
    users_words: tuple[str, ...] = ()  # comes before what the user typed, anywhere in a result
    trims_output: bool = False  # it drops the blank lines at the start of a command's output
    envelope_tools: tuple[str, ...] = ()  # their output may be escaped in a line of JSON
    sent_bytes: int | None = None  # if dopt sees a result before the host cuts it: how much the host would send

    cannot: tuple[str, ...] = ()  # the abilities that its adapter lacks, so that a replay of its logs lacks them too
    shell_has_credentials: bool = False  # its own shell gets the user's other credentials, such as GH_TOKEN
    key_prefix: str = ""  # its API keys are in variables such as PREFIX_API_KEY, which dopt's shell never gets
    private_prefix: str = ""  # variables named PREFIX_… count as credentials, whatever their name ends in
    least_version: str = ""  # the oldest release that dopt works with
    old_adapter: OldAdapter | None = None
    ephemeral_flag: str = ""  # on its command line, it means that no session is kept
    # The arguments that resume the session `{}`, by an argument that the run had; "" is for any other run.
    resume_args: dict[str, str] = field(default_factory=dict)
    why_no_install: str = ""  # for a host that has a launcher and no installer
