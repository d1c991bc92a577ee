"""A list to choose from, narrowed by typing."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, ClassVar, TypeVar

from textual.app import App, ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.widgets import Input

from dopt.tui.widgets.dialogs import Dialog
from dopt.tui.widgets.table import Cell, Column, Table
from dopt.tui.words import say

T = TypeVar("T")


class Picker(Dialog[T]):
    HEADING: ClassVar[str] = ""
    PROMPT: ClassVar[str] = ""
    COLUMNS: ClassVar[Sequence[Column]] = ()
    BINDINGS: ClassVar[list[BindingType]] = [
        ("up", "move(-1)"),
        ("down", "move(1)"),
        ("pageup", "move(-10)"),
        ("pagedown", "move(10)"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.input = Input(placeholder=say(self.PROMPT), compact=True, max_length=10_000, select_on_focus=False)
        self.table: Table[T] = Table(self.COLUMNS, self.cells, self.key, lit=True)
        self.input.cursor_blink = self.table.can_focus = False

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog picker") as box:
            box.border_title, box.border_subtitle = say(self.HEADING), f"↵ {say('Choose')} · esc {say('Close')}"
            yield self.input
            yield self.table

    async def open(self, app: App[None], chosen: Callable[[T | None], Any]) -> None:
        """Returns once it takes keys, so that none typed ahead is lost."""
        await app.push_screen(self, chosen)
        self.set_focus(self.input)

    def cells(self, row: T) -> Sequence[Cell]:
        raise NotImplementedError

    def key(self, row: T) -> Hashable:
        raise NotImplementedError

    async def narrow(self) -> None:
        """Fill the table for what has been typed."""
        raise NotImplementedError

    def action_move(self, rows: int) -> None:
        self.table.action_move(rows)

    async def on_mount(self) -> None:
        await self.narrow()

    async def on_input_changed(self) -> None:
        self.table.fill([], "Loading…")
        await self.narrow()

    def on_input_submitted(self) -> None:
        self.on_table_chosen()

    def on_table_chosen(self) -> None:
        if self.table.current is not None and self.is_active:
            self.dismiss(self.table.current)
