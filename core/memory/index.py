"""A disposable FTS5 index of one memory file. Its write lock also makes sidecars take turns at the file."""

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from json import dumps
from pathlib import Path

from dopt.core.base.home import private_folder
from dopt.core.memory.markdown import Note, Section, clean
from dopt.core.memory.terms import terms

VERSION = 1  # part of the file's name: raise it when the tables or the terms change
BUSY_S = 5.0
_TABLES = (
    "CREATE TABLE state (stamp, date, session, notes)",
    "INSERT INTO state VALUES ('', '', '', 0)",
    "CREATE TABLE notes (id INTEGER PRIMARY KEY, key UNIQUE, session, date, role, turn, text, place)",
    "CREATE INDEX by_place ON notes (place)",
    "CREATE INDEX by_turn ON notes (session, turn)",
    "CREATE VIRTUAL TABLE words USING fts5(terms, content='', tokenize='ascii')",
    # FTS5 counts a term's notes by reading them all, which is too slow for common terms.
    "CREATE TABLE spread (term PRIMARY KEY, notes) WITHOUT ROWID",
)
_NOTE = "SELECT key, session, date, role, turn, text FROM notes"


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
        self._run, self._many = connection.execute, connection.executemany
        self.stamp: str
        self.size: int
        self.stamp, date, session, self.size = self._run("SELECT * FROM state").fetchone()
        self.last_section = Section(date, session)

    def mark(self, stamp: str, last_section: Section) -> None:
        """Record which state of the file is indexed."""
        self.stamp, self.last_section = stamp, last_section
        self._run(
            "UPDATE state SET stamp = ?, date = ?, session = ?, notes = ?",
            (stamp, last_section.date, clean(last_section.session), self.size),
        )

    def append(self, note: Note) -> None:
        (last,) = self._run("SELECT coalesce(max(place), 0) FROM notes").fetchone()
        self._add([(last + 1, note)])

    def become(self, notes: Iterable[Note]) -> None:
        """Index only what an edit changed."""
        wanted = {note.key: (place, note) for place, note in enumerate(notes)}
        held = {
            key: (number, place, date)
            for key, number, place, date in self._run("SELECT key, id, place, date FROM notes")
        }
        self._remove([number for key, (number, _, _) in held.items() if key not in wanted])
        self._many(
            "UPDATE notes SET place = ?, date = ? WHERE id = ?",
            [
                (place, note.date, held[key][0])
                for key, (place, note) in wanted.items()
                if key in held and held[key][1:] != (place, note.date)
            ],
        )
        self._add(
            (place, replace(note, session=clean(note.session), text=clean(note.text)))
            for key, (place, note) in wanted.items()
            if key not in held
        )

    def spread(self, words: Collection[str]) -> dict[str, int]:
        """In how many notes each of these terms is, if in any."""
        found = self._run("SELECT * FROM spread WHERE term IN (SELECT value FROM json_each(?))", (dumps([*words]),))
        return dict(found)

    def best(
        self, words: Iterable[str], among: int, limit: int, session: str, before_turn: int
    ) -> list[tuple[Note, float]]:
        """With their BM25 scores, out of the newest `among` that hold any term; of `session` only earlier turns."""
        rows = self._run(
            "SELECT rowid, -rank FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT ?",
            (" OR ".join(f'"{word}"' for word in words), among),
        ).fetchall()
        in_context = set(self._run("SELECT id FROM notes WHERE session = ? AND turn >= ?", (session, before_turn)))
        best = sorted((row for row in rows if row[:1] not in in_context), key=lambda row: -row[1])[:limit]
        return [(Note(*self._run(f"{_NOTE} WHERE id = ?", (number,)).fetchone()), score) for number, score in best]

    def by_key(self, keys: Collection[str]) -> list[Note]:
        rows = self._run(f"{_NOTE} WHERE key IN (SELECT value FROM json_each(?))", (dumps([*keys]),))
        return [Note(*row) for row in rows]

    def search(self, query: str, limit: int) -> list[Note]:
        """The newest notes with every term, the last perhaps half typed; failing that, with the text itself."""
        rows = []
        if words := terms(query):
            rows = self._run(
                f"{_NOTE} WHERE id IN (SELECT rowid FROM words WHERE words MATCH ?) ORDER BY place DESC LIMIT ?",
                (" ".join(f'"{word}"' for word in words[:50]) + "*", limit),
            ).fetchall()
        rows = (
            rows
            or self._run(
                f"{_NOTE} WHERE instr(lower(text), lower(?)) ORDER BY place DESC LIMIT ?", (clean(query).strip(), limit)
            ).fetchall()
        )
        return [Note(*row) for row in rows]

    def _add(self, notes: Iterable[tuple[int, Note]]) -> None:
        spread: Counter[str] = Counter()
        for place, note in notes:
            added = self._run(
                "INSERT OR IGNORE INTO notes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                (note.key, note.session, note.date, note.role, note.turn, note.text, place),
            )
            if added.rowcount:
                words = terms(note.text)
                self._run("INSERT INTO words (rowid, terms) VALUES (?, ?)", (added.lastrowid, " ".join(words)))
                spread.update(set(words))
                self.size += 1
        self._many(
            "INSERT INTO spread VALUES (?, ?) ON CONFLICT (term) DO UPDATE SET notes = notes + excluded.notes",
            spread.items(),
        )

    def _remove(self, numbers: list[int]) -> None:
        spread: Counter[str] = Counter()
        for number in numbers:
            words = terms(self._run("SELECT text FROM notes WHERE id = ?", (number,)).fetchone()[0])
            self._run("INSERT INTO words (words, rowid, terms) VALUES ('delete', ?, ?)", (number, " ".join(words)))
            self._run("DELETE FROM notes WHERE id = ?", (number,))
            spread.update(set(words))
        if numbers:
            self.size -= len(numbers)
            self._many("UPDATE spread SET notes = notes - ? WHERE term = ?", [(n, term) for term, n in spread.items()])
            self._run("DELETE FROM spread WHERE notes <= 0")
            self._run("INSERT INTO words (words) VALUES ('optimize')")  # or the words of a forgotten note would stay
