"""A project's memory, as seen from one workspace: writing notes, recalling them, and showing them to a person."""

import os
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from dopt.core.base.errors import DoptError
from dopt.core.base.project import project_of
from dopt.core.calls.user_text import typed
from dopt.core.config.model import Config
from dopt.core.memory import markdown, recall
from dopt.core.memory.file import NotesFile, notes_path
from dopt.core.memory.index import delete_stale_indexes
from dopt.core.memory.markdown import Note, Role, Section
from dopt.core.memory.notebook import Notebook
from dopt.core.memory.recall import Recalled
from dopt.core.memory.secrets import mask
from dopt.core.memory.summary import summarise
from dopt.core.memory.workspace_file import WorkspaceFile

__all__ = ["Memory", "Note", "Recalled"]

MAX_NOTE_CHARS = 50_000
_LONGEST_SECRET_CHARS = 5000


class Memory:
    """There may be two files: the project's, under dopt's home, and the workspace's. Both are read; one is written.

    Where notes cannot or must not be written, writing does nothing and `problem` says why.
    """

    def __init__(self, workspace: Path, config: Config) -> None:
        self._config = config
        self.project = project_of(workspace)
        self._workspace_file = WorkspaceFile(workspace)
        self._at_home = Notebook(NotesFile(notes_path(self.project)))
        self._in_workspace = Notebook(self._workspace_file)
        self._written = self._in_workspace if config.memory_in_workspace else self._at_home
        self.path = self._written.file.path

    def move_from_workspace(self) -> None:
        """Move a file that dopt once wrote in the workspace to dopt's home. One that cannot move is read in place."""
        file = self._workspace_file
        if self._written is self._in_workspace or self._config.memory_paused:
            return
        with suppress(OSError, DoptError):
            # dopt never wrote the file without having git ignore it. Any other was put there by a person.
            if not file.is_ignored() or file.why_unwritable() or not os.access(file.path.parent, os.W_OK):
                return
            if not file.exists():
                file.delete()
            elif not self._at_home.file.why_unwritable():
                self._at_home.take_over(self._in_workspace, markdown.render_preamble(self.project))
                delete_stale_indexes()

    def write_user(self, session: str, host: str, turn: int, text: str) -> None:
        text = typed(text)
        scanned = text[: MAX_NOTE_CHARS + _LONGEST_SECRET_CHARS]  # masked first, so that the cut cannot halve a secret
        kept = mask(scanned)
        if len(kept) > MAX_NOTE_CHARS or len(scanned) < len(text):
            kept = f"{kept[:MAX_NOTE_CHARS]}\n(cut here)"
        self._write(session, host, "user", turn, kept)

    def write_turn(self, session: str, host: str, turn: int, prose: list[str]) -> None:
        self._write(session, host, "agent", turn, summarise([mask(text[:MAX_NOTE_CHARS]) for text in prose]))

    def recall(self, session: str, text: str, *, first_turn_in_context: int, already: Collection[str]) -> Recalled:
        if self._config.memory_paused:
            return Recalled()
        request = recall.RecallRequest(markdown.one_line(session), typed(text), first_turn_in_context, already)
        found = [
            notebook.with_index(lambda index: recall.find_matches(index, self._config, request))
            for notebook in self._notebooks(trusted_only=True)
        ]
        return recall.compose(found, self._config, request)

    def search(self, query: str, limit: int = 50) -> list[Note]:
        """Each file's notes, newest first."""
        found: list[Note] = []
        for notebook in self._notebooks(trusted_only=False):
            found += notebook.with_index(lambda index: index.search(query, limit))
        return list({note.key: note for note in found}.values())[:limit]

    def forget(self, key: str) -> None:
        if not sum(each.remove(lambda note, _: note.key == key) for each in self._notebooks(trusted_only=False)):
            raise DoptError(f"no note {key} in {self.path}; it may have been edited since")

    def problem(self) -> str | None:
        """Why notes are not being written."""
        if self._config.memory_paused:
            return "no notes are written or recalled until the config file is mended"
        try:
            reason = self._written.file.why_unwritable()
            self._written.file.check_readable()
        except OSError as error:
            return f"cannot use {self.path}: {error.strerror}"
        except DoptError as error:
            return str(error)
        return reason and f"{self.path} {reason}: nothing is written"

    def not_recalled(self) -> str | None:
        """Why the workspace has a file of notes that is left out of recall."""
        file = self._workspace_file
        try:
            if not file.exists():
                return None
            if not self._config.recall_tracked and (reason := file.why_untrusted()):
                return f"{file.path} {reason}: it is recalled only with recall_tracked = true"
            file.check_readable()
        except OSError as error:
            return f"cannot use {file.path}: {error.strerror}"
        except DoptError as error:
            return str(error)
        return None

    def _notebooks(self, *, trusted_only: bool) -> list[Notebook]:
        """Those that can be read. A link is not followed without consent: it may lead to any of the user's files."""
        found = [self._at_home] if self._at_home.exists() else []
        file = self._workspace_file
        with suppress(OSError, DoptError):  # `not_recalled` reports it
            if self._in_workspace.exists():
                is_refused = file.why_untrusted() if trusted_only else file.is_linked()
                if self._config.recall_tracked or not is_refused:
                    file.check_readable()
                    found.append(self._in_workspace)
        return sorted(found, key=lambda notebook: notebook is not self._written)

    def _write(self, session: str, host: str, role: Role, turn: int, text: str) -> None:
        section = Section(time.strftime("%Y-%m-%d"), markdown.one_line(session), expires=True)
        note = markdown.note(section, role, max(turn, 0), markdown.clean(text))
        with suppress(OSError):  # `problem` reports it
            if note.text and not (self._config.memory_paused or self._written.file.why_unwritable()):
                self._written.append(note, section, host, markdown.render_preamble(self.project))
