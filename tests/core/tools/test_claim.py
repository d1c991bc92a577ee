import json

import pytest

from dopt.core.config.model import Config
from dopt.core.store import results, sessions
from dopt.core.store.database import Store
from dopt.core.tools import ledger
from dopt.core.tools.toolbox import Toolbox

LOG = "tests/test_a.py ..F\n\x1b[31m1 fai\x1b[1mled\x1b[0m,   13 passed in 0.5s\r\n连接超时\nE  KeyError: 'user_id'"


def saw(store, text, tool="bash", session="s", arguments=None):
    form = results.CallContent(arguments or {"command": "pytest -q"}, text)
    return results.add(store, session, "call", tool, "", 1, form, False)


def add(agent, **fields):
    return agent.call("claim", **{"action": "add", "text": "it fails", "channel": "observed"} | fields)


def settle(agent, name, holds):
    return agent.call("claim", action="settle", id=name, holds=holds, result="ran it")


def test_a_load_bearing_claim_with_no_backing_is_refused(agent, store):
    reply = add(agent, load_bearing=True, evidence="  ", check=None)
    assert reply.is_error and "needs evidence" in reply.text
    assert ledger.claims(store, "s") == []
    assert add(agent).text == "c1 added (observed)."


def test_the_audit_counts_each_kind_apart(agent, store):
    assert agent.call("claim", action="audit").text.startswith("Clean: 0 claims")
    saw(store, LOG)
    add(agent)
    add(agent, load_bearing=True, evidence="13 passed")
    add(agent, load_bearing=True, evidence="14 passed")
    add(agent, load_bearing=True, channel="guessed", check="run it")
    assert ledger.audit(ledger.claims(store, "s")) == ledger.Audit(4, unverified=3, unsupported=1, falsified=0)
    for name in ("c2", "C3", 4):
        settle(agent, name, True)
    assert ledger.audit(ledger.claims(store, "s")).clean
    settle(agent, "c4", False)
    assert agent.call("claim", action="audit").text == (
        "Not clean: 4 claims, 0 unverified, 0 unsupported, 1 falsified.\nc4 falsified: it fails (result: ran it)"
    )


def test_a_falsified_claim_stays_so_after_a_restart(agent, store):
    add(agent, load_bearing=True, check="run it")
    settle(agent, "c1", False)
    reopened = Store(store.path)
    agent.toolbox = Toolbox(reopened, Config())
    assert "stays so" in settle(agent, "c1", True).text
    assert add(agent).text.startswith("c2 ")
    assert [claim.state for claim in ledger.claims(reopened, "s")] == ["falsified", "open"]
    reopened.close()


def test_the_export_has_every_entry_as_it_was_written(agent, store):
    text = "中文\n\0\u2028 half \ud83d pair"
    add(agent, text=text)
    settle(agent, "c1", True)
    settle(agent, "c1", False)
    entries = [json.loads(line) for line in ledger.export(store, "s").encode().decode().splitlines()]
    assert [entry.get("holds") for entry in entries] == [None, True, False]
    assert entries[0]["text"] == text


@pytest.mark.parametrize(
    ("evidence", "grounded"),
    [
        ("1 failed, 13 passed", True),
        ("tests/test_a.py … 13 passed", True),
        ("KeyError: 'user_id'", True),
        ('`pytest -q` printed "13 passed" and it\'s fine', True),
        ("日志里有“连接超时”", True),
        ("3 passed", False),
        ("13 passed ... test_a.py", False),
        ('it printed "13 passed" and "0 failed"', False),
        ("I ran `pytest -q`", False),
        ("0.5", False),
        ("...", False),
    ],
)
def test_evidence_is_looked_up_in_real_results(agent, store, evidence, grounded):
    number = saw(store, LOG)
    reply = add(agent, evidence=evidence)
    [claim] = ledger.claims(store, "s")
    assert (claim.grounded, claim.source) == (grounded, number if grounded else None)
    assert (f"grounded in r{number}" if grounded else "not found") in reply.text


@pytest.mark.parametrize("tool", ["claim", "mcp__dopt__analyst_brief", "custom_tool", "subagent", "write"])
def test_a_models_own_words_are_no_evidence(agent, store, tool):
    saw(store, "all tests passed", tool, arguments={"action": "show"})
    assert "not found" in add(agent, evidence="all tests passed").text


def test_a_family_shares_its_ledger_and_its_results_with_no_one_else(agent, store):
    sessions.begin(store, "child", "dsh", "m", "", "s")
    sessions.begin(store, "stranger", "dsh", "m", "", None)
    saw(store, "seen by the child", "custom_tool", "child", {"action": "run"})
    saw(store, "seen by a stranger", session="stranger")
    add(agent, evidence="seen by the child")
    add(agent.but(session="child"), evidence="seen by a stranger")
    assert [(claim.id, claim.grounded) for claim in ledger.claims(store, "child")] == [("c1", True), ("c2", False)]
    assert ledger.claims(store, "stranger") == []


def test_an_audit_finds_evidence_that_came_later(agent, store):
    add(agent, load_bearing=True, evidence="13 passed")
    number = saw(store, LOG)
    assert f"c1 unverified: it fails (grounded in r{number})" in agent.call("claim", action="audit").text


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (None, "action: Field required"),
        ([1], "must be a JSON object"),
        ("{torn", "must be a JSON object"),
        ({"action": "drop"}, "'add', 'settle' or 'audit'"),
        ({"action": "add", "text": " ", "channel": "observed"}, "text: is empty"),
        ({"action": "add", "text": "x" * 20_001, "channel": "observed"}, "over 20,000"),
        ({"action": "add", "text": "t", "channel": "felt"}, "'assumed' or 'guessed'"),
        ({"action": "settle", "id": "c1", "holds": "maybe"}, "{id, holds, result}"),
        ('{"action": "Settle", "id": "c9", "holds": "true", "result": "r"}', "no claim c9"),
    ],
)
def test_bad_arguments_say_how_to_mend_them(agent, arguments, hint):
    reply = agent.toolbox.call(agent.caller, "claim", arguments)
    assert reply.is_error and hint in reply.text
