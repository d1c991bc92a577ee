"""How large a result the stages take on. Hosts cut output long before these; past them a result passes unchanged."""

from dopt.core.savings.rows import MAX_ROWS

MAX_RESULT_CHARS = 2_000_000
MAX_LINE_CHARS = 500_000


def within_limits(text: str) -> bool:
    if len(text) < MAX_ROWS:
        return True
    if len(text) > MAX_RESULT_CHARS or text.count("\n") + text.count("\\n") >= MAX_ROWS:
        return False
    return max(map(len, text.split("\n"))) <= MAX_LINE_CHARS
