"""The workspace's notes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dopt.core.memory.notes import Memory, Note
from dopt.core.verbs import records
from dopt.core.verbs.scope import Scope
from dopt.core.views.following import NextSessionScope
from dopt.core.views.summary import SessionSummary
from dopt.tui.actions import bindings
from dopt.tui.lines import Line, first_words, fit, folder_name, wrap
from dopt.tui.panes.pane import Asked, ListPane
from dopt.tui.widgets.table import Cell, Column, Heading
from dopt.tui.words import say

PAGE = 100
MAX_SHOWN_CHARS = 5000


@dataclass(frozen=True)
class Notes:
    workspace: str
    found: list[Note]
    searched: bool
    problem: str | None


class MemoryPane(ListPane[Notes, Note]):
    HELP = (
        "Your messages and a summary of each turn, from the file that `dopt memory` names. Notes that match a new "
        "message are added to it as background. You can also edit that file."
    )
    ENTER = "Read"
    DETAIL = "Note"
    SEARCH = "Search the notes"
    BINDINGS = bindings("memory")
    COLUMNS = (Column("date", 10), Column("from", 6), Column("note"))
    _query, _limit = "", PAGE

    def read(self, scope: Scope, summary: SessionSummary) -> Notes:
        workspace = (summary.shown and summary.shown.workspace) or scope.workspace
        notebook = Memory(Path(workspace), scope.config)
        return Notes(workspace, notebook.search(self._query, self._limit), bool(self._query), notebook.problem())

    def rows(self, data: Notes) -> tuple[list[Note | Heading], str]:
        empty = "No note matches." if data.searched else "No notes yet. They are written as you talk to an agent."
        return [*([Heading([(f"! {data.problem}", "warning")])] if data.problem else []), *data.found], empty

    def key(self, row: Note) -> str:
        return row.key

    def cells(self, row: Note) -> Sequence[Cell]:
        author = (say("you"), "accent") if row.role == "user" else (say("agent"), "secondary")
        return (row.date, "muted"), author, first_words(row.text)

    def summary(self, data: Notes, width: int) -> Line:
        count = f"{len(data.found)}{'+' if len(data.found) >= self._limit else ''}"
        return fit([(f"{say('{n} notes', n=count)} · {folder_name(data.workspace)} ", "muted")], width, ">")

    def details(self, row: Note, width: int) -> list[Line]:
        source = say("turn {n} of session {id}", n=row.turn, id=row.session) if row.session else say("written by hand")
        text = row.text[:MAX_SHOWN_CHARS] + ("…" if len(row.text) > MAX_SHOWN_CHARS else "")
        return [*wrap(text, width), [], *wrap(source, width, "muted")]

    def on_input_changed(self) -> None:
        self._query, self._limit = self.search.value.strip(), PAGE

    def on_table_moved(self) -> None:
        if self.table.cursor + PAGE // 4 >= self._limit:
            self._limit *= 2
            self.app.feed.want()

    def action_forget(self) -> None:
        if (note := self.table.current) and (data := self.data):
            question = say("Forget this note? This cannot be undone.") + f"\n\n{first_words(note.text)[:160]}"
            self.post_message(
                Asked(
                    lambda at: records.memory(NextSessionScope(at.store, at.config, data.workspace), forget=note.key),
                    question,
                )
            )
