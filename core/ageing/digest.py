"""What stands in for an old result: what the call was, how it ended, what it held, and how to get it back."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath

from dopt.core.ageing import gist
from dopt.core.ageing.outline import Part, outline
from dopt.core.ageing.stubs import SETTING_UP
from dopt.core.base.markers import INPUT, marker, result_id
from dopt.core.calls.describe import Call
from dopt.core.calls.outputs import first_line, readable, unwrap
from dopt.core.calls.outputs import lines as counted_lines
from dopt.core.hosts.profile import Kind

_STUDIED_CHARS = 400_000  # of a longer text, only the two ends are looked at
_EXTENT = re.compile(r", (?:lines \d+-\d+|\d+ lines)(?=; recover )")


@dataclass(frozen=True)
class Sketch:
    """A digest before it is known what the rest of the context shows."""

    heading: str
    lines: tuple[str, ...] = ()
    parts: tuple[Part, ...] = ()
    reminders: str = ""  # the host's own words, which may be instructions

    def digest(self, mentions: Sequence[str] = ()) -> str:
        lines = [self.heading, *self.lines]
        if self.parts:
            lines.append("outline: " + ", ".join(map(str, self.parts)))
        if mentions:
            lines.append("mentions: " + " ".join(mentions))
        return "\n".join(lines) + (f"\n\n{self.reminders}" if self.reminders else "")


def sketch(host: str, call: Call, text: str, is_error: bool, number: int) -> Sketch:
    unread = text.count("\n", _STUDIED_CHARS // 2, -_STUDIED_CHARS // 2)
    if len(text) > _STUDIED_CHARS:
        text = text[: _STUDIED_CHARS // 2] + text[-_STUDIED_CHARS // 2 :]
    output, body = unwrap(host, call, text, is_error), readable(host, call, text)
    count = body.rstrip().count("\n") + 1 + unread
    extent, name = f"{count} lines" if count > 1 else "", result_id(number)
    lines: list[str] = []
    parts: tuple[Part, ...] = ()
    if output.failed and not (call.kind is Kind.SHELL and call.reading):
        lines = gist.log(body, failed=True)
    elif call.kind in (Kind.EDIT, Kind.WRITE):
        extent, name = "", name + INPUT
    elif call.kind is Kind.AGENT:
        lines = gist.report(body)
    elif call.kind is not Kind.READ and (files := gist.diff_files(body) or gist.search_files(body) * call.searches):
        lines = [files]
    elif call.reading and call.kind is not Kind.SEARCH:
        above = output.head.count("\n")  # of the lines as `recover` counts them, which `body` does not keep
        source = "\n".join(counted_lines(host, call, text)[above:]).removesuffix(output.tail)
        found = outline(source, call.paths[0] if call.paths else "", first_line(call, text) + above)
        parts, lines = found.parts, [] if found.parts else gist.opening(body)
        extent = f"lines {found.first}-{found.last}" if call.kind is Kind.READ else extent
    else:
        is_log = call.kind is Kind.SHELL and not call.answer
        lines = gist.log(body, failed=False) if is_log else gist.opening(body)
    ending = f"exit {output.exit_code}" if output.exit_code else "failed" if output.failed else ""
    facts = ", ".join(filter(None, (_subject(call), ending, extent)))
    return Sketch(marker(f"aged {facts}; recover {name}"), tuple(lines), parts, output.reminders)


def bare(digest: str) -> Sketch:
    """What a second ageing leaves of a digest, beside the names in it."""
    own, _, reminders = digest.partition("\n\n")
    heading, *lines = own.split("\n")
    verdict = tuple(filter(gist.is_verdict, lines))[-1:]
    return Sketch(_EXTENT.sub("", heading), verdict, reminders=reminders)


def _subject(call: Call) -> str:
    """In few words: the call itself stands just before its result."""
    if call.kind in (Kind.EDIT, Kind.WRITE):
        subject = str(call.kind)
    elif call.kind is Kind.READ and call.paths:
        subject = PureWindowsPath(call.paths[0]).name[-60:]
    elif call.kind is Kind.SHELL and call.command:
        subject = " ".join(SETTING_UP.sub("", call.command.lstrip()[:1000]).split()[:2])[:30]
    else:
        subject = call.tool[-40:]
    return " ".join(re.sub(r"[\[\];,]", " ", subject).split())
