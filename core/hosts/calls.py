"""What a tool call was for, in the same terms on every host."""

import re
import shlex
from dataclasses import dataclass
from typing import Any

from dopt.core.hosts.commands import examine
from dopt.core.hosts.known import host_named
from dopt.core.hosts.profile import Kind
from dopt.core.hosts.scripts import Script, patched_paths

__all__ = ["Call", "Kind", "describe", "own_tool"]

SUMMARY_CHARS = 120

_OWN = re.compile(r"(?:(?:.*[_.:/-])?dopt[_.:/-]{1,2})?(recover|shell_run|shell_reset|claim|custom_tool|analyst_brief)")
_OWN_KINDS = {"recover": Kind.RECOVER, "shell_run": Kind.SHELL}
_COMMAND_KEYS = ("command", "cmd", "script", "commandLine", "CommandLine")
_PATH_KEYS = ("file_path", "filePath", "path", "notebook_path", "target_file", "absolute_path", "filename", "file")
_SOURCE_KEYS = ("input", "code", "patch", "patchText", "diff")
_SUBJECT_KEYS = ("pattern", "query", "url", "description", "skill", "question", "subject", "name", "action", "id")
_EDITOR_COMMANDS = {"view": Kind.READ, "create": Kind.WRITE, "str_replace": Kind.EDIT, "insert": Kind.EDIT}
_RECOVER_COMMAND = re.compile(r"\s*dopt recover\b")
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+")
_READING_WORD = re.compile("read|view|cat|files?|contents?|source|diff|grep|search|fetch|docs|symbols?")
_READING_KINDS = (Kind.READ, Kind.SEARCH, Kind.AGENT, Kind.INSTRUCTION, Kind.RECOVER, Kind.EDIT, Kind.WRITE)
_INSTRUCTION_FILE = re.compile(r"(?:\A|[/\\])(?:SKILL|AGENTS|CLAUDE|GEMINI)(?:\.local|\.override)?\.md\Z")


@dataclass(frozen=True)
class Call:
    tool: str
    kind: Kind
    command: str = ""  # shell text, also from inside a code-mode script
    paths: tuple[str, ...] = ()  # files that it reads or writes, where known
    reading: bool = False  # the agent asked to read this text, so it stays exact
    summary: str = ""
    answer: bool = False  # a listing, a record or a page: less exact than a read, but no line of it is routine

    @property
    def reads_instructions(self) -> bool:
        """Some hosts load a skill or an instruction file with an ordinary read."""
        return self.kind in (Kind.READ, Kind.SHELL) and self.reading and any(map(_INSTRUCTION_FILE.search, self.paths))


def own_tool(tool: str) -> str | None:
    """The bare name of one of our tools, whatever prefix the host gave it."""
    found = _OWN.fullmatch(tool[-200:])
    return found[1] if found else None


def describe(host: str, tool: str, arguments: Any) -> Call:
    fields = arguments if isinstance(arguments, dict) else {"input": arguments}
    if tool in host_named(host).profile.script_tools:
        return _script_call(host, tool, _first(fields, _SOURCE_KEYS))
    kind = _kind(host, tool)
    command = _command(fields)
    path = _first(fields, _PATH_KEYS)
    if path and command in _EDITOR_COMMANDS:
        kind = _EDITOR_COMMANDS[command]
    elif kind is Kind.OTHER and command and not own_tool(tool):
        kind = Kind.SHELL
    if kind is Kind.SHELL:
        return _shell_call(tool, command or _first(fields, ("input", "chars")))
    paths = (path,) if path else patched_paths(_first(fields, _SOURCE_KEYS)) if kind is Kind.EDIT else ()
    words = {word.lower() for word in _NAME_WORD.findall(tool.rpartition("__")[2])}
    is_log = bool(words & {"log", "logs", "console"}) or own_tool(tool) == "custom_tool"
    reads = bool(path) or any(map(_READING_WORD.fullmatch, words))
    reading = kind in _READING_KINDS or (kind is Kind.OTHER and reads and not is_log)
    subject = "" if kind in (Kind.READ, Kind.WRITE, Kind.EDIT) else _first(fields, _SUBJECT_KEYS)
    summary = " in ".join(filter(None, (subject, ", ".join(paths))))
    paths = () if kind in (Kind.SEARCH, Kind.LIST) else paths
    return Call(tool, kind, "", paths, reading, _one_line(summary), answer=not is_log)


def _kind(host: str, tool: str) -> Kind:
    if own := own_tool(tool):
        return _OWN_KINDS.get(own, Kind.OTHER)
    kinds = host_named(host).kinds
    if kind := kinds.get(tool.lower()):
        return kind
    # Another server's `task` or `list` may be anything, but its `read_file` reads a file.
    bare = tool.rpartition("__")[2].rpartition(".")[2].lower()
    return kinds.get(bare, Kind.OTHER) if "_" in bare else Kind.OTHER


def _shell_call(tool: str, command: str) -> Call:
    if "*** Begin Patch" in command and command.lstrip().startswith("apply_patch"):
        paths = patched_paths(command)
        return Call(tool, Kind.EDIT, command, paths, True, _one_line(", ".join(paths)))
    shown = examine(command)
    kind = Kind.RECOVER if _RECOVER_COMMAND.match(command) else Kind.SHELL
    reading = shown.reading or kind is Kind.RECOVER
    return Call(tool, kind, command, shown.paths, reading, _one_line(command), answer=bool(command) and not shown.log)


def _script_call(host: str, tool: str, source: str) -> Call:
    script = Script(source)
    kinds = {_kind(host, name) for name in script.tools}
    commands = script.commands
    if sum(_kind(host, name) is Kind.SHELL and name != "write_stdin" for name in script.tools) > len(commands):
        commands = [*commands, *(text for text in script.strings if " " in text and "*** Begin Patch" not in text)]
    command = "\n".join(commands)
    shown = [examine(each) for each in commands]
    patched = patched_paths("\n".join(script.strings)) if Kind.EDIT in kinds else ()
    paths = tuple(dict.fromkeys((*patched, *(path for each in shown for path in each.paths))))
    # The kind that asks for most care wins: one result holds the output of all the calls.
    order = (Kind.INSTRUCTION, Kind.EDIT, Kind.WRITE, Kind.SHELL, Kind.READ, Kind.SEARCH, Kind.AGENT, Kind.OTHER)
    kind = next((kind for kind in (*order, *Kind) if kind in kinds), Kind.OTHER)
    reading = any(each.reading for each in shown) or any(
        describe(host, name, {}).reading for name in set(script.tools) - {tool} if _kind(host, name) is not Kind.EDIT
    )
    summary = ", ".join(patched) or command or ", ".join(dict.fromkeys(script.tools)) or source
    if Kind.RECOVER in kinds and kind is not Kind.EDIT:
        kind = Kind.RECOVER
    is_log = any(each.log for each in shown) or (Kind.SHELL in kinds and not commands)
    return Call(tool, kind, command, paths, reading or kinds == {Kind.EDIT}, _one_line(summary), answer=not is_log)


def _first(fields: dict[str, Any], keys: tuple[str, ...]) -> str:
    return next((value for key in keys if isinstance(value := fields.get(key), str) and value), "")


def _command(fields: dict[str, Any]) -> str:
    argv = fields.get("command")
    return (
        shlex.join(word for word in argv if isinstance(word, str))
        if isinstance(argv, list)
        else _first(fields, _COMMAND_KEYS)
    )


def _one_line(text: str) -> str:
    line = " ".join(text[: 4 * SUMMARY_CHARS].split())
    return line if len(line) <= SUMMARY_CHARS else line[: SUMMARY_CHARS - 1] + "…"
