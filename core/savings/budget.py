"""How many characters one result may take."""

from dataclasses import dataclass

from dopt.core.config import Config
from dopt.core.hosts.calls import Call, Kind, own_tool

ODD_FACTOR = 2
ANSWER_FACTOR = 2  # a listing, a record or a page has no routine lines to spare


@dataclass(frozen=True)
class Budget:
    chars: int
    error_chars: int  # what errors and their context may fill, whether or not the host reported a failure
    head_chars: int
    tail_chars: int
    odd_chars: int  # what lines that are not routine may fill
    answer: bool = False
    whole_lines: bool = False


def own_budget(call: Call, config: Config) -> int | None:
    """What the user set for this very tool. It is the only budget that holds for a tool that reads."""
    if not config.budgets or (call.reading and (call.command or call.kind in (Kind.EDIT, Kind.WRITE))):
        return None
    return next((chars for name, chars in config.budgets.items() if names_tool(name, call)), None)


def names_tool(name: str, call: Call) -> bool:
    return name.lower() in (call.tool.lower(), own_tool(call.tool))


def budget_for(call: Call, config: Config, default_chars: int, failed: bool, is_data: bool) -> Budget:
    own = own_budget(call, config)
    answer = call.answer or is_data
    plain = own if own is not None else default_chars * (ANSWER_FACTOR if answer and not call.receipt else 1)
    error_chars = int(plain * config.error_factor)
    chars = error_chars if failed else plain
    odd_chars = plain if own is not None else default_chars * ODD_FACTOR
    head, tail = int(chars * config.head_ratio), int(chars * config.tail_ratio)
    return Budget(chars, error_chars, head, tail, max(chars, odd_chars), answer or call.reading, call.reading)
