import pytest

from dopt.core.attach.receipt import print_receipt
from dopt.core.store import runs
from tests.harness import Harness


@pytest.fixture
def receipt(capsys, monkeypatch):
    monkeypatch.setenv(runs.VARIABLE, "this")

    def printed(*, is_terminal=True):
        for stream in ("stdout", "stderr"):
            monkeypatch.setattr(f"sys.{stream}.isatty", lambda: is_terminal)
        print_receipt(runs.Run("this", "claude", (), 0))
        out, err = capsys.readouterr()
        assert not out
        return err.splitlines()

    return printed


def test_it_is_of_this_runs_last_session_and_only_for_a_terminal(engine, receipt, monkeypatch):
    agent = Harness(engine, "my session")
    assert receipt() == []
    agent.idle(2)
    Harness(engine, "child", parent="my session").idle(3)
    monkeypatch.setenv(runs.VARIABLE, "another")
    Harness(engine, "beside it").idle(9)
    figures, resume = receipt()
    assert figures.startswith("dopt: 5 steps, $0.1")
    assert resume == "dopt: to resume: dopt run claude --resume 'my session'"
    assert receipt(is_terminal=False) == []


def test_a_history_that_has_outgrown_the_window_always_gets_its_command(engine, receipt):
    agent = Harness(engine, compacts_at_tokens=50_000)
    for seed in range(25):
        assert seed > 8 or receipt(is_terminal=False) == []
        agent.command("age")
        agent.read(seed)
    (line,) = receipt(is_terminal=False)
    assert line.endswith("without dopt: dopt run claude --resume s")


def test_a_damaged_store_gives_no_receipt_and_no_error(dopt_home, receipt):
    dopt_home.mkdir()
    (dopt_home / "store.db").write_text("not a database" * 100)
    assert receipt() == []
