"""Every session, to search and to choose from."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Input

from dopt.core.base.errors import DoptError
from dopt.core.billing.bill import Bill
from dopt.core.views.session_list import list_sessions
from dopt.tui import figures
from dopt.tui.feed import POLL_S, Target
from dopt.tui.text import folder_name, line
from dopt.tui.widgets.dialogs import Dialog
from dopt.tui.widgets.table import Cell, KeyedTable, TableColumn
from dopt.tui.words import ago, say


@dataclass(frozen=True)
class SessionChoice:
    target: Target | None  # None: a line that only says something
    name: Content
    state: str = ""
    host: str = ""
    at: float = 0
    bill: Bill | None = None


class Switcher(Dialog[Target]):
    BINDINGS: ClassVar[list[BindingType]] = [
        ("up", "move(-1)"),
        ("down", "move(1)"),
        ("pageup", "move(-10)"),
        ("pagedown", "move(10)"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.input = Input(placeholder=say("Search by project, host, task or id"), compact=True, select_on_focus=False)
        self.table = KeyedTable(self._columns, lambda row: str(row.target))
        self.input.cursor_blink = self.table.can_focus = False

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog picker") as box:
            box.border_title, box.border_subtitle = say("Sessions"), f"↵ {say('Choose')} · esc {say('Close')}"
            yield self.input
            yield self.table

    async def on_mount(self) -> None:
        await self._narrow(cursor_on=str(self.app.feed.target))
        self.set_interval(POLL_S / 5, self._narrow)
        if not self.app.demo:
            self._replay_logs()

    def action_move(self, rows: int) -> None:
        self.table.move_cursor(row=self.table.cursor_row + rows)

    async def on_input_changed(self) -> None:
        await self._narrow()
        self.table.move_cursor(row=0)

    def on_input_submitted(self) -> None:
        self.on_data_table_row_selected()

    def on_data_table_row_selected(self) -> None:
        if (row := self.table.current) and row.target and self.is_active:
            self.dismiss(row.target)

    async def _narrow(self, cursor_on: str | None = None) -> None:
        query = self.input.value.strip()
        try:
            rows = await self.app.feed.read(lambda: list(self._choices(query)))
        except DoptError as error:
            rows = [SessionChoice(None, line((str(error), "$error")))]
        self.table.fill(rows or [SessionChoice(None, line((say("Nothing matches."), "$muted")))], cursor_on)

    @work(group="logs")
    async def _replay_logs(self) -> None:
        feed = self.app.feed
        with suppress(DoptError):
            for log in await asyncio.to_thread(feed.outside.logs, feed.store):
                self.call_later(self._narrow)
                await feed.replay(log.path)
        self.call_later(self._narrow)

    def _columns(self, width: int) -> list[TableColumn[SessionChoice]]:
        def name(row: SessionChoice) -> Cell:
            return line(("✓ " if row.target == self.app.feed.target else "", "$accent"), row.name)

        narrow = width < 70
        return [
            TableColumn(say("session"), name),
            TableColumn(say("host"), lambda row: (row.host, "$muted"), 8, needs=70),
            TableColumn(
                say("state"), lambda row: row.state and figures.state(row.state, short=narrow), 7 if narrow else 14
            ),
            TableColumn(say("last step"), lambda row: (ago(row.at) if row.at else "", "$muted"), 10, ">", 90),
            TableColumn(say("cost"), _paid, 7, ">"),
            TableColumn(say("saved"), _saved, 6 if narrow else 11, ">"),
        ]

    def _choices(self, query: str) -> Iterator[SessionChoice]:
        if not query:
            yield SessionChoice(Target("newest"), line((say("Follow the newest"), "bold")))
            yield SessionChoice(Target("next"), line((say("Set up the next session here"), "bold")))
        listed, choices = list_sessions(self.app.feed.store, query), []
        for each in listed:
            session = each.session
            lead = ("  " * (each.depth - 1) + "└", "$muted") if each.depth else (folder_name(session.workspace), "bold")
            name = line(lead, (f" {session.title or session.id}", "" if each.state == "live" else "$muted"))
            target = Target("session", session.id)
            choices.append(SessionChoice(target, name, each.state, session.host, session.updated, each.bill))
        # Agents without dopt come before the long list of ended ones.
        ended = next((at for at, each in enumerate(listed) if not each.depth and each.state != "live"), len(listed))
        yield from (*choices[:ended], *self._outside(query.lower()), *choices[ended:])

    def _outside(self, query: str) -> Iterator[SessionChoice]:
        for log in self.app.feed.outside.found:
            replay = self.app.feed.outside.replays.get(log.path)
            own = next(iter(list_sessions(replay.store)), None) if replay and replay.store else None
            title = (own and own.session.title) or (replay and replay.error) or log.session
            if (
                not (replay and replay.with_dopt)
                and query in f"{log.host} {log.workspace} {log.session} {title}".lower()
            ):
                name, bill = (
                    line((folder_name(log.workspace), "bold"), (f" {title}", "$muted")),
                    own.bill if own else None,
                )
                yield SessionChoice(Target("log", log=log.path), name, "outside", log.host, log.modified, bill)


def _paid(row: SessionChoice) -> Cell:
    if not (row.bill and row.bill.steps):
        return "…" if row.state == "outside" else ""
    return figures.dollars(row.bill.usd and row.bill.usd + ((row.bill.net_usd or 0) if row.state == "outside" else 0))


def _saved(row: SessionChoice) -> Cell:
    if not (row.bill and row.bill.steps):
        return ""
    if row.state == "outside":
        return figures.could_save(row.bill.net_percent)
    return figures.saving(row.bill.net_percent)
