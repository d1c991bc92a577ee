import time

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
    retention.expire(store, 30)
    assert {session.id for session in sessions.newest(store, 9)} == {"recent", "idle but live"}
    new = Harness(engine, "new")
    new.idle(1)
    assert new.last["id"] != old.last["id"]
