"""A file of notes together with its index. Every change to the file is made here, under the index's lock."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from dopt.core.base.errors import DoptError
from dopt.core.memory import markdown
from dopt.core.memory.file import NotesFile, stamp
from dopt.core.memory.index import Index, index_path, opened
from dopt.core.memory.markdown import Note, NoteParser, Section

T = TypeVar("T")


class Notebook:
    def __init__(self, file: NotesFile) -> None:
        self.file = file
        self._index_path = index_path(file.path)

    def exists(self) -> bool:
        """If the file has been deleted, so is the index, which holds a copy of the notes."""
        if self.file.exists():
            return True
        self._delete_index()
        return False

    def append(self, note: Note, section: Section, host: str, preamble: str) -> None:
        """A note that is there already is not written twice. `preamble` begins a new file."""

        def append(index: Index) -> None:
            if index.by_key([note.key]):
                return
            size = int(index.stamp.partition(" ")[0] or 0)
            heading = markdown.render_section(section, host) if index.last_section != section else ""
            added = self.file.append(("" if size else preamble) + heading + markdown.render_note(note))
            if (after := stamp(self.file.path)).startswith(f"{size + added} "):  # else an editor wrote as well
                index.append(note)
                index.set_indexed(after, section)

        self.with_index(append)

    def remove(self, is_unwanted: Callable[[Note, Section], bool]) -> int:
        """Gives the number of notes removed. A file with nothing left in it is deleted."""

        def remove(index: Index) -> int:
            lines, removed = markdown.without(self.file.lines(), is_unwanted)
            if markdown.is_empty(lines):
                self.file.delete()
            else:
                self.file.replace(lines)
            self._catch_up(index)
            return removed

        try:
            if not markdown.without(self.file.lines(), is_unwanted)[1]:  # the usual case needs no index
                return 0
            if reason := self.file.why_unwritable():
                raise DoptError(f"{self.file.path} {reason}, so dopt does not change it")
        except OSError as error:
            raise self._unusable(error) from error
        removed = self.with_index(remove)
        self.exists()
        return removed

    def take_over(self, other: "Notebook", preamble: str) -> None:
        """Add the whole text of another file to this one, and only then delete that file."""

        def move(_index: Index) -> None:
            before = stamp(other.file.path)
            moved = "".join(other.file.lines()).removeprefix("\ufeff")
            lines = self.file.lines() or [preamble]
            if moved not in "".join(lines):  # else an earlier move was cut off before its end
                self.file.replace([*lines, markdown.render_moved(other.file.path), moved])
            if stamp(other.file.path) == before:
                other.file.delete()

        self.with_index(move)
        other.exists()

    def with_index(self, action: Callable[[Index], T], *, rebuilt: bool = False) -> T:
        """Run an action on the index, once that is up to date. A damaged index is built anew."""
        try:
            with opened(self._index_path) as index:
                self._catch_up(index)
                return action(index)
        except sqlite3.Error as error:
            if rebuilt or not error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                raise DoptError(f"cannot use the memory index {self._index_path}: {error}") from error
        except OSError as error:
            raise self._unusable(error) from error
        self._delete_index()
        return self.with_index(action, rebuilt=True)

    def _catch_up(self, index: Index) -> None:
        if (now := stamp(self.file.path)) != index.stamp:
            parser = NoteParser(self.file.lines())
            index.replace_all(note for note, _ in parser)
            index.set_indexed(now, parser.section)

    def _delete_index(self) -> None:
        with suppress(OSError):
            self._index_path.unlink()

    def _unusable(self, error: OSError) -> DoptError:
        return DoptError(f"cannot use {error.filename or self.file.path}: {error.strerror}")
