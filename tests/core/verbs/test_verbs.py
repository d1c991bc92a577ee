import json
import os
import subprocess

import pytest

from dopt.core.verbs.grammar import VERBS
from tests.harness import DOPT, Harness, dopt


@pytest.fixture
def agent(engine, workspace):
    return Harness(engine, "first-session", workspace=str(workspace))


def data(*args, **options):
    return json.loads(dopt(*args, "--json", **options).stdout)


def test_status_is_four_lines(agent):
    assert [line.split()[0] for line in dopt("status").stdout.splitlines()] == ["tier", "tools", "shell", "ledger"]


def test_the_default_session_is_the_newest_live_one_in_this_workspace(agent, engine, workspace, tmp_path):
    Harness(engine, "second", workspace=str(workspace))
    Harness(engine, "child", workspace=str(workspace), parent="second")
    Harness(engine, "over", workspace=str(workspace)).ask("end")
    Harness(engine, "elsewhere", workspace=str(tmp_path / "user"))
    (workspace / "sub").mkdir()
    assert data("status", cwd=workspace / "sub")["session"] == "second"
    assert data("--session", "fir", "status")["session"] == "first-session"
    assert "no session has the id 'nope'" in dopt("status", "--session", "nope").stderr


def test_with_none_live_a_choice_goes_to_the_next_session_started_here(engine, workspace, tmp_path):
    assert "next session" in dopt("level", "2").stdout
    assert Harness(engine, "elsewhere", workspace=str(tmp_path)).notes() == []
    assert Harness(engine, "next", workspace=str(workspace)).notes() != []
    assert Harness(engine, "the one after", workspace=str(workspace)).notes() == []


def test_a_change_is_pending_until_the_next_step(agent):
    dopt("level", "light")
    assert data("status")["pending"] == ["level"]
    agent.idle(1)
    assert data("status")["pending"] == []


@pytest.mark.parametrize(("typed", "level"), [("9", 4), ("-1", 0), ("Deep", 3), ("multi_agent", 4), ("２", 2)])
def test_a_tier_by_number_or_name(agent, typed, level):
    assert json.loads(agent.command(f"/dopt level {typed} --json")["text"])["level"] == level


@pytest.mark.parametrize("typed", ["0", "off", "''"])
def test_zero_off_and_empty_agree(agent, typed):
    agent.command("rearm 12")
    assert json.loads(agent.command(f"rearm {typed} --json")["text"]) == {"rearm": 0}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("levle 2", "no command"),
        ("level high", "no tier"),
        ("level 1 2", "extra argument"),
        ("rearm soon", "no rearm threshold"),
        ("modes elid off", "no mode"),
        ("modes elide maybe", "on or off"),
        ("depth bottomless", "no depth"),
        ("tools show nothing", "no custom tool"),
        ("recover", "give the id"),
        ("x" * 20_000, "at most"),
    ],
)
def test_a_mistake_is_named(agent, line, cause):
    reply = agent.command(line)
    assert reply["is_error"]
    assert cause in reply["text"]


def test_a_grade_switches_its_modes_for_every_session(agent):
    assert "on 12/15" in agent.command("modes folding off")["text"]
    off = [mode["name"] for mode in data("modes")["modes"] if not mode["on"]]
    assert off == ["repeated_lines", "numeric_runs", "dedupe"]


@pytest.mark.parametrize("verb", sorted(set(VERBS) - {"recover", "shell"}))
def test_each_verb_answers_in_text_and_json_and_helps_without_printing(agent, verb, capsys):
    agent.idle(1)
    assert not agent.command(verb)["is_error"]
    assert isinstance(json.loads(agent.command(f"{verb} --json")["text"]), dict)
    assert "Usage" in agent.command(f"{verb} --help")["text"]
    assert capsys.readouterr().out == ""


def test_what_a_model_wrote_cannot_steer_the_terminal(agent):
    agent.command("level 1")
    agent.ask("call", tool="claim", arguments={"action": "add", "text": "\x1b]0;title\x07 [b]x", "channel": "guessed"})
    assert "␛]0;title␇ [b]x" in dopt("ledger").stdout
    assert json.loads(dopt("ledger", "--export").stdout)


def test_custom_tools_are_listed_shown_and_removed(agent):
    agent.command("level 1")
    schema = {"type": "object", "properties": {"who": {"type": "string"}}}
    tool = {"name": "greet", "description": "Greets", "parameters": schema, "command": "echo {{who}}"}
    agent.ask("call", tool="custom_tool", arguments={"action": "save", **tool})
    assert "echo {{who}}" in agent.command("tools show greet")["text"]
    agent.command("rearm")
    assert "greet" in agent.step()["inject"]
    agent.command("tools remove greet")
    assert data("tools")["tools"] == []


def test_the_shell_completes_verbs_and_their_words():
    assert "_DOPT_COMPLETE" in dopt("completion", "bash").stdout
    asked = {"_DOPT_COMPLETE": "bash_complete", "COMP_WORDS": "dopt modes de", "COMP_CWORD": "2"}
    assert (
        subprocess.run(DOPT, env=os.environ | asked, capture_output=True, text=True).stdout
        == "plain,defer\nplain,dedupe\n"
    )
