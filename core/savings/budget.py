"""The sizes that the user has set for single tools. Unlike the depth's budget, they hold whatever the text is."""

from collections.abc import Iterable

from dopt.core.calls.describe import Call
from dopt.core.config.model import Config
from dopt.core.hosts.profile import Kind
from dopt.core.protocol.own_tools import own_tool
from dopt.core.savings import signs
from dopt.core.savings.elide import without
from dopt.core.savings.rows import Row, size


def names_tool(name: str, call: Call) -> bool:
    return name.lower() in (call.tool.lower(), own_tool(call.tool))


def tool_budget(call: Call, config: Config) -> int | None:
    """A budget for a shell is about its logs: a file that the agent reads or filters through it stays exact."""
    if call.filtered or (call.reading and (call.command or call.kind in (Kind.EDIT, Kind.WRITE))):
        return None
    return next((chars for name, chars in config.budgets.items() if names_tool(name, call)), None)


def cut_to_budget(rows: list[Row], chars: int, config: Config, number: int) -> list[Row]:
    """Keeps whole lines: the head, the tail, and as many errors as fit between them."""
    if size(rows) <= chars:
        return rows
    lines, every = [row.text for row in rows], range(len(rows))
    errors = signs.errors(lines)
    kept = {0, len(rows) - 1} | signs.host_notices(lines)
    kept |= _fitting(rows, every, chars * config.head_ratio)
    kept |= _fitting(rows, reversed(every), chars * config.tail_ratio)
    kept |= _fitting(rows, sorted(errors - kept), chars - size([rows[n] for n in kept]))
    return without(rows, set(every) - kept, errors | signs.warnings(lines), number)


def _fitting(rows: list[Row], order: Iterable[int], chars: float) -> set[int]:
    taken = set()
    for n in order:
        chars -= len(rows[n].text) + 1
        if chars < 0:
            break
        taken.add(n)
    return taken
