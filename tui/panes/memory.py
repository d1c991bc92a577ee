"""The workspace's notes."""

from dataclasses import dataclass
from pathlib import Path

from textual.content import Content

from dopt.core.memory.notes import Memory, Note
from dopt.core.verbs import records
from dopt.core.verbs.scope import Answer, Scope
from dopt.core.views.following import NextSessionScope
from dopt.core.views.snapshot import Snapshot
from dopt.tui.actions import bindings
from dopt.tui.panes.pane import ListPane, VerbAsked
from dopt.tui.text import first_words, folder_name, line, lines, paragraph
from dopt.tui.widgets.table import Cell, TableColumn
from dopt.tui.words import phrase, say

PAGE = 100
MAX_SHOWN_CHARS = 5000


@dataclass(frozen=True)
class Notes:
    workspace: str
    found: list[Note]
    searched: bool
    problem: str | None


class MemoryPane(ListPane[Notes, Note]):
    HELP = phrase(
        "Your messages and a summary of each turn, from the file that `dopt memory` names. Notes that match a new "
        "message are added to it as background. You can also edit that file."
    )
    DETAIL = phrase("Note")
    SEARCH = phrase("Search the notes")
    BINDINGS = bindings("memory")
    _query, _limit = "", PAGE

    def read(self, scope: Scope, snapshot: Snapshot) -> Notes:
        workspace = snapshot.summary.workspace or scope.workspace
        notebook = Memory(Path(workspace), scope.config)
        return Notes(workspace, notebook.search(self._query, self._limit), bool(self._query), notebook.problem())

    def columns(self, width: int) -> list[TableColumn[Note]]:
        return [
            TableColumn(say("date"), lambda row: (row.date, "$muted"), 10),
            TableColumn(say("from"), _author, 6),
            TableColumn(say("note"), lambda row: first_words(row.text)),
        ]

    def rows(self, data: Notes) -> tuple[list[Note], str]:
        empty = (
            say("No note matches.") if data.searched else say("No notes yet. They are written as you talk to an agent.")
        )
        return data.found, data.problem or empty

    def key(self, row: Note) -> str:
        return row.key

    def summary(self, data: Notes) -> Content:
        if data.problem:
            return line((f"! {data.problem}", "$warning"))
        count = f"{len(data.found)}{'+' if len(data.found) >= self._limit else ''}"
        return line((say("notes of {project}: {n}", project=folder_name(data.workspace), n=count), "$muted"))

    def details(self, row: Note, width: int) -> Content:
        source = say("turn {n} of session {id}", n=row.turn, id=row.session) if row.session else say("written by hand")
        text = row.text[:MAX_SHOWN_CHARS] + ("…" if len(row.text) > MAX_SHOWN_CHARS else "")
        return lines([paragraph(text), line((source, "$muted"))])

    def on_input_changed(self) -> None:
        self._query, self._limit = self.search.value.strip(), PAGE

    def on_keyed_table_moved(self) -> None:
        if self.table.cursor_row + PAGE // 4 >= self._limit:
            self._limit *= 2
            self.app.feed.want()

    def action_forget(self) -> None:
        if (note := self.table.current) and (data := self.data):

            def forget(at: Scope) -> Answer:
                return records.memory(NextSessionScope(at.store, at.config, data.workspace), forget=note.key)

            question = say("Forget this note? This cannot be undone.") + f"\n\n{first_words(note.text)[:160]}"
            self.post_message(VerbAsked(forget, question))


def _author(note: Note) -> Cell:
    return (say("you"), "$accent") if note.role == "user" else (say("agent"), "$secondary")
