"""The table of agents, and its total."""

from dataclasses import replace
from typing import ClassVar

from rich.cells import cell_len
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup
from textual.content import Content
from textual.reactive import var

from dopt.core.base.display import amount, percent
from dopt.core.protocol.tiers import TIERS
from dopt.core.views.agents import AgentRow, AgentTotal, total_of
from dopt.core.views.snapshot import Snapshot
from dopt.tui import figures
from dopt.tui.feed import Target
from dopt.tui.text import apart, first_that_fits, fit, line, meter
from dopt.tui.widgets.table import Cell, KeyedTable, TableColumn
from dopt.tui.words import phrase, say

NARROW_COLUMNS, HOST_COLUMNS, WIDE_COLUMNS = 88, 124, 150
LEAST_BRANCH_COLUMNS = 6
_NONE = ("-", "$muted")


class AgentTable(KeyedTable[AgentRow]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "screen.sessions", show=False, priority=True),
        Binding("down", "cursor_down", phrase("Choose agent"), key_display="↑↓", priority=True),
    ]

    def __init__(self) -> None:
        super().__init__(self.columns_for, key_of, tight_below=NARROW_COLUMNS, id="agent-table")
        self.selected: str | None = None  # the key of the row whose figures are on screen

    def action_cursor_down(self) -> None:
        self.select_next(1)

    def action_cursor_up(self) -> None:
        self.select_next(-1)

    def select_next(self, way: int) -> None:
        if self.selected is None:
            self.moved()
        else:
            self.move_cursor(row=self.cursor_row + way)

    def on_click(self, event: events.Click) -> None:
        """`DataTable` takes no click while it shows no cursor."""
        if self.selected is None and event.style.meta.get("row", -1) >= 0:
            self.move_cursor(row=event.style.meta["row"])
            self.moved()

    def moved(self) -> None:
        """Not by a message: a tier's key that follows at once must act on this agent already."""
        if row := self.current:
            self.app.feed.select(Target("log", log=row.log) if row.log else Target("session", row.id))
            self.selected = key_of(row)
            self.fill(self.values)

    def columns_for(self, width: int) -> list[TableColumn[AgentRow]]:
        narrow, wide = width < NARROW_COLUMNS, width >= WIDE_COLUMNS
        return [
            TableColumn(say("project") if narrow else say("project and branch"), self._name_of, most=44),
            TableColumn(say("host"), lambda row: (row.host, "$muted"), 8, needs=HOST_COLUMNS),
            TableColumn(say("task"), lambda row: (row.title, "$muted"), needs=176),
            TableColumn(
                say("state"), lambda row: figures.state(row.activity, row.active_at, short=narrow), 9 if narrow else 15
            ),
            TableColumn(
                say("context") if narrow else say("context used"), _context, 24 if wide else 7 if narrow else 12, ">"
            ),
            TableColumn(say("cost so far"), lambda row: _money(row, row.usd), 8, ">", 110),
            TableColumn(
                say("$/hour") if narrow else say("cost/hour"), lambda row: _money(row, row.usd_an_hour), 7, ">"
            ),
            TableColumn(
                say("cache") if narrow else say("cache time"), lambda row: figures.cache_left(row.cold_at), 7, ">"
            ),
            TableColumn(say("tier"), lambda row: _tier(row, named=wide), 13 if wide else 4, "<" if wide else ">"),
            TableColumn(say("dopt saved") if wide else say("saved"), _saved, 15 if wide else 6, ">"),
        ]

    def _name_of(self, row: AgentRow) -> Cell:
        """Where there is little room, whatever tells it from the other agents is the last to go."""
        pointer, host = line(("▶ " if key_of(row) == self.selected else "  ", "$primary")), line((row.host, "$muted"))
        name, twins = (
            line(pointer, figures.agent_name(row)),
            [each for each in self.values if each.project == row.project],
        )

        def drawn(width: int) -> Content:
            if self.layout_width >= HOST_COLUMNS:
                return name
            if self._longest_name + 4 <= width or any(
                each.branch == row.branch and each.host != row.host for each in twins
            ):
                return apart(name, host, width)
            if name.cell_length <= width or width - pointer.cell_length - cell_len(row.project) > LEAST_BRANCH_COLUMNS:
                return name
            if twins[1:] and row.branch:
                return line(pointer, (row.branch, "$secondary"))
            return line(pointer, (row.project or row.id, "bold"))

        return drawn

    @property
    def _longest_name(self) -> int:
        return max(cell_len(f"{each.project or each.id} {each.branch}{each.host}") for each in self.values)


class Agents(VerticalGroup):
    """Shown when there is more than one agent, or one that is not the agent on screen."""

    snapshot: var[Snapshot | None] = var(None, always_update=True)

    def __init__(self) -> None:
        super().__init__(id="agents")
        self.border_title = say("Agents")
        self.table = AgentTable()
        self.total = KeyedTable(
            self._total_columns,
            lambda _: "total",
            tight_below=NARROW_COLUMNS,
            show_header=False,
            show_cursor=False,
            id="total",
        )

    def compose(self) -> ComposeResult:
        yield self.table
        yield self.total

    def watch_snapshot(self, snapshot: Snapshot | None) -> None:
        if snapshot:
            self.display = any(row is not snapshot.selected for row in snapshot.agents)
            self.table.show_cursor = snapshot.selected is not None
            self.table.selected = key_of(snapshot.selected) if snapshot.selected else None
            self.table.fill(snapshot.agents, self.table.selected)
            self.total.fill([total_of(snapshot.agents)])
            if self.display and not self.size.width:  # so that its first layout has the rows
                for table in (self.table, self.total):
                    table.fit_to(self.app.size.width - self.styles.gutter.width)

    def _total_columns(self, width: int) -> list[TableColumn[AgentTotal]]:
        """Under the agents' own columns, by their places."""
        cells = {
            0: lambda total: (f"  {say('all {n}', n=total.agents)}", "bold"),
            3: _waiting,
            5: lambda total: _sum(total, total.usd),
            6: lambda total: _sum(total, total.usd_an_hour),
            9: lambda total: (percent(total.saved_percent), f"{figures.saving_style(total.saved_percent)} bold"),
        }
        return [
            replace(column, cell=cells.get(place, lambda _: ""))  # type: ignore[misc]
            for place, column in enumerate(self.table.columns_for(width))
        ]


def key_of(row: AgentRow) -> str:
    return str(row.log or row.id)


def _waiting(total: AgentTotal) -> Cell:
    wordings = (say("{n} waiting", n=total.waiting), f"◆ {total.waiting}") if total.waiting else ("",)
    return lambda width: first_that_fits(width, *(line((each, "$accent")) for each in wordings))


def _few_digits(usd: float) -> str:
    return f"${usd:,.0f}" if usd >= 100 else f"${usd:.2f}"


def _sum(total: AgentTotal, usd: float | None) -> Cell:
    """`+`: it leaves out an agent whose price is not known."""
    return _NONE if usd is None else (_few_digits(usd) + ("+" if total.unpriced else ""), "bold")


def _money(row: AgentRow, usd: float | None) -> Cell:
    if usd is not None:
        return _few_digits(usd)
    return ("?", "$muted") if row.context_tokens and row.usd is None else _NONE


def _context(row: AgentRow) -> Cell:
    if not row.context_tokens:
        return _NONE
    used, window = amount(round(row.context_tokens, -3) or row.context_tokens).replace(".0k", "k"), row.window_tokens
    if not window:
        return used
    share = row.context_tokens / window
    style = figures.fullness_style(share) if share >= figures.NEARLY_FULL else ""
    both = line((used, style), (say(" of {n}", n=amount(window).replace(".0", "")), "$muted"))

    def drawn(width: int) -> Content:
        if width < 12:
            return line((f"{share:.0%}", style))
        return both if width < 20 else line(meter(share, width - 13, figures.fullness_style(share)), fit(both, 13, ">"))

    return drawn


def _tier(row: AgentRow, *, named: bool) -> Cell:
    if row.level is None:
        return _NONE
    return line(str(row.level), (f" {say(TIERS[row.level].name)}" if named else "", "$muted"))


def _saved(row: AgentRow) -> Cell:
    return figures.could_save(row.saved_percent) if row.log else figures.saving(row.saved_percent)
