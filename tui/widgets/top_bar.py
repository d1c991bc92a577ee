"""The top of the screen: the agent, today's spending and the limits, and a line for what needs attention."""

from collections.abc import Iterator

from textual.content import Content
from textual.reactive import var

from dopt.core.views.account import Account
from dopt.core.views.snapshot import Snapshot
from dopt.tui import figures
from dopt.tui.alerts import limit_name
from dopt.tui.base_app import BaseApp
from dopt.tui.text import apart, first_that_fits, line, meter
from dopt.tui.widgets.buttons import FlatButton
from dopt.tui.widgets.labels import LiveLabel
from dopt.tui.words import say

LEAST_NAME_COLUMNS = 32  # kept for an agent that has no row in a table


class TopBar(LiveLabel):
    app: BaseApp
    snapshot: var[Snapshot | None] = var(None, always_update=True)

    def watch_snapshot(self, snapshot: Snapshot | None) -> None:
        self.show(lambda width: self._content(snapshot, width))

    async def on_click(self) -> None:
        await self.run_action("screen.sessions")

    def _content(self, snapshot: Snapshot | None, width: int) -> Content:
        badge = line((" dopt ", "$primary reverse bold"))
        if self.app.demo:
            badge = line(badge, (f" {say('DEMO')} ", "$accent reverse bold"))
        if snapshot is None:
            return line(badge, (f" {say('Loading…')}", "$muted"))
        room = width - badge.cell_length - (LEAST_NAME_COLUMNS if len(snapshot.agents) < 2 else 2)
        right = first_that_fits(room, *_spending(snapshot.account), line())
        whose = _whose(snapshot)
        if len(snapshot.agents) > 1 and badge.cell_length + whose.cell_length + right.cell_length + 2 > width:
            whose = line()
        return apart(line(badge, " ", whose), right, width)


class Banner(FlatButton):
    """The first of the things that need attention. A click opens them all."""

    app: BaseApp

    def __init__(self) -> None:
        super().__init__(action="screen.problems", id="banner")
        self.display = False

    def tell(self, problems: list[str], snapshot: Snapshot | None) -> None:
        text = ""
        if problems:
            more = say("(1 of {n})", n=len(problems)) + " " if problems[1:] else ""
            text = f"{self.app.key('problems')} {more}{problems[0]}"
        elif snapshot and snapshot.summary.outside:
            text = say("Read-only: this agent runs without dopt.")
        elif snapshot and snapshot.summary.shown and snapshot.summary.to_next and len(snapshot.agents) == 1:
            text = (
                "" if snapshot.summary.state == "live" else say("No agent is running. Start one with: dopt run claude")
            )
        self.display = bool(text)
        self.action = "screen.problems" if problems else "screen.sessions"
        self.set_class(bool(problems), "-problem")
        self.show(line(text or " "))


def _spending(account: Account) -> Iterator[Content]:
    """Ever shorter. The fullest limit is the last to go."""
    today = line((f"{say('spent today')} ", "$muted"), (figures.dollars(account.today_usd), "bold"))
    if account.budget_usd:
        share = account.today_usd / account.budget_usd
        today = line(
            today,
            (say(" of {n}", n=figures.dollars(account.budget_usd)), "$muted"),
            " ",
            meter(share, 6, figures.fullness_style(share)),
        )
    limits = sorted(account.limits, key=lambda limit: -limit.used_percent)
    for count, with_today, bar in (
        (4, True, 8),
        (2, True, 8),
        (1, True, 8),
        (1, True, 0),
        (1, False, 8),
        (1, False, 0),
        (0, True, 0),
    ):
        parts = [today] if with_today and (account.today_usd or account.budget_usd) else []
        for limit in (each for each in account.limits if each in limits[:count]):
            share = limit.used_percent / 100
            name = (f"{limit.host} {limit_name(limit)} ", "$muted")
            drawn = meter(share, bar, figures.fullness_style(share)).pad_right(1) if bar else ""
            parts.append(line(name, drawn, say("{n}% used", n=round(limit.used_percent))))
        yield Content("   ").join(parts).pad_right(1)


def _whose(snapshot: Snapshot) -> Content:
    """Beside the table of agents, only what that has no room for."""
    row, session = snapshot.selected, snapshot.summary.shown
    if not (row and session):
        return line((say("no agent is running"), "$muted"))
    name = line("└ " if session.parent else "", figures.agent_name(row))
    if len(snapshot.agents) > 1:
        return line(name, (f"  {session.model}", "$muted"))
    return line(
        figures.state(row.activity, row.active_at),
        "  ",
        name,
        f"  {row.host}",
        (f"  {session.model}  {row.title}", "$muted"),
    )
