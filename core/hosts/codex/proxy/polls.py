"""Reads and lengthens the calls with which Codex waits for a running command. No I/O."""

import re
from dataclasses import dataclass

import orjson

from dopt.core.hosts.codex.profile import PROFILE
from dopt.core.hosts.codex.proxy.request import CALLS, OUTPUTS, Json, arguments_of
from dopt.core.logs.entries import text_of

WAIT = "yield_time_ms"
CELL_WAIT_MS, LEAST_PROCESS_WAIT_MS = 10_000, 5000  # Codex's default for `wait`, and its least for `write_stdin`
SCRIPT_MARGIN_MS = 5000  # by which a script's own wait outlasts that of the poll in it

_OPTIONS = re.compile(r"\s*// @exec:(.*)\n")
_LITERAL = r"""(?:\d{1,12}|""|'')"""
_FIELD = re.compile(rf"""["']?(\w+)["']?\s*:\s*({_LITERAL})""")
_POLL_IN_SCRIPT = re.compile(rf"tools\.write_stdin\(\s*\{{((?:\s*{_FIELD.pattern}\s*,?){{1,6}})\s*\}}\s*\)")
_MORE_THAN_ONCE = re.compile(r"\b(?:for|while|function)\b|=>")
_HEAD = re.compile("|".join(PROFILE.heads).replace("?P<code>", "?:"))
_NOTHING_NEW = re.compile(r'\s*(?:\{[^{}]*"output": ?""[^{}]*\}\s*)?')


@dataclass(frozen=True)
class PollCall:
    """A call that does nothing but wait."""

    target: str
    wait_ms: float


def as_poll(call: Json) -> PollCall | None:
    name, fields = call["name"], arguments_of(call)
    if name == "exec":
        name, fields = "write_stdin", _fields_in_script(str(fields.get("input")))
    if call.get("namespace", "").startswith("mcp__") or not isinstance(asked := fields.get(WAIT, 0), int | float):
        return None
    if name == "wait" and "cell_id" in fields and not fields.get("terminate"):
        return PollCall(f"cell {fields['cell_id']}", asked or CELL_WAIT_MS)
    if name == "write_stdin" and "session_id" in fields and not fields.get("chars"):
        return PollCall(f"process {fields['session_id']}", max(asked, LEAST_PROCESS_WAIT_MS))
    return None


def last_empty_wait_ms(items: list[Json], target: str) -> float:
    """Of the target's last poll, if that brought nothing and nobody has done anything but poll since; else 0."""
    outputs: dict[str, str] = {}
    for item in reversed(items):
        if item.get("type") in OUTPUTS:
            outputs[item["call_id"]] = text_of(item["output"])
        elif item.get("role") == "user":
            break
        elif item.get("type") in CALLS:
            if (poll := as_poll(item)) is None:
                break
            if poll.target == target:
                return poll.wait_ms if _is_empty(outputs.get(item["call_id"], "")) else 0
    return 0


def with_wait(call: Json, wait_ms: int) -> Json:
    """`call` is a poll."""
    if call["name"] != "exec":
        return call | {"arguments": orjson.dumps(arguments_of(call) | {WAIT: wait_ms}).decode()}
    options, script = _split_options(call["input"])
    fields = orjson.dumps(_fields_in_script(script) | {WAIT: wait_ms}).decode()
    script = _POLL_IN_SCRIPT.sub(f"tools.write_stdin({fields})", script)
    options = (options or {}) | {WAIT: wait_ms + SCRIPT_MARGIN_MS}
    return call | {"input": f"// @exec: {orjson.dumps(options).decode()}\n{script}"}


def _fields_in_script(source: str) -> Json:
    """Those of its `write_stdin`, if that is its only call, is made once, and has plain values."""
    options, script = _split_options(source)
    found = _POLL_IN_SCRIPT.search(script)
    if not found or options is None or script.count("tools.") > 1 or _MORE_THAN_ONCE.search(script):
        return {}
    return {name: int(value) if value.isdigit() else "" for name, value in _FIELD.findall(found[1])}


def _split_options(source: str) -> tuple[Json | None, str]:
    """A script's first line may hold its options. None: they cannot be read."""
    if not (line := _OPTIONS.match(source)):
        return {}, source
    try:
        options = orjson.loads(line[1])
    except orjson.JSONDecodeError:
        options = None
    return options if isinstance(options, dict) else None, source[line.end() :]


def _is_empty(output: str) -> bool:
    head = _HEAD.match(output)
    return bool(head and _NOTHING_NEW.fullmatch(output, head.end()))
