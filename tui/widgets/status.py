"""The status pane, and the pane of the last action."""

import time
from typing import Any, ClassVar

from textual.binding import BindingType

from dopt.core.verbs.scope import Answer
from dopt.core.views.summary import SessionSummary
from dopt.tui.lines import Line, fit, short_path, wrap
from dopt.tui.widgets.canvas import Sheet
from dopt.tui.words import retell, say, span

MAX_SHOWN_CHARS = 4000  # of an answer; the viewer has the rest


def status_lines(summary: SessionSummary, problems: list[str], width: int) -> list[Line]:
    """The four lines never wrap, so that all four are always in sight. Problems follow them."""
    status = summary.status
    rows = (
        ("tier", _tier(summary)),
        ("tools", _tools(status, width)),
        ("shell", _shell(status)),
        ("ledger", _ledger(status)),
    )
    lines = [[*fit([(say(name), "muted")], 8), *line] for name, line in rows]
    if summary.outside:
        lines = wrap(
            say("This agent runs without dopt. Its log is replayed to show what dopt would have saved."), width
        )
        lines += wrap(say("Start it with `dopt run` to get the saving."), width, "muted")
    return lines + [line for each in problems for line in wrap(retell(each), width, "warning", [("! ", "warning")])]


def _tier(summary: SessionSummary) -> Line:
    status = summary.status
    rearm = say("rearm every {n}", n=status["rearm"]) if status["rearm"] else say("rearm off")
    names = {"level": "tier", "rearm": "rearm", "age": "ageing"}
    waiting = say("pending: {what}", what=", ".join(say(names[name]) for name in status["pending"]))
    line = [
        (f"{status['level']} {say(status['name'])}", "bold"),
        *([(f" · {waiting}", "warning")] if status["pending"] else []),
    ]
    line += [(f" · {say('for the next session')}", "warning")] if summary.to_next else []
    return [*line, (f" · {rearm} · {say('{n} tok a step', n=status['tokens'])}", "")]


def _tools(status: dict[str, Any], width: int) -> Line:
    names = (["recover"] if status["recover"] else []) + status["tools"]
    custom = say("{n} custom", n=len(status["custom_tools"]))
    if status["hidden_tools"]:
        custom += f" · {say('{n} hidden', n=len(status['hidden_tools']))}"
    listed = ", ".join(names) or say("none")
    if len(listed) + len(custom) + 12 > width:
        return [(f"{say('{n} offered', n=len(names))} · {custom}", ""), (f" · {listed}", "muted")]
    return [(f"{listed} · {custom}", "")]


def _shell(status: dict[str, Any]) -> Line:
    if shell := status["shell"]:
        doing = say("running") if shell["busy"] else say("idle {span}", span=span(time.time() - shell["used"]))
        return [(f"{shell['program']} · pid {shell['pid']} · {doing}", ""), (f" · {short_path(shell['cwd'])}", "muted")]
    if status["level"] and status["shell_program"]:
        return [(f"{status['shell_program']} · {say('not started')}", "")]
    return [(say("off"), "")]


def _ledger(status: dict[str, Any]) -> Line:
    ledger = status["ledger"]
    line = [(say("1 claim") if ledger["total"] == 1 else say("{n} claims", n=ledger["total"]), "")]
    for name, style in (("unverified", "warning"), ("unsupported", "error"), ("falsified", "error")):
        line += [(" · ", ""), (f"{ledger[name]} {say(name)}", style)] if ledger[name] else []
    return line + ([(" · ", ""), (say("clean"), "success")] if ledger["clean"] and ledger["total"] > 0 else [])


class LastAction(Sheet):
    BINDINGS: ClassVar[list[BindingType]] = [("enter", "screen.last_action")]
    answer: Answer | None = None

    def __init__(self) -> None:
        super().__init__(self._paint, title="Last action", id="last", classes="box")
        self._at = ""

    def tell(self, answer: Answer) -> None:
        self.answer, self._at, self.top = answer, time.strftime("%H:%M:%S"), 0
        self.redraw()

    def _paint(self, width: int, _height: int) -> list[Line]:
        if self.answer is None:
            first, last = self.app.key("tier_0"), self.app.key("tier_4")
            hint = say(
                "Press {first}–{last} for a tier, ← → for a tab, {key} for help.",
                first=first,
                last=last,
                key=self.app.key("help"),
            )
            return wrap(hint, width, "muted", [("› ", "muted")])
        sign = ("✕ ", "error") if self.answer.is_error else ("✓ ", "success")
        lead = [sign, *([(f"{self._at}  ", "muted")] if width >= 70 else [])]
        return wrap(retell(self.answer.text[:MAX_SHOWN_CHARS]), width, "error" if self.answer.is_error else "", lead)
