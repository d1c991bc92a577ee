"""Which agent the dashboard shows."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from dopt.core.base.display import percent
from dopt.core.base.errors import DoptError
from dopt.core.billing.bill import Bill
from dopt.core.logs.discover import LogFile
from dopt.core.views.session_list import list_sessions
from dopt.tui.feed import POLL_S, Target
from dopt.tui.lines import Line, folder_name, signed
from dopt.tui.screens.picker import Picker
from dopt.tui.widgets.bars import STATES, dollars
from dopt.tui.widgets.table import Cell, Column, Heading
from dopt.tui.words import ago, say


@dataclass(frozen=True)
class SessionChoice:
    target: Target
    name: Line
    state: str = ""
    host: str = ""
    at: float = 0
    bill: Bill | None = None


class Switcher(Picker[SessionChoice]):
    HEADING = "Sessions"
    PROMPT = "Search by project, host, task or id"
    COLUMNS = (
        Column("", 1),
        Column("session"),
        Column("host", 11, needs=70),
        Column("last step", 10, ">", 90),
        Column("bill", 7, ">"),
        Column("net, est.", 7, ">"),
    )
    _logs: Sequence[LogFile] = ()

    async def on_mount(self) -> None:
        self.set_interval(POLL_S / 5, self.narrow)
        self.call_later(self._begin)

    def key(self, row: SessionChoice) -> Target:
        return row.target

    def cells(self, row: SessionChoice) -> Sequence[Cell]:
        sign, _, style = STATES.get(row.state, ("", "", ""))
        name = [*([("✓ ", "accent")] if row.target == self.app.feed.target else []), *row.name]
        paid, net = ("…" if row.state == "outside" else "", "muted"), ("", "")
        if (bill := row.bill) and bill.steps:
            usd = bill.usd and bill.usd + ((bill.net_usd or 0) if row.state == "outside" else 0)
            paid, net = (dollars(usd), ""), (percent(bill.net_percent, signed=True), signed(bill.net_percent))
        return (sign, style), name, (row.host, "muted"), (ago(row.at) if row.at else "", "muted"), paid, net

    async def narrow(self) -> None:
        query = self.input.value.strip()
        try:
            rows = await self.app.feed.read(lambda: list(self._entries(query)))
        except DoptError as error:
            rows = [Heading([(str(error), "error")])]
        self.table.fill(rows, "Nothing matches.")

    def _begin(self) -> None:
        self.table.go_to(self.app.feed.target)
        if not self.app.demo:
            self.run_worker(self._replay_logs(), group="logs")

    async def _replay_logs(self) -> None:
        feed = self.app.feed
        with suppress(DoptError):
            self._logs = await asyncio.to_thread(feed.outside.logs, feed.store)
        for log in self._logs:
            self.call_later(self.narrow)
            await asyncio.to_thread(feed.outside.replay, log.path)
        self.call_later(self.narrow)

    def _entries(self, query: str) -> Iterator[SessionChoice | Heading]:
        if not query:
            yield SessionChoice(Target(), [(say("Follow the newest"), "bold")])
            yield SessionChoice(Target("next"), [(say("Set up the next session here"), "bold")])
        listed = list_sessions(self.app.feed.store, query)
        entries = []
        for each in listed:
            session = each.session
            lead = ("  " * (each.depth - 1) + "└", "muted") if each.depth else (folder_name(session.workspace), "bold")
            name = [lead, (f" {session.title or session.id}", "" if each.state == "live" else "muted")]
            entries.append(
                SessionChoice(Target("session", session.id), name, each.state, session.host, session.updated, each.bill)
            )
        # Agents without dopt come before the long list of ended ones.
        ended = next((at for at, each in enumerate(listed) if not each.depth and each.state != "live"), len(listed))
        groups = (
            (say("Running"), entries[:ended]),
            (say("Without dopt · read-only, with what it would have saved"), list(self._outside(query.lower()))),
            (say("Earlier"), entries[ended:]),
        )
        for heading, rows in groups:
            if rows:
                yield Heading([(heading, "primary bold")])
                yield from rows

    def _outside(self, query: str) -> Iterator[SessionChoice]:
        for log in self._logs:
            replay = self.app.feed.outside.replays.get(log.path)
            own = next(iter(list_sessions(replay.store)), None) if replay and replay.store else None
            title = (own and own.session.title) or (replay and replay.error) or log.session
            if (
                not (replay and replay.with_dopt)
                and query in f"{log.host} {log.workspace} {log.session} {title}".lower()
            ):
                name = [(folder_name(log.workspace), "bold"), (f" {title}", "muted")]
                yield SessionChoice(
                    Target("log", log=log.path), name, "outside", log.host, log.modified, own.bill if own else None
                )
