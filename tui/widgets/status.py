"""The status pane, and the pane of the last action."""

import time
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.reactive import var

from dopt.core.verbs.scope import Answer
from dopt.core.views.paths import relative
from dopt.core.views.snapshot import Snapshot
from dopt.core.views.summary import SessionSummary
from dopt.tui.base_app import BaseApp
from dopt.tui.text import dotted, first_that_fits, fit, line, lines, paragraph, short_path
from dopt.tui.widgets.labels import LiveLabel
from dopt.tui.words import phrase, retell, say, span

MAX_SHOWN_CHARS = 4000  # of an answer; the viewer has the rest
_PENDING = {"level": phrase("tier"), "rearm": phrase("resend"), "age": phrase("ageing")}
_DOUBTS = (
    ("unverified", phrase("{n} unchecked"), "$warning"),
    ("unsupported", phrase("{n} without evidence"), "$error"),
    ("falsified", phrase("{n} disproved"), "$error"),
)


class Scroller(VerticalScroll):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("k", "scroll_up", show=False),
        Binding("j", "scroll_down", show=False),
    ]


class StatusPane(Scroller):
    """Tier, tools, shell and ledger on two lines. What does not work follows them."""

    snapshot: var[Snapshot | None] = var(None, always_update=True)

    def __init__(self) -> None:
        super().__init__(id="status", classes="box")
        self.border_title, self.label = say("Status"), LiveLabel()

    def compose(self) -> ComposeResult:
        yield self.label

    def watch_snapshot(self, snapshot: Snapshot | None) -> None:
        if snapshot:
            self.label.show(lambda width: _status(snapshot.summary, width))


class LastAction(Scroller):
    app: BaseApp
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "screen.last_action", phrase("Open"), key_display="↵")]
    answer: var[Answer | None] = var(None, always_update=True)

    def __init__(self) -> None:
        super().__init__(id="last", classes="box")
        self.border_title, self.label = say("Last action"), LiveLabel()

    def compose(self) -> ComposeResult:
        yield self.label

    def watch_answer(self, answer: Answer | None) -> None:
        if answer is None:
            keys = {"first": self.app.key("tier_0"), "last": self.app.key("tier_4"), "help": self.app.key("help")}
            hint = say("Press {first}–{last} for a tier, ← → for a tab, {help} for help.", **keys)
            self.label.show(line((f"› {hint}", "$muted")))
            return
        sign = ("✕ ", "$error") if answer.is_error else ("✓ ", "$success")
        text = paragraph(retell(answer.text[:MAX_SHOWN_CHARS]), "$error" if answer.is_error else "")
        self.label.show(line(sign, (time.strftime("%H:%M "), "$muted"), text))
        self.scroll_home(animate=False)


def claim_counts(ledger: dict[str, Any]) -> list[Content]:
    """How many there are, and then what is in doubt."""
    total = line(say("1 claim") if ledger["total"] == 1 else say("{n} claims", n=ledger["total"]))
    doubts = [line((say(words, n=ledger[name]), style)) for name, words, style in _DOUBTS if ledger[name]]
    return [total, *doubts] if doubts or not ledger["total"] else [total, line((say("all sound"), "$success"))]


def _status(summary: SessionSummary, width: int) -> Content:
    if summary.outside:
        return line(say("This agent runs without dopt. Its log is replayed to show what `dopt run` would have saved."))
    status, left = summary.status, width * 47 // 100
    parts = {
        say("tier"): _tier(summary),
        say("tools"): _tools(status),
        say("shell"): _shell(status, summary.workspace),
        say("ledger"): claim_counts(status["ledger"]),
    }
    cells = []
    for (name, told), half in zip(parts.items(), (left, width - left + 1) * 2, strict=True):
        wordings = (line(fit(line((name, "$muted")), 7), dotted(*told[:count])) for count in range(len(told), 0, -1))
        cells.append(fit(first_that_fits(half - 1, *wordings), half - 1))
    notices = (line(("! ", "$warning"), paragraph(retell(each), "$warning")) for each in summary.notices)
    return lines([Content(" ").join(cells[:2]), Content(" ").join(cells[2:]), *notices])


def _tier(summary: SessionSummary) -> list[Content]:
    status = summary.status
    told = [line((f"{status['level']} {say(status['name'])}", "bold"))]
    if status["pending"]:
        told.append(
            line(
                (say("pending: {what}", what=", ".join(say(_PENDING[name]) for name in status["pending"])), "$warning")
            )
        )
    if summary.to_next:
        told.append(line((say("for the next session"), "$warning")))
    if status["rearm"]:
        told.append(line(say("resent every {n} messages", n=status["rearm"])))
    return [*told, line(say("adds {n} tokens a step", n=status["tokens"]))]


def _tools(status: dict[str, Any]) -> list[Content]:
    names = (["recover"] if status["recover"] else []) + status["tools"]
    told = [line(say("{n} from dopt", n=len(names))), line(say("{n} custom", n=len(status["custom_tools"])))]
    if status["hidden_tools"]:
        told.append(line(say("{n} hidden", n=len(status["hidden_tools"]))))
    return [*told, line((", ".join(names), "$muted"))]


def _shell(status: dict[str, Any], workspace: str) -> list[Content]:
    if shell := status["shell"]:
        doing = say("running") if shell["busy"] else say("idle {span}", span=span(time.time() - shell["used"]))
        told = [line(shell["program"]), line(doing), line((f"pid {shell['pid']}", "$muted"))]
        folder = short_path(relative(shell["cwd"], workspace))
        return told if folder == "." else [*told, line((folder, "$muted"))]
    if status["level"] and status["shell_program"]:
        return [line(status["shell_program"]), line(say("not started"))]
    return [line(say("off"))]
