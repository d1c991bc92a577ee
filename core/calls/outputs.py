"""Parts a result into what the tool printed and what the host put around it."""

import re
from dataclasses import dataclass

from dopt.core.calls import envelopes
from dopt.core.calls.describe import Call
from dopt.core.calls.patterns import patterns_of
from dopt.core.calls.screen import has_controls, settled
from dopt.core.hosts.profile import Kind

_WRAPPER_CHARS = 1000  # a host's closing lines are looked for only this far from the end
_WRAPPERS = 4  # at most this many at each end
_GUTTER = re.compile(r"^ *+(\d{1,7})[\t→:].*+\n *+(\d{1,7})[\t→:]", re.MULTILINE)
_OPEN, _CLOSE = "<system-reminder>", "</system-reminder>"
_LEADING_REMINDER = re.compile(rf"\s*+{_OPEN}[\s\S]*?{_CLOSE}\n*")


@dataclass(frozen=True)
class UnwrappedOutput:
    """`head + body + tail` is the result. Head and tail are the host's own words, and are always kept."""

    head: str
    body: str
    tail: str
    exit_code: int | None
    failed: bool
    reminders: str


def unwrap(host: str, call: Call, text: str, is_error: bool) -> UnwrappedOutput:
    known = patterns_of(host)
    start, end = _inside_reminders(text)
    reminders = "\n".join(filter(None, (text[:start].strip(), text[end:].strip())))
    wrappers = []
    for _ in range(_WRAPPERS):
        if not (found := next(filter(None, (head.match(text, start, end) for head in known.heads)), None)):
            break
        wrappers.append(found)
        start = found.end()
    for _ in range(_WRAPPERS):
        near = max(start, end - _WRAPPER_CHARS)
        if not (found := next(filter(None, (tail.search(text, near, end) for tail in known.tails)), None)):
            break
        wrappers.append(found)
        end = found.start()
    body = text[start:end]
    codes = (int(code) for found in wrappers if call.kind is not Kind.READ and (code := found.groupdict().get("code")))
    code = next(codes, None)
    if code is None and call.tool in known.profile.envelope_tools:
        code = envelopes.exit_code(body)
    failed = is_error or bool(code) or any(sign in found[0] for found in wrappers for sign in known.failures)
    return UnwrappedOutput(text[:start], body, text[end:], code, failed, reminders)


def may_be_escaped(host: str, call: Call, body: str) -> bool:
    """Text that the agent asked to read is escaped only by the host's own envelope."""
    return '"' in body and (not call.reading or call.tool in patterns_of(host).profile.envelope_tools)


def first_line(host: str, call: Call, text: str) -> int:
    """The number of a result's first line. A read is counted by its file's own numbers, as a model would."""
    is_numbered = call.kind is Kind.READ or call.command.startswith(("nl ", "cat -n "))
    found = _GUTTER.search(text, 0, 3 * _WRAPPER_CHARS) if is_numbered else None
    if found and int(found[2]) == int(found[1]) + 1:
        return int(found[1]) - text.count("\n", 0, found.start())
    return call.first_line - unwrap(host, call, text, False).head.count("\n") if call.first_line else 1


def lines(host: str, call: Call, text: str) -> list[str]:
    """The lines that markers count: those of the result, with escaped output counted as the lines it holds."""
    output = unwrap(host, call, text, False)
    if may_be_escaped(host, call, output.body):
        parts = (part for line in output.body.split("\n") for part in envelopes.opened(line, call.reading))
        text = output.head + "\n".join(parts) + output.tail
    return text.split("\n")


def readable(host: str, call: Call, text: str) -> str:
    """The output as a person would read it: no wrapper, no escapes, no colours."""
    body = unwrap(host, call, text, False).body
    if may_be_escaped(host, call, body):
        opened = (envelopes.opened(line, call.reading, always=True) for line in body.split("\n"))
        body = "\n".join(part for parts in opened for part in parts[1:] or parts if part != envelopes.NEXT)
    return "\n".join(map(settled, body.split("\n"))) if has_controls(body) else body


def sent_chars(host: str, text: str) -> int:
    """How much of a result the host itself would have sent."""
    limit = patterns_of(host).profile.sent_bytes
    if limit is None or len(text) * 4 <= limit:
        return len(text)
    return len(text[:limit].encode(errors="replace")[:limit].decode(errors="ignore"))


def _inside_reminders(text: str) -> tuple[int, int]:
    start, end = 0, len(text)
    while (close := text.rfind(_CLOSE, max(0, end - len(_CLOSE) - 4), end)) >= 0:
        opening = text.rfind(_OPEN, 0, close)
        if opening < 0 or text[close + len(_CLOSE) : end].strip() or text[opening - 1 : opening] not in ("", "\n"):
            break
        end = opening - (2 if text.endswith("\n\n", 0, opening) else 1 if opening else 0)
    while found := _LEADING_REMINDER.match(text, start, end):
        start = found.end()
    return start, end
