"""Deletes the notes of sessions that the store no longer has. What a person wrote into a file always stays."""

import math
import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from dopt.core.base.errors import DoptError
from dopt.core.config.model import Config
from dopt.core.memory.file import NotesFile, notes_folder
from dopt.core.memory.index import delete_stale_indexes
from dopt.core.memory.markdown import Note, NoteParser, Section, one_line
from dopt.core.memory.notebook import Notebook
from dopt.core.memory.workspace_file import WorkspaceFile
from dopt.core.store import sessions
from dopt.core.store.database import Store
from dopt.core.store.retention import idle_since


@dataclass
class PurgedNotes:
    count: int = 0
    hand_written: list[Path] = field(default_factory=list)  # files that still hold what a person wrote
    problems: list[str] = field(default_factory=list)


def expire_notes(store: Store, config: Config, workspaces: Iterable[str]) -> None:
    """Only sections whose heading says `expires`. Those of dopt 0.1, which were to stay for good, do not."""
    is_old = _older_than(config.retention_days)
    _remove(store, workspaces if config.memory_in_workspace else (), lambda each: each.expires and is_old(each))
    delete_stale_indexes(idle_since(config.retention_days))


def purge_notes(
    store: Store, workspaces: Iterable[str], deleted: Collection[str], *, idle_days: float | None
) -> PurgedNotes:
    """The notes of the `deleted` sessions; unless `idle_days` is None, also any others of at least that age."""
    names = set(map(one_line, deleted))
    is_old = _older_than(idle_days) if idle_days is not None else lambda _section: False
    purged = _remove(store, workspaces, lambda section: section.session in names or is_old(section))
    delete_stale_indexes(math.inf if idle_days == 0 else 0)
    return purged


def _older_than(days: float) -> Callable[[Section], bool]:
    if not days:
        return lambda _section: True
    first_kept_day = time.strftime("%Y-%m-%d", time.localtime(max(idle_since(days), 0)))
    return lambda section: section.date < first_kept_day


def _remove(store: Store, workspaces: Iterable[str], is_due: Callable[[Section], bool]) -> PurgedNotes:
    purged = PurgedNotes()
    stored = {one_line(session.id) for session in sessions.select(store, "1")}

    def is_unwanted(note: Note, section: Section) -> bool:
        if not note.session or note.session in stored or not is_due(section):
            return False
        return sessions.find(store, note.session) is None  # it may have started since the list was read

    files = [NotesFile(path) for path in sorted(notes_folder().glob("*.md"))]
    files += [WorkspaceFile(Path(folder)) for folder in sorted(set(workspaces))]
    for file in files:
        try:
            if not file.exists() or (isinstance(file, WorkspaceFile) and file.why_untrusted()):
                continue
            purged.count += Notebook(file).remove(is_unwanted)
            if any(not note.session for note, _ in NoteParser(file.lines())):
                purged.hand_written.append(file.path)
        except (DoptError, OSError) as error:  # the other files are still done
            purged.problems.append(str(error))
    return purged
