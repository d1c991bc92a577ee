import time

import psutil
import pytest

from dopt.core.config.model import Config
from dopt.core.engine.live import upkeep
from dopt.core.store import retention, sessions
from tests.harness import Harness, build_log, dopt


def fill(engine, name, **start):
    agent = Harness(engine, name, **start)
    for seed in range(5):
        agent.use("Bash", f"secret of {name}\n" + build_log(seed, 5000), command="make")
    return agent


def test_purge_gives_the_space_back_and_spares_a_live_family(engine, dopt_home):
    fill(engine, "over").ask("end")
    fill(engine, "child", parent="live").ask("end")
    live = Harness(engine, "live")
    engine.store.query("PRAGMA wal_checkpoint(TRUNCATE)")
    before = retention.size_bytes()
    assert dopt("purge", input="n\n").returncode == 1
    assert "deleted 1 session" in dopt("purge", "--yes").stdout
    assert retention.size_bytes() < 0.6 * before
    assert b"secret of over" not in b"".join(path.read_bytes() for path in dopt_home.glob("store.db*"))
    assert live.ask("call", tool="recover", arguments={"id": "r6", "lines": 1})["text"] == "secret of child"


def test_only_sessions_idle_past_the_retention_expire_and_their_ids_are_not_reused(engine, store):
    Harness(engine, "recent").ask("end")
    Harness(engine, "idle but live")
    old = Harness(engine, "old")
    old.idle(1)
    old.ask("end")
    store.query("UPDATE sessions SET updated = ? WHERE id != 'recent'", time.time() - 31 * retention.DAY_S)
    upkeep(Config())
    assert {session.id for session in sessions.newest(store, 9)} == {"recent", "idle but live"}
    new = Harness(engine, "new")
    new.idle(1)
    assert new.last["id"] != old.last["id"]


def names(store):
    return {session.id for session in sessions.select(store, "1")}


def test_a_source_is_kept_for_as_long_as_a_fork_of_it_is(engine, store):
    for name, parent in (("first", None), ("helper", "first"), ("second", None), ("other", None)):
        Harness(engine, name, parent=parent).ask("end")
    third = Harness(engine, "third")
    sessions.set_source(store, "second", "first")
    sessions.set_source(store, "third", "second")
    assert sessions.lineage(store, "third") == {"first", "helper", "second", "third"}
    assert sessions.lineage(store, "helper") == {"first", "helper"}
    retention.purge(store)
    assert names(store) == {"first", "helper", "second", "third"}
    third.ask("end")
    assert retention.purge(store, only="first").deleted == []
    assert len(retention.purge(store).deleted) == 4


def test_an_ephemeral_session_has_no_title_and_goes_with_its_subagents(engine, store):
    Harness(engine, "lasting").ask("end")
    top, child = Harness(engine, "top"), Harness(engine, "child", parent="top")
    sessions.set_ephemeral(store, "top")
    for agent in (top, child):
        agent.user("a private question")
        agent.idle(1)
    assert {session.title for session in sessions.select(store, "1")} == {""}
    retention.forget_ephemeral(store, "child")
    retention.forget_ephemeral(store, "lasting")
    assert names(store) == {"lasting", "top", "child"}
    retention.forget_ephemeral(store, "top")
    assert (names(store), store.query("SELECT * FROM originals")) == ({"lasting"}, [])


def test_upkeep_forgets_an_ephemeral_session_whose_sidecar_was_killed(engine, store):
    for name in ("killed", "restarting", "running"):
        Harness(engine, name)
        sessions.set_ephemeral(store, name)
    store.query("UPDATE sessions SET pid_started = 0 WHERE id != 'running'")
    store.query("UPDATE sessions SET updated = updated - ? WHERE id != 'restarting'", retention.RESTART_GRACE_S + 1)
    retention.forget_abandoned(store)
    assert names(store) == {"restarting", "running"}


@pytest.mark.skipif(not psutil.LINUX, reason="it stands in for /proc/stat")
@pytest.mark.parametrize("step_s", [3, -3600])
def test_a_session_stays_live_when_the_clock_is_set(engine, store, monkeypatch, step_s):
    Harness(engine, "running")
    created, booted = psutil.Process().create_time(), psutil.boot_time()
    monkeypatch.setattr(psutil._pslinux, "boot_time", lambda: booted + step_s)  # what the kernel then reports
    assert psutil.Process().create_time() == pytest.approx(created + step_s, abs=0.1)
    assert retention.purge(store).deleted == []
