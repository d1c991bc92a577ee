"""A full-text index of one notes file, which can always be rebuilt. Its write lock also guards changes to the file."""

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from json import dumps
from pathlib import Path

from dopt.core.base.home import home, private_folder
from dopt.core.memory.file import path_digest
from dopt.core.memory.markdown import Note, Section, clean
from dopt.core.memory.terms import terms

VERSION = 2  # part of the file's name: raise it when the tables or the terms change
BUSY_S = 5.0
_TABLES = (
    "CREATE TABLE state (stamp, date, session, expires, notes)",
    "INSERT INTO state VALUES ('', '', '', 0, 0)",
    "CREATE TABLE notes (id INTEGER PRIMARY KEY, key UNIQUE, session, date, role, turn, text, position)",
    "CREATE INDEX by_position ON notes (position)",
    "CREATE INDEX by_turn ON notes (session, turn)",
    "CREATE VIRTUAL TABLE words USING fts5(terms, content='', tokenize='ascii')",
    # FTS5 counts a term's notes by reading them all, which is too slow for common terms.
    "CREATE TABLE term_counts (term PRIMARY KEY, notes) WITHOUT ROWID",
)
_NOTE = "SELECT key, session, date, role, turn, text FROM notes"


def index_folder() -> Path:
    return home() / "memory"


def index_path(notes: Path) -> Path:
    return index_folder() / f"{path_digest(notes)}.{VERSION}.db"


def delete_stale_indexes(unchanged_since: float = 0) -> None:
    """Those of another version, and those not changed since a time. An index holds a copy of its notes."""
    for path in index_folder().glob("*.db"):
        with suppress(OSError):
            if path.suffixes[0] != f".{VERSION}" or path.stat().st_mtime < unchanged_since:
                path.unlink()


@contextmanager
def opened(path: Path) -> Iterator["Index"]:
    """One locked transaction. Nothing stays open between uses, so the file may be deleted at any time."""
    if not path.exists():
        private_folder(path.parent)
        path.touch(mode=0o600)
    with closing(sqlite3.connect(path, timeout=BUSY_S, isolation_level=None)) as connection:
        connection.executescript("PRAGMA synchronous = OFF; PRAGMA secure_delete = ON; BEGIN IMMEDIATE")
        if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
            for statement in _TABLES:
                connection.execute(statement)
        yield Index(connection)
        connection.execute("COMMIT")


class Index:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._execute, self._execute_many = connection.execute, connection.executemany
        self.stamp: str
        self.size: int
        self.stamp, date, session, expires, self.size = self._execute("SELECT * FROM state").fetchone()
        self.last_section = Section(date, session, bool(expires))

    def set_indexed(self, stamp: str, last_section: Section) -> None:
        """Record which state of the file is indexed."""
        self.stamp, self.last_section = stamp, last_section
        self._execute(
            "UPDATE state SET stamp = ?, date = ?, session = ?, expires = ?, notes = ?",
            (stamp, last_section.date, clean(last_section.session), last_section.expires, self.size),
        )

    def append(self, note: Note) -> None:
        (last,) = self._execute("SELECT coalesce(max(position), 0) FROM notes").fetchone()
        self._add([(last + 1, note)])

    def replace_all(self, notes: Iterable[Note]) -> None:
        """Make the index hold just these notes. Only those that differ are indexed again."""
        wanted = {note.key: (position, note) for position, note in enumerate(notes)}
        indexed = {
            key: (number, position, date)
            for key, number, position, date in self._execute("SELECT key, id, position, date FROM notes")
        }
        self._remove([number for key, (number, _, _) in indexed.items() if key not in wanted])
        self._execute_many(
            "UPDATE notes SET position = ?, date = ? WHERE id = ?",
            [
                (position, note.date, indexed[key][0])
                for key, (position, note) in wanted.items()
                if key in indexed and indexed[key][1:] != (position, note.date)
            ],
        )
        self._add(
            (position, replace(note, session=clean(note.session), text=clean(note.text)))
            for key, (position, note) in wanted.items()
            if key not in indexed
        )

    def note_counts(self, words: Collection[str]) -> dict[str, int]:
        """In how many notes each of these terms is, if in any."""
        found = self._execute(
            "SELECT * FROM term_counts WHERE term IN (SELECT value FROM json_each(?))", (dumps([*words]),)
        )
        return dict(found)

    def best(
        self, words: Iterable[str], scanned: int, limit: int, session: str, before_turn: int
    ) -> list[tuple[Note, float]]:
        """The best notes by BM25, with their scores, out of the newest `scanned` notes that hold any of the terms.

        Of `session`, only turns before `before_turn` count.
        """
        rows = self._execute(
            "SELECT rowid, -rank FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT ?",
            (" OR ".join(f'"{word}"' for word in words), scanned),
        ).fetchall()
        in_context = set(self._execute("SELECT id FROM notes WHERE session = ? AND turn >= ?", (session, before_turn)))
        best = sorted((row for row in rows if row[:1] not in in_context), key=lambda row: -row[1])[:limit]
        return [(Note(*self._execute(f"{_NOTE} WHERE id = ?", (number,)).fetchone()), score) for number, score in best]

    def by_key(self, keys: Collection[str]) -> list[Note]:
        rows = self._execute(f"{_NOTE} WHERE key IN (SELECT value FROM json_each(?))", (dumps([*keys]),))
        return [Note(*row) for row in rows]

    def search(self, query: str, limit: int) -> list[Note]:
        """The newest notes with every term, the last perhaps half typed; failing that, with the text itself."""
        rows = []
        if words := terms(query):
            rows = self._execute(
                f"{_NOTE} WHERE id IN (SELECT rowid FROM words WHERE words MATCH ?) ORDER BY position DESC LIMIT ?",
                (" ".join(f'"{word}"' for word in words[:50]) + "*", limit),
            ).fetchall()
        rows = (
            rows
            or self._execute(
                f"{_NOTE} WHERE instr(lower(text), lower(?)) ORDER BY position DESC LIMIT ?",
                (clean(query).strip(), limit),
            ).fetchall()
        )
        return [Note(*row) for row in rows]

    def _add(self, notes: Iterable[tuple[int, Note]]) -> None:
        counts: Counter[str] = Counter()
        for position, note in notes:
            added = self._execute(
                "INSERT OR IGNORE INTO notes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                (note.key, note.session, note.date, note.role, note.turn, note.text, position),
            )
            if added.rowcount:
                words = terms(note.text)
                self._execute("INSERT INTO words (rowid, terms) VALUES (?, ?)", (added.lastrowid, " ".join(words)))
                counts.update(set(words))
                self.size += 1
        self._execute_many(
            "INSERT INTO term_counts VALUES (?, ?) ON CONFLICT (term) DO UPDATE SET notes = notes + excluded.notes",
            counts.items(),
        )

    def _remove(self, numbers: list[int]) -> None:
        counts: Counter[str] = Counter()
        for number in numbers:
            words = terms(self._execute("SELECT text FROM notes WHERE id = ?", (number,)).fetchone()[0])
            self._execute("INSERT INTO words (words, rowid, terms) VALUES ('delete', ?, ?)", (number, " ".join(words)))
            self._execute("DELETE FROM notes WHERE id = ?", (number,))
            counts.update(set(words))
        if numbers:
            self.size -= len(numbers)
            self._execute_many(
                "UPDATE term_counts SET notes = notes - ? WHERE term = ?", [(n, term) for term, n in counts.items()]
            )
            self._execute("DELETE FROM term_counts WHERE notes <= 0")
            self._execute(
                "INSERT INTO words (words) VALUES ('optimize')"
            )  # or the words of a forgotten note would stay
