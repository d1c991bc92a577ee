"""Points to the call's own path where the receipt of a write or an edit only says it back."""

from dopt.core.hosts.calls import Call
from dopt.core.markers import marker
from dopt.core.savings.rows import Row

SAME_PATH = marker("that path")


def point_to_path(rows: list[Row], call: Call) -> list[Row]:
    if len(rows) != 1 or len(call.paths) != 1:
        return rows
    return [rows[0].saying(f"{rows[0].text} ".replace(f" {call.paths[0]} ", f" {SAME_PATH} ")[:-1])]
