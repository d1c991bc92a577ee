import os
import time

import pytest

from dopt.core.config.file import config_path, load_config
from dopt.core.config.model import Config
from dopt.core.engine.live import upkeep
from dopt.core.memory.notes import Memory
from dopt.core.store import retention, sessions
from tests.core.memory.conftest import FACT, QUESTION, texts
from tests.harness import Harness, dopt

LONG_AGO = time.time() - 40 * retention.DAY_S


def fill(engine, workspace):
    """Sessions `old`, `kept` and `live` are 40 days old, and `recent` is new. A person has edited the file."""
    path = Memory(workspace, engine.config).path
    for name in ("old", "kept", "live", "recent"):
        agent = Harness(engine, name, workspace=str(workspace))
        agent.user(f"words of {name}")
        if name != "live":
            agent.ask("end")
    then = time.strftime("%Y-%m-%d", time.localtime(LONG_AGO))
    text = path.read_text().replace(time.strftime("%Y-%m-%d"), then, 3)
    path.write_text(text.replace("expires · session kept", "session kept").replace("of old\n", "of old\n\nMy own.\n"))
    engine.store.query("UPDATE sessions SET updated = ? WHERE id != 'recent'", LONG_AGO)


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("in_workspace", [False, True])
def test_notes_expire_with_their_session_but_not_what_a_person_wrote_or_kept(make_engine, workspace, in_workspace):
    engine = make_engine(memory_in_workspace=in_workspace)
    fill(engine, workspace)
    upkeep(engine.config)
    assert texts(Memory(workspace, engine.config)) == ["words of recent", "words of live", "words of kept", "My own."]
    assert b"words of old" not in on_disk(workspace.parent)


@pytest.mark.parametrize(
    ("options", "left"),
    [
        ([], ["live"]),
        (["--older-than", "7"], ["recent", "live"]),
        (["--session", "recent"], ["live", "kept", "old"]),
        (["--keep-notes"], ["recent", "live", "kept", "old"]),
    ],
)
def test_purge_takes_the_notes_of_the_sessions_that_it_takes(engine, workspace, memory, options, left):
    fill(engine, workspace)
    done = dopt("purge", "--yes", *options)
    assert f"and {4 - len(left)} notes" in done.stdout
    assert (str(memory.path) in done.stdout) == (options == [])
    assert texts(memory, "words") == [f"words of {name}" for name in left]
    assert texts(memory, "own") == ["My own."]


def test_a_full_purge_leaves_no_word_in_any_file(engine, workspace, tmp_path, dopt_home):
    agent = Harness(engine, workspace=str(workspace))
    agent.user(FACT)
    agent.ask("end")
    Memory(workspace, Config(memory_in_workspace=True)).write_user("unknown to the store", "dsh", 1, FACT)
    dopt("purge", "--yes")
    assert b"staging" not in on_disk(tmp_path)
    assert [*workspace.iterdir(), *(dopt_home / "notes").iterdir()] == []


def test_an_idle_index_expires(memory, dopt_home):
    memory.write_user("a", "dsh", 1, FACT)
    (index,) = (dopt_home / "memory").iterdir()
    os.utime(index, (0, LONG_AGO))
    upkeep(Config())
    assert not index.exists() and texts(memory) == [FACT]


def test_an_ephemeral_session_recalls_notes_and_writes_none(engine, workspace, memory):
    memory.write_user("earlier", "dsh", 1, FACT)
    agent = Harness(engine, workspace=str(workspace))
    sessions.set_ephemeral(engine.store, "s")
    assert "5433" in agent.user(QUESTION)["inject"]
    agent.answer("The port is 5433, because the compose file says so.")
    assert texts(memory) == [FACT]


@pytest.mark.parametrize(
    ("text", "memory_paused"),
    [
        ("retention_days = 365\nlevel = deep\n[modes]\nmemo = false", True),
        ("retention_days = 365\n[modes]\nmemo = false".encode("utf-16"), True),
        (None, True),  # a link to a file that is gone
        ('retention_days = 365\n[modes]\nmemo = "never"', True),
        ("retention_days = 365\n[mode]\nmemo = false", True),
        ("retention_days = 365\nmemo = false", True),
        ('retention_days = "a year"', False),
        ("keep_days = 365", False),
        ("[budgets]\nBash = 3000\nretention_days = 365", False),
    ],
)
def test_a_mistake_in_the_config_deletes_nothing_and_says_so(make_engine, workspace, memory, text, memory_paused):
    fill(make_engine(), workspace)
    if text is None:
        config_path().symlink_to("missing.toml")
    else:
        config_path().write_bytes(text if isinstance(text, bytes) else text.encode())
    config = load_config()
    upkeep(config)
    agent = Harness(make_engine(**vars(config)), "new", workspace=str(workspace))
    agent.user(FACT)
    assert sessions.find(agent.engine.store, "old") and "words of old" in texts(memory)
    assert (FACT not in texts(memory)) == memory_paused
    status = agent.command("status")["text"]
    assert "nothing expires" in status and ("no notes are written" in status) == memory_paused
