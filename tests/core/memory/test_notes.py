import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dopt.core.base.errors import DoptError
from dopt.core.config.model import Config
from dopt.core.memory import markdown
from dopt.core.memory.file import NotesFile
from dopt.core.memory.notes import MAX_NOTE_CHARS, Memory
from tests.core.memory.conftest import FACT, QUESTION, recalled, texts


def test_sessions_that_take_turns_keep_their_own_notes(memory, file):
    memory.write_user("a", "dsh", 1, "first of a")
    memory.write_turn("a", "dsh", 1, ["The lock was held twice."])
    memory.write_user("b", "codex", 1, "first of b")
    memory.write_user("a", "dsh", 2, "second of a")
    assert file.read_text().count("\n## ") == 3
    file.write_text(file.read_text() + "\n")
    assert [(note.session, note.role, note.turn) for note in memory.search("")] == [
        ("a", "user", 2),
        ("b", "user", 1),
        ("a", "agent", 1),
        ("a", "user", 1),
    ]


@given(
    st.lists(st.text() | st.sampled_from(["## x", "### User, turn 9", "> q", "<!--", "\n", "\r", "```"])).map("".join),
    st.text(),
)
def test_any_message_reads_back_as_one_note(text, session):
    section = markdown.Section("2026-01-02", markdown.one_line(session), expires=True)
    note = markdown.note(section, "user", 3, markdown.clean(text))
    written = (
        markdown.render_preamble(Path(session)) + markdown.render_section(section, session) + markdown.render_note(note)
    )
    assert [found for found, _ in markdown.NoteParser(written.split("\n"))] == ([note] if note.text else [])


@given(
    st.lists(st.text() | st.sampled_from(["## 2026-01-02 x session s", "### Agent, turn 1", "> a", "", "<!--", "- b"]))
)
def test_notes_of_any_file_never_overlap(lines):
    numbers = [number for _, span in markdown.NoteParser(lines) for number in span]
    assert numbers == sorted(set(numbers))


def test_appending_does_not_read_the_file_again(memory, workspace, monkeypatch):
    memory.write_user("a", "dsh", 1, "hello there")
    monkeypatch.delattr(NotesFile, "lines")
    Memory(workspace, Config()).write_user("b", "dsh", 1, FACT)
    assert "5433" in recalled(memory, QUESTION).text


def test_an_edit_of_the_same_size_is_seen(memory, file):
    memory.write_user("a", "dsh", 1, FACT)
    file.write_text(file.read_text().replace("5433", "6000"))
    assert "6000" in recalled(memory, QUESTION).text
    assert texts(memory, "5433") == []


@pytest.mark.parametrize("start, end", [("", "\n"), ("\ufeff", "\r\n"), ("", "\r"), ("", "  \n")])
def test_a_file_as_people_save_it_reads_and_grows_like_a_clean_one(memory, file, start, end):
    memory.write_user("a", "dsh", 1, "one\n\n  two")
    before = memory.search("")
    file.write_bytes((start + file.read_text().rstrip().replace("\n", end)).encode())
    assert memory.search("") == before
    memory.write_user("a", "dsh", 2, "three")
    os.utime(file, (1, 1))
    assert texts(memory) == ["three", "one\n\n  two"]


def test_what_a_person_adds_is_recalled_in_any_session(memory, file):
    memory.write_user("a", "dsh", 1, "hello there")
    file.write_text(f"{file.read_text()}\n- {FACT}\n- Lunch is at noon\n")
    found = recalled(memory, QUESTION, session="a").text
    assert "5433" in found and "Lunch" not in found


def test_a_file_in_another_encoding_is_named_and_left_alone(memory, file):
    file.parent.mkdir(parents=True)
    file.write_text(FACT, encoding="utf-16")
    with pytest.raises(DoptError, match="UTF-8"):
        memory.write_user("a", "dsh", 1, "hello")
    assert "UTF-8" in memory.problem()
    assert file.read_text(encoding="utf-16") == FACT


def test_forgetting_takes_one_note_out_of_file_and_index(memory, file, dopt_home):
    memory.write_user("a", "dsh", 1, "first")
    file.write_bytes(file.read_bytes() + b"\ncaf\xe9 stays\n")
    before = file.read_bytes()
    memory.write_user("a", "dsh", 2, "the zanzibar matter")
    memory.forget(memory.search("zanz")[0].key)
    assert file.read_bytes() == before
    assert not any(b"zanzibar" in path.read_bytes() for path in (dopt_home / "memory").iterdir())
    with pytest.raises(DoptError, match="no note"):
        memory.forget("nothing")


def test_deleting_the_file_deletes_its_index(memory, file, dopt_home):
    memory.write_user("a", "dsh", 1, FACT)
    file.unlink()
    assert recalled(memory, QUESTION).text == ""
    assert list((dopt_home / "memory").iterdir()) == []


@pytest.mark.parametrize("damage", [lambda data: b"junk" * 999, lambda data: data[:5000], lambda data: b""])
def test_a_damaged_index_is_rebuilt(memory, dopt_home, damage):
    memory.write_user("a", "dsh", 1, FACT)
    (index,) = (dopt_home / "memory").iterdir()
    index.write_bytes(damage(index.read_bytes()))
    assert texts(memory) == [FACT]


def test_looking_creates_nothing(memory, workspace, dopt_home):
    assert (memory.search(""), recalled(memory, QUESTION).text, memory.problem()) == ([], "", None)
    assert list(workspace.iterdir()) == [] and not dopt_home.exists()


def test_a_read_only_file_still_recalls(memory, file, monkeypatch):
    memory.write_user("a", "dsh", 1, FACT)
    monkeypatch.setattr(os, "access", lambda *_: False)  # permissions do not bind root
    memory.write_user("b", "dsh", 1, "not kept")
    assert "read-only" in memory.problem() and "not kept" not in file.read_text()
    assert "5433" in recalled(memory, QUESTION).text


def test_a_file_in_the_folders_place_is_named(memory, file):
    file.parent.parent.mkdir()
    file.parent.write_text("mine")
    memory.write_user("a", "dsh", 1, FACT)
    assert "blocked" in memory.problem() and file.parent.read_text() == "mine"


def test_sidecars_append_at_once(memory, workspace, file):
    script = (
        "import sys, pathlib; from dopt.core.memory.notes import Memory; from dopt.core.config.model import Config\n"
        "for turn in range(30): Memory(pathlib.Path(), Config()).write_user(sys.argv[1], 'dsh', turn, sys.argv[1])"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script, name]) for name in "abcd"]
    assert [writer.wait() for writer in writers] == [0] * 4
    indexed = memory.search("", 1000)
    assert len(indexed) == 120 and all(note.session == note.text for note in indexed)
    assert [note for note, _ in markdown.NoteParser(file.read_text().split("\n"))] == indexed[::-1]


def test_a_typed_key_is_masked_in_the_file(memory, file):
    memory.write_user("a", "dsh", 1, "log in with password: hunter2 and sk-abc123abc123abc123")
    memory.write_turn("a", "dsh", 1, ["The cause was DB_PASSWORD=hunter2 in the file."])
    assert "hunter2" not in file.read_text() and "abc123" not in file.read_text()


def test_what_the_host_says_in_the_users_name_is_not_kept(memory):
    memory.write_user("a", "claude", 1, "<task-notification>done</task-notification> see the log")
    memory.write_user("a", "claude", 2, "<system-reminder>x</system-reminder>\nfix <b>this</b>")
    assert texts(memory) == ["fix <b>this</b>"]


def test_a_huge_message_is_cut_and_says_so(memory):
    memory.write_user("a", "dsh", 1, "word " * MAX_NOTE_CHARS)
    (text,) = texts(memory)
    assert len(text) < MAX_NOTE_CHARS + 20 and text.endswith("(cut here)")


@pytest.mark.parametrize("query", ['"', "a AND (", "NEAR(x", "*", "%", "\0", "\ud800", "库", "col:x"])
def test_a_query_is_only_text(memory, query):
    memory.write_user("a", "dsh", 1, f"about {query} here")
    memory.write_user("a", "dsh", 2, "unrelated")
    assert memory.search("")[1] in memory.search(query)
