"""The tier chips, the verb buttons and the rearm threshold."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Horizontal
from textual.content import Content
from textual.message import Message
from textual.reactive import var
from textual.widgets import Input

from dopt.core.protocol.tiers import TIERS
from dopt.core.views.snapshot import Snapshot
from dopt.tui.actions import ACTIONS
from dopt.tui.base_app import BaseApp
from dopt.tui.figures import agent_name
from dopt.tui.text import first_that_fits, line, lines
from dopt.tui.widgets.buttons import FlatButton
from dopt.tui.widgets.labels import LiveLabel
from dopt.tui.words import phrase, say

SIDE_BY_SIDE_COLUMNS = 190
# A button's words where there is little room, where there is more, and the hint under those.
VERBS = {
    "tiers": (phrase("Tiers"), phrase("Tier table"), phrase("rules and costs")),
    "tools": (phrase("Tools"), phrase("Custom tools"), phrase("made by agents")),
    "ledger": (phrase("Ledger"), phrase("Audit claims"), phrase("in the ledger")),
    "rearm": (phrase("Resend rules"), phrase("Resend rules"), phrase("rearm the tier")),
}


class Threshold(Input):
    """Commits on Enter or blur. A refresh changes its text only while that is what the core last confirmed."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "submit", phrase("Resend the rules every N messages; empty: off"), key_display="↵"),
        Binding("escape", "give_up", phrase("Cancel")),
    ]

    class Left(Message):
        """By Enter or Escape."""

    class Committed(Message):
        def __init__(self, messages: int) -> None:
            super().__init__()
            self.messages = messages

    def __init__(self) -> None:
        super().__init__(placeholder=say("off"), restrict="[0-9]*", max_length=9, compact=True, id="threshold")
        self.cursor_blink, self.tooltip = False, Content(say(ACTIONS["threshold"].hint))
        self._untouched = ""

    def confirm(self, messages: int) -> None:
        typing, self._untouched = self.value != self._untouched, str(messages or "")
        if not typing:
            self.value = self._untouched

    def action_give_up(self) -> None:
        self.value = self._untouched
        self.post_message(self.Left())

    def on_input_submitted(self) -> None:
        self._commit()
        self.post_message(self.Left())

    def on_input_blurred(self) -> None:
        self._commit()

    def _commit(self) -> None:
        typed = self.value = str(int(self.value or 0) or "")
        if typed != self._untouched:
            self._untouched = typed
            self.post_message(self.Committed(int(typed or 0)))


class Controls(Container):
    """They act on the selected agent, which the title names."""

    app: BaseApp
    snapshot: var[Snapshot | None] = var(None)

    def __init__(self) -> None:
        super().__init__(id="controls", classes="box")
        self.set_class(self.app.size.width >= SIDE_BY_SIDE_COLUMNS, "-side-by-side", update=False)
        self.chips = [
            FlatButton(action=f"screen.tier({number})", hint=_adds(number), classes="chip", id=f"tier-{number}")
            for number in range(len(TIERS))
        ]
        self.verbs = {
            name: FlatButton(action=f"screen.{name}", hint=say(ACTIONS[name].hint), classes="verb") for name in VERBS
        }
        self.threshold, self.hint, self.unit = Threshold(), LiveLabel(id="tier-hint"), LiveLabel(id="unit")

    def compose(self) -> ComposeResult:
        with Horizontal(id="chips"):
            yield from self.chips
            yield self.hint
        with Horizontal(id="verbs"):
            yield from self.verbs.values()
            label = line((self.app.key("threshold"), "$accent bold"), (f" {say('auto-resend')}", "$muted"))
            with Horizontal(id="drift"):
                yield FlatButton(label, action="screen.threshold", hint=say(ACTIONS["threshold"].hint), id="auto")
                yield self.threshold
                yield self.unit

    def on_resize(self) -> None:
        self.set_class(self.app.size.width >= SIDE_BY_SIDE_COLUMNS, "-side-by-side")
        self.watch_snapshot(self.snapshot)

    def watch_snapshot(self, snapshot: Snapshot | None) -> None:
        summary = snapshot.summary if snapshot else None
        lit = summary.status["level"] if summary and not summary.outside else None
        is_pending = bool(summary and "level" in summary.status["pending"])
        for number, chip in enumerate(self.chips):
            name = f" {say(TIERS[number].name)}"
            cost = say("+{n} tokens", n=summary.levels[number]["tokens"]) if summary else "…"
            styles = ("bold", "bold", "") if number == lit else ("$accent bold", "bold", "$muted")
            top = line((self.app.key(f"tier_{number}"), styles[0]), (name, styles[1]))
            chip.show(lines([top, line((cost, styles[2]))]))
            chip.update_classes({"-lit": number == lit, "-pending": number == lit and is_pending})
        self._label_verbs()
        if snapshot and summary:
            self.threshold.confirm(summary.status["rearm"])
            self.unit.show(line((say("messages apart") if summary.status["rearm"] else "", "$muted")))
            self.hint.show(line() if lit is None else line(f"{say('Tier {n}:', n=lit)} ", (_adds(lit), "$muted")))
            self._entitle(snapshot, lit, is_pending=is_pending)

    def _label_verbs(self) -> None:
        is_narrow, with_hints = self.screen.has_class("-narrow"), self.has_class("-side-by-side")
        for name, (short, words, hint) in VERBS.items():
            label = line((self.app.key(name), "$accent bold"), f" {say(short if is_narrow else words)}")
            self.verbs[name].show(lines([label, line((say(hint), "$muted"))]) if with_hints else label)

    def _entitle(self, snapshot: Snapshot, lit: int | None, *, is_pending: bool) -> None:
        whose = agent_name(snapshot.selected) if snapshot.selected else line()
        if snapshot.summary.to_next:
            whose = line((say("the next session"), "$warning"))
        heading = line(say("Reasoning tier of "), whose) if whose else line(say("Reasoning tier"))
        if is_pending:
            heading = line(heading, (f" ◌ {say('pending')}", "$warning"))
        meanings = [
            say("rules for the model, and the tokens they add to each step"),
            say("rules, and their tokens in each step"),
        ]
        if self.screen.has_class("-narrow") and lit is not None:  # there is no room for the hint beside the chips
            heading, meanings = (
                line(say("Reasoning tier")) if not (is_pending or snapshot.summary.to_next) else heading,
                [_adds(lit)],
            )
        title = first_that_fits(
            self.app.size.width - 6, *(line(heading, (f" · {each}", "$muted")) for each in meanings)
        )
        if self.border_title != title.markup:
            self.border_title = title


def _adds(tier: int) -> str:
    return say(TIERS[tier].adds) if tier else say("no rules; savings still work")
