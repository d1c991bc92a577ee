"""What dopt 0.1 stored opens whole.

The archive holds the home and the workspace that 0.1's own bridge left after one session of Claude Code, with one line
added to the notes by hand. Never make it again.
"""

import json
import re
import shutil
import tarfile
from dataclasses import asdict
from pathlib import Path

import pytest

from dopt.core.config.model import Config
from dopt.core.engine.live import upkeep
from dopt.core.session.state import load_state
from dopt.core.store import settings
from tests.harness import Harness, build_log, dopt, numbered, source


@pytest.fixture(autouse=True)
def made_by_0_1(tmp_path, dopt_home, workspace):
    with tarfile.open(Path(__file__).with_name("made-by-0.1.tar.gz")) as archive:
        archive.extractall(tmp_path / "unpacked", filter="data")
    shutil.move(tmp_path / "unpacked/home", dopt_home)
    shutil.move(tmp_path / "unpacked/project/.dopt", workspace)


def read(agent, verb):
    return json.loads(agent.command(f"{verb} --json")["text"])


def test_a_session_resumes_with_its_originals_choices_and_figures(engine):
    agent = Harness(engine, "sample")
    assert (agent.hidden, agent.history) == (["Workflow"], [])  # and the protocol is not sent a second time
    status, figures = read(agent, "status"), agent.figures()
    assert (status["host"], status["level"], status["rearm"], status["problems"]) == ("claude", 2, 40, [])
    assert (figures["results"], figures["aged"], figures["bill"]["steps"]) == (7, 2, 7)
    assert [mode["name"] for mode in read(agent, "modes")["modes"] if not mode["on"]] == ["columns"]
    for name, text in (("r1", build_log(lines=200)), ("r2", numbered(source(1, 10)))):
        assert agent.ask("call", tool="recover", arguments={"id": name})["text"] == text


def test_the_state_record_keeps_its_values(store):
    state = load_state(store, "sample")
    assert (state.progress.step, state.progress.turn, state.ageing.last_step) == (7, 1, 5)
    assert (state.protocol.level, state.protocol.messages_since, len(state.protocol.copies)) == (2, 15, 1)
    assert (state.tools.hidden, len(state.tools.offered), state.history.has_markers) == (["Workflow"], 6, True)
    assert (state.costs.spent, state.meter.prompt_tokens) == (20244.75, 10211)
    assert set(asdict(state.meter.calibration).values()) == {724721, 816358, 925685, 2936090, 11897100}


def test_a_new_session_has_the_hosts_catalogue_and_the_custom_tools(engine, workspace):
    agent = Harness(engine, "new", level=1, workspace=str(workspace))
    tools = [(tool["name"], tool["tokens"], tool["calls"]) for tool in read(agent, "catalogue")["tools"]]
    assert tools == [("Workflow", 2000, 0), ("Bash", 1000, 5), ("Read", 500, 1), ("CronCreate", 300, 0)]
    assert agent.hidden == ["Workflow"]
    run = {"action": "run", "name": "greet", "arguments": {"who": "a $user"}}
    assert "hello a $user" in agent.ask("call", tool="custom_tool", arguments=run)["text"]


def test_notes_move_whole_and_outlast_the_retention(engine, store, workspace, dopt_home):
    before = (workspace / ".dopt/memory.md").read_bytes()
    (old_index,) = (dopt_home / "memory").iterdir()
    agent = Harness(engine, "new", workspace=str(workspace))
    assert "5433" in agent.user("which port does the staging database use?")["inject"]
    assert list(workspace.iterdir()) == [] and not old_index.exists()

    path = Path(read(agent, "memory")["file"])
    assert before in path.read_bytes()
    path.write_text(re.sub(r"(?m)^## \d{4}", "## 2001", path.read_text()))
    agent.ask("end")
    store.query("UPDATE sessions SET updated = 0")
    settings.write(store, "upkeep", "expired", None)  # as on another day
    upkeep(Config())
    notes = json.loads(dopt("memory", "--json").stdout)["notes"]
    assert [(note["session"], note["role"]) for note in notes] == [
        ("", "user"),
        ("sample", "agent"),
        ("sample", "user"),
    ]
