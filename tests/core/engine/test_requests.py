"""The request editor, for what only some hosts need of it."""

import pytest

from dopt.core.config.model import Config
from dopt.core.engine.engine import Engine
from dopt.core.engine.requests.steady_system import MAX_CHANGE_CHARS
from dopt.core.store.database import Store
from tests.harness import build_log

SYSTEM = {"kind": "system", "text": "the system prompt"}
PROMPT = "You write code.\nToday is Monday.\n- Use tabs."


@pytest.fixture
def ask(tmp_path):
    engine = Engine(Store(tmp_path / "store.db"), Config())

    def ask(event, **fields):
        reply = engine.handle({"event": event, "session": "s", **fields})
        assert "error" not in reply
        return reply

    ask("start", host="opencode", model="claude-opus-5-6")
    yield ask
    engine.close()


def turns(count):
    pairs = [({"kind": "answer", "text": f"Done {n}."}, {"kind": "input", "text": f"Go {n}."}) for n in range(count)]
    return [SYSTEM, *[item for pair in pairs for item in pair][1:]]


def edits_of(ask, items, **fields):
    return ask("request", id="any", items=items, **fields)["edits"]


def test_the_first_system_prompt_stays_and_each_change_is_told_once(ask):
    tuesday = PROMPT.replace("Monday", "Tuesday")
    assert edits_of(ask, turns(1), system=PROMPT) == {}
    edits = edits_of(ask, turns(2), system=tuesday)
    assert edits["0"] == {"text": PROMPT}
    told = edits["3"]["append"][0]["text"]
    assert "<removed>\nToday is Monday.\n</removed>\n<added>\nToday is Tuesday.\n</added>" in told
    assert "tabs" not in told
    assert edits_of(ask, turns(3), system=tuesday) == edits

    edits = edits_of(ask, turns(4), system=PROMPT)
    assert list(edits) == ["3", "7"] and "up to date" in edits["7"]["append"][0]["text"]


def test_a_change_is_told_again_after_an_undo_has_taken_it_away(ask):
    edits_of(ask, turns(1), system=PROMPT)
    edits_of(ask, turns(3), system=f"{PROMPT}\n- Never push.")
    assert "Never push" in edits_of(ask, turns(2), system=f"{PROMPT}\n- Never push.")["3"]["append"][0]["text"]


@pytest.mark.parametrize(
    "fields",
    [
        {"system": "You plan.", "system_name": "another agent"},
        {"system": "You plan.", "summary": "1"},
        {"system": PROMPT + "\nMore." * MAX_CHANGE_CHARS},
    ],
)
def test_another_prompt_goes_out_whole(ask, fields):
    edits_of(ask, turns(1), system=PROMPT)
    assert edits_of(ask, turns(2), **fields) == {}


def test_with_the_mode_off_the_system_prompt_is_the_hosts(ask):
    edits_of(ask, turns(1), system=PROMPT)
    ask("command", text="modes cache off")
    assert edits_of(ask, turns(2), system=f"{PROMPT}\n- Never push.") == {}


def built(**more):
    call = {"call_id": "c1", "tool": "bash", "arguments": {"command": "make"}}
    return [*turns(1), {"kind": "call", **call}, {"kind": "result", "text": build_log(), **call, **more}]


def test_an_agent_without_recover_gets_the_originals_and_no_reasoning_that_followed_them(ask):
    edits_of(ask, turns(1))
    assert "[dopt:" in edits_of(ask, built())["3"]["text"]
    ask("start", host="opencode", can={"recover": False})
    assert edits_of(ask, [*built(), {"kind": "reasoning", "text": "Hm."}, *turns(2)[2:]]) == {"4": {"drop": True}}


def test_a_result_that_was_stored_under_another_name_keeps_its_form(ask):
    ask("step")
    ask("assistant", calls=[{"id": "part-1", "name": "bash", "arguments": {"command": "make"}}])
    shown = ask("result", call_id="part-1", tool="bash", text=build_log())["text"]
    assert edits_of(ask, [*built(former_id="part-1"), *turns(2)[2:]]) == {"3": {"text": shown}}
    assert ask("original", call_id="c1")["text"] == build_log()
