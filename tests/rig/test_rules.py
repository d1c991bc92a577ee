"""Each rule, by an edit to three accepted rounds. Each round is reasoning, a call and its result."""

import pytest

from tests.rig import call, play, step
from tests.rig.conversation import Conversation
from tests.rig.routes import CLAUDE, CLAUDE_BY_OPENROUTER, DEEPSEEK, GPT, HAIKU, KIMI

OLDER_CLAUDE = "claude-sonnet-4-6"  # its thinking is not bound to a prefix
MARK, MARK_1H = {"type": "ephemeral"}, {"type": "ephemeral", "ttl": "1h"}
PLAY = play(*(step(call("look"), thinking=f"Thought {n}.") for n in range(6)))


def text(words, **more):
    return {"type": "text", "text": words, **more}


def put(*path, **fields):
    """An edit that sets fields of what `path` leads to. A path that begins with a number begins in the history."""
    return lambda talk: _at(talk, path).update(fields)


def drop(*path):
    return lambda talk: _at(talk, path[:-1], path[-1]).pop(path[-1])


def insert(*path, value):
    return lambda talk: _at(talk, path[:-1], path[-1]).insert(path[-1], value)


def _at(talk, path, last=""):
    found = talk.items if isinstance([*path, last][0], int) else talk.body
    for key in path:
        found = found[key]
    return found


def drop_thinking(*messages):
    return [drop(n, "content", 0) for n in messages]


AGE = put(2, "content", 0, content="aged")
SYSTEM = {"role": "system", "content": "Mind this."}
REFERENCE = [{"type": "tool_reference", "tool_name": "other"}]
DEFERRED = {"name": "other", "defer_loading": True}
MESSAGES = [
    ("A1", OLDER_CLAUDE, [put(2, content="no result")]),
    ("A1", DEEPSEEK, [drop(1, "content", 1)]),
    ("A1", OLDER_CLAUDE, [drop(6)]),
    ("A2", OLDER_CLAUDE, [insert(2, "content", 0, value=text("first"))]),
    (None, OLDER_CLAUDE, [insert(2, "content", 1, value=text("second"))]),
    ("A3", OLDER_CLAUDE, [put(3, "content", 1, id="call_p0s0n0"), put(4, "content", 0, tool_use_id="call_p0s0n0")]),
    ("A4", OLDER_CLAUDE, [put(0, content=[])]),
    ("A4", OLDER_CLAUDE, [put(0, content=" \n")]),
    ("A4", OLDER_CLAUDE, [put(2, "content", 0, content="", is_error=True)]),
    (None, OLDER_CLAUDE, [put(2, "content", 0, content="")]),
    ("A5", CLAUDE, [insert(7, value={"role": "assistant", "content": "So"})]),
    (None, HAIKU, [insert(7, value={"role": "assistant", "content": "So"})]),
    ("A6", OLDER_CLAUDE, [insert(0, value=SYSTEM)]),
    ("A6", CLAUDE, [insert(7, value=SYSTEM), insert(8, value={"role": "user", "content": "And"})]),
    (None, CLAUDE, [insert(7, value=SYSTEM)]),
    ("A7", CLAUDE, [put(n, "content", -1, cache_control=MARK) for n in range(1, 6)]),
    (None, CLAUDE, [put(n, "content", -1, cache_control=MARK) for n in range(1, 5)]),
    ("A7", CLAUDE, [put(2, "content", 0, cache_control=MARK), put(4, "content", 0, cache_control=MARK_1H)]),
    (None, CLAUDE, [put(2, "content", 0, cache_control=MARK_1H), put(4, "content", 0, cache_control=MARK)]),
    ("A7", CLAUDE, [put(1, "content", 0, cache_control=MARK)]),
    ("A7", CLAUDE, [insert("tools", 1, value={**DEFERRED, "cache_control": MARK})]),
    ("A8", CLAUDE, [put(6, "content", 0, content=REFERENCE)]),
    (None, CLAUDE, [put(6, "content", 0, content=REFERENCE), insert("tools", 1, value=DEFERRED)]),
    ("A9", CLAUDE, [AGE]),
    ("A9", "claude-fable-5-1", [put(system="New.")]),
    ("A9", CLAUDE, [put("tools", 0, description="New.")]),
    ("A9", CLAUDE, [AGE, *drop_thinking(3)]),
    ("A9", OLDER_CLAUDE, [put(1, "content", 0, signature="made up")]),
    ("A9", OLDER_CLAUDE, [put(1, "content", 0, thinking="Other words.")]),
    (None, CLAUDE, [AGE, *drop_thinking(3, 5)]),
    (None, CLAUDE, [put(6, "content", 0, content="shortened on arrival")]),
    (None, CLAUDE, [put(0, content=[text("Go.")])]),
    (None, CLAUDE, [AGE, put(model="claude-sonnet-5-5")]),
    (None, "claude-opus-5", [AGE]),
    (None, DEEPSEEK, [AGE]),
    ("A9 warns", CLAUDE, [AGE, put(thinking={"block_binding": {"prefix_mismatch_behavior": "drop_block"}})]),
    ("A10", CLAUDE, drop_thinking(3)),
    (None, CLAUDE, drop_thinking(1)),
    (None, CLAUDE, drop_thinking(5)),
    (None, CLAUDE, drop_thinking(1, 3, 5)),
    ("A11 warns", HAIKU, [put(thinking={"type": "enabled"}), *drop_thinking(1)]),
    (None, HAIKU, [put(thinking={"type": "enabled"}), *drop_thinking(3, 5)]),
    ("A12", OLDER_CLAUDE, [put("tools", 0, "input_schema", properties={"a b": {}})]),
    ("A12", OLDER_CLAUDE, [put("tools", 0, "input_schema", anyOf=[])]),
    ("A13", CLAUDE, [put(6, "content", 0, content="cut \ud83d")]),
    ("D2", DEEPSEEK, drop_thinking(3)),
    (None, DEEPSEEK, [put(3, "content", 0, thinking="")]),
    (None, DEEPSEEK, [put(thinking={"type": "disabled"}), *drop_thinking(3)]),
    ("K2", KIMI, drop_thinking(3)),
    ("K2", KIMI, [put(thinking={"keep": "all"}), insert(7, value={"role": "assistant", "content": "So"})]),
]
CHAT = [
    ("C1", "m", [drop(2)]),
    ("C1", "m", [drop(1)]),
    ("C1", "m", [insert(2, value={"role": "user", "content": "Wait."})]),
    (None, "m", [drop(1, "reasoning_content")]),
    ("D1", DEEPSEEK, [drop(1, "reasoning_content")]),
    (None, DEEPSEEK, [put(1, reasoning_content="")]),
    ("K1", KIMI, [put(1, reasoning_content="")]),
    (None, KIMI, [put(1, reasoning_content=" ")]),
    ("G1", "gemini-3-pro", [drop(1, "tool_calls", 0, "extra_content")]),
    (None, "gemini-2.5-pro", [drop(1, "tool_calls", 0, "extra_content")]),
    ("A9", CLAUDE_BY_OPENROUTER, [put(2, content="aged")]),
    ("A9", CLAUDE_BY_OPENROUTER, [put(1, "tool_calls", 0, "function", arguments='{"path": "a"}')]),
    ("A10", CLAUDE_BY_OPENROUTER, [drop(3, "reasoning_details")]),
    (None, CLAUDE_BY_OPENROUTER, [put(2, content="aged"), drop(3, "reasoning_details"), drop(5, "reasoning_details")]),
]
RESPONSES = [
    ("R1", GPT, [drop(3)]),
    ("R1", GPT, [put(3, call_id="other")]),
    ("R2", GPT, [drop(4)]),
    (None, GPT, [drop(5, "id"), drop(4)]),
    ("R3", GPT, [drop(9), drop(8)]),
    ("R4", GPT, [drop(1, "encrypted_content")]),
    ("R4", GPT, [insert(10, value={"type": "item_reference", "id": "msg_1"})]),
    ("R5", GPT, [put(8, id="call_1")]),
    ("R6 warns", GPT, [put(3, output="aged")]),
    ("R7", GPT, [insert("tools", 1, value={"type": "namespace", "name": "n", "description": "N", "tools": []})]),
    ("R7", GPT, [insert(10, value={"type": "additional_tools", "tools": [{"type": "namespace", "tools": [{}]}]})]),
    ("D3", DEEPSEEK, [drop(4)]),
    (None, DEEPSEEK, [put(3, output="aged")]),
]
CASES = {"messages": MESSAGES, "chat": CHAT, "responses": RESPONSES}


@pytest.mark.parametrize(("api", "rule", "name", "edits"), [(api, *case) for api in CASES for case in CASES[api]])
def test_an_edit_breaks_just_its_rule(model, api, rule, name, edits):
    model.script(PLAY)
    talk = Conversation(model, api, name).go_on(3)
    model.script(PLAY)  # signatures outlast a script
    for edit in edits:
        edit(talk)
    answer = talk.send()
    found = [each.rule for each in model.refusals] + [f"{each.rule} warns" for each in model.warnings]
    assert found == ([rule] if rule else [])
    assert ("error" in answer, len(model.steps)) == ((True, 0) if model.refusals else (False, 1))


def test_thinking_made_after_an_edit_holds_only_while_the_edit_is_repeated(model):
    model.script(PLAY)
    talk = Conversation(model, "messages", CLAUDE).go_on(3)
    for edit in (AGE, *drop_thinking(3, 5)):
        edit(talk)
    talk.go_on(2)
    put(2, "content", 0, content="seen")(talk)
    assert talk.send()["error"]["message"].startswith(
        "messages.7.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation."
    )
