"""What stands in for an old result: a heading with its outcome, then what a model may need of it again."""

from collections.abc import Sequence
from dataclasses import dataclass

from dopt.core.base.markers import marker, result_id
from dopt.core.store.results import Age


@dataclass(frozen=True)
class Outcome:
    """How a call ended. Every ageing keeps all of it."""

    failed: bool = False  # by the host's word
    exit_code: int | None = None
    reports_failures: bool = False  # its text names failed tests, though a pipe may have hidden the exit code
    running_ids: tuple[
        str, ...
    ] = ()  # of the commands or subagents that had not ended; empty where the call has the id
    lines: tuple[str, ...] = ()  # in its own words: the counts and the first cause

    def facts(self) -> list[str]:
        facts = []
        if self.running_ids:
            ids = " and ".join(filter(None, self.running_ids))
            facts.append(f"still running then, id {ids}" if ids else "still running then")
        if self.failed:
            facts.append("failed")
        elif self.reports_failures:
            facts.append("reports failures")
        if self.exit_code or (self.exit_code == 0 and not facts):
            facts.append(f"exit {self.exit_code}")
        return facts


@dataclass(frozen=True)
class Body:
    """What a digest has under its heading."""

    lines: tuple[str, ...] = ()
    lasting: tuple[str, ...] = ()  # what a second ageing leaves in their place
    names: tuple[str, ...] = ()  # worth listing if the context shows them nowhere else, most useful first


@dataclass(frozen=True)
class Digest:
    number: int
    outcome: Outcome
    body: Body
    file_name: str = ""
    extent: str = ""  # such as `lines 40-90`
    reminders: str = ""  # the host's own words, which may be instructions

    def text(
        self, age: Age = Age.DIGEST, *, edited_since: bool = False, repeated: bool = False, names: Sequence[str] = ()
    ) -> str:
        """`repeated`: the same call was made again, and its newer result has the details."""
        facts = [*self.outcome.facts(), self.extent]
        if edited_since:
            facts.append("edited since")
        if repeated:
            facts.append("repeated later")
        subject = f"aged {self.file_name}".rstrip()
        heading = marker(f"{', '.join(filter(None, (subject, *facts)))}; recover {result_id(self.number)}")
        lines = [f"{heading} {' | '.join(self.outcome.lines)}".rstrip()]
        if not repeated:
            lines += self.body.lines if age is Age.DIGEST else self.body.lasting
        if names:
            lines.append(f"also names: {' '.join(names)}")
        return "\n".join(lines) + (f"\n\n{self.reminders}" if self.reminders else "")
