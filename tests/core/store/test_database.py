import gzip
import json
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from dopt.core.store.database import Store, StoreError, store_path
from dopt.core.store.schema import MIGRATIONS
from tests.harness import Harness, build_log, dopt, numbered, source

RELEASED_FORMATS = (1,)


def test_data_is_private(engine, dopt_home):
    Harness(engine).idle(1)
    assert stat.S_IMODE(dopt_home.stat().st_mode) == 0o700
    assert {stat.S_IMODE(path.stat().st_mode) for path in dopt_home.iterdir()} == {0o600}


def test_a_store_from_a_newer_version_is_refused_and_not_altered(dopt_home):
    dopt_home.mkdir()
    with closing(sqlite3.connect(store_path())) as newer:
        newer.executescript(f"CREATE TABLE future (x); PRAGMA user_version = {len(MIGRATIONS) + 1}")
    before = store_path().read_bytes()
    with pytest.raises(StoreError, match="newer dopt"):
        Store(store_path()).query("SELECT 1")
    assert "newer dopt" in dopt("level", "2").stderr
    assert store_path().read_bytes() == before


@pytest.mark.parametrize("command", [["status"], ["run", "claude"], ["install", "claude"], ["bridge"]])
def test_too_old_an_sqlite_is_named_at_once(command, dopt_home):
    old = "import sqlite3; sqlite3.sqlite_version_info = (3, 26, 0); from dopt.core.cli.main import main; main()"
    done = subprocess.run([sys.executable, "-P", "-c", old, *command], input="", capture_output=True, text=True)
    assert (done.returncode, "needs 3.34 or later" in done.stderr, dopt_home.exists()) == (1, True, False)


def test_a_failed_transaction_leaves_nothing(store):
    with pytest.raises(StoreError), store.transaction():
        store.query("INSERT INTO settings VALUES ('', 'a', '1')")
        store.query("INSERT INTO settings VALUES ('', 'a', '2')")
    assert store.query("SELECT * FROM settings") == []


@pytest.mark.parametrize("version", RELEASED_FORMATS)
def test_a_store_of_each_released_format_opens_whole(version, dopt_home, make_engine):
    """Each fixture is the store that `tests/core/store/sample.py` left with that format. Never make one again."""
    dopt_home.mkdir()
    store_path().write_bytes(gzip.decompress(Path(__file__).with_name(f"format-{version}.db.gz").read_bytes()))
    agent = Harness(make_engine(), "sample")
    status = json.loads(agent.command("status --json")["text"])
    assert (status["level"], status["rearm"], status["ledger"]["falsified"], agent.notes()) == (2, 40, 1, [])
    assert agent.ask("original", call_id="call-0")["text"] == build_log(lines=200)
    assert agent.ask("original", call_id="call-1")["text"] == numbered(source(1, 10))
    assert agent.ask("saved")["rewrite"]["results"]["call-1"].startswith("[dopt: aged")
    assert agent.figures()["bill"]["steps"] == 6
    assert "depth deep" in agent.command("depth")["text"]
