import json
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

from dopt.core.attach import doctor
from dopt.core.base.errors import DoptError
from dopt.core.cli.doctor import doctor as command
from dopt.core.cli.install import install
from dopt.core.store.database import store_path


@pytest.fixture(autouse=True)
def no_hosts(monkeypatch):
    monkeypatch.setattr(doctor, "hosts_with", lambda part: [])


def failures(*hosts):
    return {each.topic: f"{each.text} {each.fix}" for each in doctor.check(hosts) if each.state == "failed"}


def test_a_new_home_is_sound():
    assert failures() == {}


def test_a_wrong_key_and_a_damaged_store_are_named_with_their_fixes(dopt_home):
    dopt_home.mkdir()
    (dopt_home / "config.toml").write_text("levle = 2")
    store_path().write_bytes(b"no database" * 500)
    found = failures()
    assert "levle" in found["config"] and "move it away" in found["store"]
    assert store_path().read_bytes() == b"no database" * 500


def test_the_json_has_each_fix_also_under_its_old_name(dopt_home):
    dopt_home.mkdir()
    (dopt_home / "config.toml").write_text("levle = 2")
    done = CliRunner().invoke(command, ["--json"])
    first = json.loads(done.stdout)[0]
    assert (done.exit_code, first["topic"], first["state"]) == (1, "config", "failed")
    assert "levle" in first["text"] and first["mend"] == first["fix"] != ""


def test_a_newer_store_is_not_called_damaged():
    failures()
    with closing(sqlite3.connect(store_path())) as database:
        database.execute("PRAGMA user_version = 999")
    assert "Upgrade dopt" in failures()["store"] and "damaged" not in failures()["store"]


def test_a_store_that_others_can_read_is_a_failure(dopt_home):
    failures()
    dopt_home.chmod(0o755)
    store_path().chmod(0o644)
    assert "chmod 700" in failures()["store"]


def test_a_missing_shell_and_a_missing_host_that_was_asked_for_fail(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert failures("opencode").keys() == {"shell", "opencode"}


def test_codex_says_why_it_has_no_install():
    error = CliRunner().invoke(install, ["codex"]).exception
    assert isinstance(error, DoptError) and "dopt run codex" in str(error)
