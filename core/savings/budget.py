"""How many characters one result may take."""

from dataclasses import dataclass

from dopt.core.calls.describe import Call
from dopt.core.config.model import Config
from dopt.core.hosts.profile import Kind
from dopt.core.protocol.own_tools import own_tool

RARE_FACTOR = 3  # the budget is for routine output: an answer, or a log's lines that are unlike the rest, get more


@dataclass(frozen=True)
class Budget:
    chars: int
    rare_chars: int  # what it may fill with odd lines and the context of errors
    error_chars: int  # what a failed call gets
    head_chars: int
    tail_chars: int
    answer: bool = False  # no line is routine, and neighbours belong together
    whole_lines: bool = False


def own_budget(call: Call, config: Config) -> int | None:
    """What the user set for this very tool. It is the only budget that holds for a tool that reads."""
    if call.reading and (call.command or call.kind in (Kind.EDIT, Kind.WRITE)):
        return None
    return next((chars for name, chars in config.budgets.items() if names_tool(name, call)), None)


def names_tool(name: str, call: Call) -> bool:
    return name.lower() in (call.tool.lower(), own_tool(call.tool))


def budget_for(call: Call, config: Config, default_chars: int, failed: bool, is_data: bool) -> Budget:
    own = own_budget(call, config)
    answer = call.answer or call.reading or is_data
    routine, rare = (default_chars, default_chars * RARE_FACTOR) if own is None else (own, own)
    plain = rare if answer and not call.receipt else routine
    factor = config.error_factor if failed else 1
    chars = int(plain * factor)
    head, tail = int(chars * config.head_ratio), int(chars * config.tail_ratio)
    return Budget(chars, int(rare * factor), int(plain * config.error_factor), head, tail, answer, call.reading)
