"""What a tool call was for, in the same terms on every host."""

import re
import shlex
from dataclasses import dataclass, field, replace
from typing import Any

from dopt.core.calls.commands import Shown, examine
from dopt.core.calls.file_ranges import ranges_printed
from dopt.core.calls.patterns import patterns_of
from dopt.core.calls.scripts import Script, patched_paths, patched_text
from dopt.core.hosts.profile import Kind
from dopt.core.protocol.own_tools import own_tool

SUMMARY_CHARS = 120

_OWN_KINDS = {"recover": Kind.RECOVER, "shell_run": Kind.SHELL}
_COMMAND_KEYS = ("command", "cmd", "script", "commandLine", "CommandLine")
_PATH_KEYS = ("file_path", "filePath", "path", "notebook_path", "target_file", "absolute_path", "filename", "file")
_SOURCE_KEYS = ("input", "code", "patch", "patchText", "diff")
_WRITTEN_KEYS = ("content", "file_text", "new_string", "newString", "new_str", "newText")
_START_KEYS = ("offset", "start_line", "startLine")
_SUBJECT_KEYS = ("pattern", "query", "url", "description", "skill", "question", "subject", "name", "action", "id")
_EDITOR_COMMANDS = {"view": Kind.READ, "create": Kind.WRITE, "str_replace": Kind.EDIT, "insert": Kind.EDIT}
_RECOVER_COMMAND = re.compile(r"\s*dopt recover\b")
_NUMBERS_LINES = re.compile(r"\b(?:nl|cat -n) ")
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+")
_READING_WORD = re.compile("read|view|cat|files?|contents?|source|diff|grep|search|fetch|docs|symbols?")
_READING_KINDS = (Kind.READ, Kind.SEARCH, Kind.AGENT, Kind.INSTRUCTION, Kind.RECOVER, Kind.EDIT, Kind.WRITE)
# One result holds the output of all the calls in a script, so the kind that asks for most care is the script's.
_MOST_CARE_FIRST = (
    *(Kind.INSTRUCTION, Kind.EDIT, Kind.WRITE, Kind.RECOVER, Kind.SHELL, Kind.READ),
    *(Kind.SEARCH, Kind.AGENT, Kind.LIST, Kind.OTHER, Kind.TODO),
)
_INSTRUCTING_NAME = re.compile(
    r"\b(?:instructions?|memory|memories|mem0|recall|rules|guidelines?|conventions|onboarding|skills?|prompts?"
    r"|plan|preferences|elicit\w*|feedback|(?:ask|prompt|request) (?:user|human|questions?|followup)"
    r"|user (?:input|answer))\b"
)


@dataclass(frozen=True)
class Call:
    tool: str
    kind: Kind
    command: str = ""  # shell text, also from inside a code-mode script
    paths: tuple[str, ...] = ()  # files that it reads or writes, where known
    reading: bool = False  # the agent asked to read this text, so it stays exact
    summary: str = ""
    answer: bool = False  # a listing, a record or a page: less exact than a read, but no line of it is routine
    receipt: bool = False  # it sends something to a service, which mostly echoes it
    filtered: bool = False  # the agent chose its lines, as with `| grep`
    searches: bool = False  # its text may hold search hits
    first_line: int | None = None  # in the file, of the one range that it reads, where known
    several_ranges: bool = False  # it may print several, so a line's number in its file is not one in the result
    written: str = field(default="", repr=False)  # the text that its arguments put into files


def describe(host: str, tool: str, arguments: Any) -> Call:
    fields = arguments if isinstance(arguments, dict) else {"input": arguments}
    if tool in patterns_of(host).profile.script_tools:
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
    source = _first(fields, _SOURCE_KEYS)
    paths = (path,) if path else patched_paths(source) if kind is Kind.EDIT else ()
    words = {word.lower() for word in _NAME_WORD.findall(tool.rpartition("__")[2])}
    is_log = bool(words & {"log", "logs", "console"}) or own_tool(tool) == "custom_tool"
    reads = bool(path) or any(map(_READING_WORD.fullmatch, words))
    reading = kind in _READING_KINDS or (kind is Kind.OTHER and reads and not is_log)
    return Call(
        tool,
        kind,
        paths=() if kind in (Kind.SEARCH, Kind.LIST) else paths,
        reading=reading,
        summary=_one_line(_summary(kind, fields, paths)),
        answer=not is_log,
        searches=kind is Kind.SEARCH,
        first_line=_first_line_asked(fields) if kind is Kind.READ else None,
        written=(_first(fields, _WRITTEN_KEYS) or patched_text(source)) if kind in (Kind.WRITE, Kind.EDIT) else "",
    )


def _first_line_asked(fields: dict[str, Any]) -> int | None:
    """The line at which a read starts. None if its arguments may pick lines in a way that is not known."""
    picking = {key: value for key, value in fields.items() if key not in (*_PATH_KEYS, "limit", "end_line", "endLine")}
    if not picking:
        return 1
    key, start = picking.popitem()
    return max(start, 1) if not picking and key in _START_KEYS and isinstance(start, int) and start >= 0 else None


def _summary(kind: Kind, fields: dict[str, Any], paths: tuple[str, ...]) -> str:
    if kind not in (Kind.READ, Kind.WRITE, Kind.EDIT):
        return " in ".join(filter(None, (_first(fields, _SUBJECT_KEYS), *paths)))
    start = next((value for key in _START_KEYS if isinstance(value := fields.get(key), int)), 0)
    summary = ", ".join(paths) + (f" from line {start}" if kind is Kind.READ and 1 < start < 10**9 else "")
    return summary if len(summary) <= SUMMARY_CHARS else "…" + summary[1 - SUMMARY_CHARS :]


def _kind(host: str, tool: str) -> Kind:
    if own := own_tool(tool):
        return _OWN_KINDS.get(own, Kind.OTHER)
    kinds = patterns_of(host).kinds
    if kind := kinds.get(tool.lower()):
        return kind
    # A server that hands out instructions, memories or the user's answers says so in its name or in the tool's.
    if _INSTRUCTING_NAME.search(" ".join(re.findall(r"[A-Z]?[a-z\d]+", tool)).lower()):
        return Kind.INSTRUCTION
    # Another server's `task` or `list` may be anything, but its `read_file` reads a file.
    bare = tool.rpartition("__")[2].rpartition(".")[2].lower()
    return kinds.get(bare, Kind.OTHER) if "_" in bare else Kind.OTHER


def _shell_call(tool: str, command: str) -> Call:
    if "*** Begin Patch" in command and command.lstrip().startswith("apply_patch"):
        paths = patched_paths(command)
        return Call(tool, Kind.EDIT, command, paths, True, _one_line(", ".join(paths)))
    if _RECOVER_COMMAND.match(command):
        return Call(tool, Kind.RECOVER, command, (), True, _one_line(command))
    return _command_call(tool, command, [examine(command)] if command else [])


def _command_call(tool: str, command: str, shown: list[Shown]) -> Call:
    ranges = ranges_printed(command) if any(each.reading and each.paths for each in shown) else []
    return Call(
        tool,
        Kind.SHELL,
        command,
        tuple(dict.fromkeys(path for each in shown for path in each.paths)),
        any(each.reading for each in shown),
        _one_line(command),
        answer=bool(shown) and not any(each.log for each in shown),
        receipt=bool(shown) and all(each.receipt for each in shown),
        filtered=any(each.filtered for each in shown),
        searches=any(each.searches for each in shown),
        first_line=ranges[0].first if len(ranges) == 1 else None,
        several_ranges=len(ranges) > 1 or (any(each.paths for each in shown) and bool(_NUMBERS_LINES.search(command))),
    )


def _script_call(host: str, tool: str, source: str) -> Call:
    script = Script(source)
    inner = [describe(host, name, {}) for name in dict.fromkeys(script.tools) if name != tool]
    kinds = {call.kind for call in inner}
    commands = script.commands
    starters = {
        call.tool
        for call in inner
        if call.kind is Kind.SHELL and call.tool not in patterns_of(host).profile.input_tools
    }
    if sum(name in starters for name in script.tools) > len(commands):
        commands = [*commands, *(text for text in script.strings if " " in text and "*** Begin Patch" not in text)]
    shell = _command_call(tool, "\n".join(commands), [examine(each) for each in commands])
    patch = "\n".join(script.strings) if Kind.EDIT in kinds else ""
    patched = patched_paths(patch)
    return replace(
        shell,
        kind=next((kind for kind in _MOST_CARE_FIRST if kind in kinds), Kind.OTHER),
        paths=tuple(dict.fromkeys((*patched, *shell.paths))),
        reading=shell.reading or kinds == {Kind.EDIT} or any(c.reading for c in inner if c.kind is not Kind.EDIT),
        summary=_one_line(", ".join(patched) or shell.command or ", ".join(call.tool for call in inner) or source),
        answer=shell.answer or Kind.SHELL not in kinds,
        written=patched_text(patch),
    )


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
