"""A long output as the parts of `elide` see it: each line's message, its template and its signs."""

from dopt.core.base.markers import OPENING
from dopt.core.calls.ci_steps import steps_of
from dopt.core.calls.templates import jobs_of, message, templates_of
from dopt.core.savings import signs
from dopt.core.savings.rows import Row


class Log:
    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        self.messages = [message(row.text) for row in rows]
        self.templates = templates_of(self.messages)
        self.steps = steps_of(self.messages, jobs_of([row.text for row in rows]))
        self.failed_in_ci = any(step.failed for step in self.steps)
        self.errors = signs.errors(self.messages)
        self.warnings = signs.warnings(self.messages)
        self.host_notices = signs.host_notices(self.messages)
        # Diffs, parts of a JSON value and the markers of earlier stages are never left out.
        self.protected = self.host_notices | {
            n for n, row in enumerate(rows) if row.exact or row.glued or OPENING in row.text
        }

    def __len__(self) -> int:
        return len(self.rows)

    def indent(self, n: int) -> int:
        return len(self.messages[n]) - len(self.messages[n].lstrip())

    def is_blank(self, n: int) -> bool:
        return not self.messages[n].strip()

    def chars(self, lines: list[int] | set[int]) -> int:
        return sum([len(self.rows[n].text) + 1 for n in lines])
