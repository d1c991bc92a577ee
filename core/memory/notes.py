"""One workspace's memory: writing notes, recalling them, and showing them to a person."""

import hashlib
import os
import sqlite3
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from dopt.core.base.errors import DoptError
from dopt.core.base.home import home
from dopt.core.calls.user_text import typed
from dopt.core.config.model import Config
from dopt.core.memory import markdown
from dopt.core.memory.file import MemoryFile, stamp
from dopt.core.memory.index import VERSION, Index, opened
from dopt.core.memory.markdown import Note, Parser, Role, Section
from dopt.core.memory.recall import Recalled, recall
from dopt.core.memory.secrets import mask
from dopt.core.memory.summary import summarise

__all__ = ["Memory", "Note", "Recalled"]

MAX_NOTE_CHARS = 50_000
T = TypeVar("T")


class Memory:
    """Where notes cannot or must not be written, writing does nothing and `problem` says why."""

    def __init__(self, workspace: Path, config: Config) -> None:
        self._file = MemoryFile(workspace)
        self._config = config
        name = hashlib.blake2b(os.fsencode(self._file.workspace), digest_size=12).hexdigest()
        self._index_path = home() / "memory" / f"{name}.{VERSION}.db"

    def write_user(self, session: str, host: str, turn: int, text: str) -> None:
        text = typed(text)
        kept = mask(text[: MAX_NOTE_CHARS + 5000])  # masked first, so that the cut cannot halve a secret
        cut = len(kept) > MAX_NOTE_CHARS or len(text) > MAX_NOTE_CHARS + 5000
        self._write(session, host, "user", turn, kept[:MAX_NOTE_CHARS] + "\n(cut here)" * cut)

    def write_turn(self, session: str, host: str, turn: int, prose: list[str]) -> None:
        self._write(session, host, "agent", turn, summarise([mask(text[:MAX_NOTE_CHARS]) for text in prose]))

    def recall(self, session: str, text: str, *, first_turn_in_context: int, already: Collection[str]) -> Recalled:
        with suppress(OSError):
            if self._present() and (self._config.recall_tracked or not self._file.foreign()):
                name, text = markdown.one_line(session), typed(text)
                return self._using(
                    lambda index: recall(index, self._config, name, text, first_turn_in_context, already)
                )
        return Recalled()

    def search(self, query: str, limit: int = 50) -> list[Note]:
        """Newest first. A link is not followed without the user's consent: it may lead to any of their files."""
        if not self._present() or (self._file.linked() and not self._config.recall_tracked):
            return []
        return self._using(lambda index: index.search(query, limit))

    def forget(self, key: str) -> None:
        def remove(index: Index) -> None:
            if reason := self._file.unwritable():
                raise DoptError(f"{self._file.path} {reason}, so dopt does not change it")
            lines = self._file.lines()
            gone = {number for note, span in Parser(lines) if note.key == key for number in span}
            if not gone:
                raise DoptError(f"no note {key} in {self._file.path}; it may have been edited since")
            gone |= {number - 1 for number in gone if number and not lines[number - 1].strip()}
            self._file.replace([line for number, line in enumerate(lines) if number not in gone])
            self._catch_up(index)

        self._using(remove)

    def problem(self) -> str | None:
        try:
            reason = self._file.unwritable()
            if reason and self._file.foreign() and not self._config.recall_tracked:
                return f"{self._file.path} {reason}: nothing is written, and recall needs recall_tracked = true"
            self._file.check()
        except OSError as error:
            return f"cannot use {self._file.path}: {error.strerror}"
        except DoptError as error:
            return str(error)
        return reason and f"{self._file.path} {reason}: nothing is written"

    def close(self) -> None:
        """Indexes hold copies of notes, so they expire like the rest of dopt's data."""
        with suppress(OSError):
            for path in self._index_path.parent.iterdir():
                if time.time() - path.stat().st_mtime > self._config.retention_days * 86400:
                    path.unlink()

    def _present(self) -> bool:
        if os.path.exists(self._file.path):  # noqa: PTH110 - Path.exists raises on a folder that may not be read
            return True
        with suppress(OSError):
            self._index_path.unlink()  # who deletes the file means the notes to be gone
        return False

    def _write(self, session: str, host: str, role: Role, turn: int, text: str) -> None:
        section = Section(time.strftime("%Y-%m-%d"), markdown.one_line(session))
        note = markdown.note(section, role, max(turn, 0), markdown.clean(text))

        def append(index: Index) -> None:
            if index.by_key([note.key]):
                return
            before = int(index.stamp.partition(" ")[0] or 0)
            heading = markdown.render_section(section, host) if index.last_section != section else ""
            added = self._file.append(("" if before else markdown.PREAMBLE) + heading + markdown.render_note(note))
            if (after := stamp(self._file.path)).startswith(f"{before + added} "):  # else an editor wrote as well
                index.append(note)
                index.mark(after, section)

        with suppress(OSError):
            if note.text and not self._file.unwritable():
                self._using(append)

    def _using(self, action: Callable[[Index], T], *, rebuilt: bool = False) -> T:
        try:
            with opened(self._index_path) as index:
                self._catch_up(index)
                return action(index)
        except sqlite3.Error as error:
            if rebuilt or not error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                raise DoptError(f"cannot use the memory index {self._index_path}: {error}") from error
        except OSError as error:
            raise DoptError(f"cannot use {error.filename or self._file.path}: {error.strerror}") from error
        with suppress(OSError):
            self._index_path.unlink()
        return self._using(action, rebuilt=True)

    def _catch_up(self, index: Index) -> None:
        if (now := stamp(self._file.path)) != index.stamp:
            parser = Parser(self._file.lines())
            index.become(note for note, _ in parser)
            index.mark(now, parser.section)
