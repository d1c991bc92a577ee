"""What a script can ask of the model, and how a refusal reaches the test."""

import json
import sys

import pytest

from tests.rig import Rig, call, play, step
from tests.rig.conversation import Conversation, post
from tests.rig.model_id import ModelId
from tests.rig.routes import CLAUDE, CLAUDE_BY_OPENROUTER, DEEPSEEK, GPT, HAIKU, KIMI

BLANK = {"model": CLAUDE, "messages": [{"role": "user", "content": " "}]}


@pytest.mark.parametrize(
    ("name", "family", "version"),
    [
        ("claude-haiku-4-5-20251001", "claude", (4, 5)),
        ("claude-opus-4-20250514", "claude", (4, 0)),
        ("us.anthropic.claude-opus-5-5-v1:0", "claude", (5, 5)),
        ("anthropic/claude-opus-5.6", "claude", (5, 6)),
        ("gpt-6-astra", "gpt", (6, 0)),
        ("moonshotai/Kimi-K2.6", "kimi", (2, 6)),
        ("m", "", (0, 0)),
    ],
)
def test_an_id_gives_family_and_version(name, family, version):
    assert ModelId.parse(name) == ModelId(name, family, version)


def test_a_refusal_fails_the_test_even_after_a_new_script(model):
    response, _ = post(model, "messages", BLANK)
    assert response.status == 400 and model.refusals[0].request.body == BLANK
    model.script()
    with pytest.raises(AssertionError, match="rule A4"):
        model.check()


def test_an_expected_refusal_does_not(model):
    model.script(expect_refusals=True)
    post(model, "messages", BLANK)
    model.check()
    assert [each.rule for each in model.refusals] == ["A4"]


def test_a_rig_checks_as_it_closes(tmp_path):
    with pytest.raises(AssertionError, match="rule A4"), Rig(tmp_path) as rig:
        send = (
            f"import urllib.request as r; r.urlopen({rig.model.url + '/v1/messages'!r}, {json.dumps(BLANK).encode()!r})"
        )
        rig.spawn([sys.executable, "-c", send]).communicate()


def test_a_script_can_refuse_what_it_likes(model):
    model.script(play(step(call("look"))), refuse=lambda request: "No results." if request.results else None)
    talk = Conversation(model, "messages", CLAUDE).go_on()
    assert talk.send()["error"] == {"type": "invalid_request_error", "message": "No results."}
    assert (len(model.requests), len(model.steps), len(model.refusals)) == (2, 1, 1)
    model.check()


def test_openrouter_wraps_the_providers_error(model):
    model.script(refuse=lambda _: "No.")
    error = Conversation(model, "chat", CLAUDE_BY_OPENROUTER).send()["error"]
    assert error["code"] == 400 and json.loads(error["metadata"]["raw"])["error"]["message"] == "No."


@pytest.mark.parametrize(
    ("api", "name", "words"),
    [
        ("messages", CLAUDE, "prompt is too long: "),
        ("messages", DEEPSEEK, "maximum context length is 500 tokens"),
        ("chat", KIMI, "exceeded model token limit: 500"),
        ("responses", GPT, "exceeds the context window"),
    ],
)
def test_past_its_window_a_model_refuses(model, api, name, words):
    model.script(window_tokens={name: 500})
    talk = Conversation(model, api, name)
    assert "error" not in talk.send()
    talk.items[0]["content"] = "word" * 500
    assert words in talk.send()["error"]["message"]
    talk.body["model"] = "another"
    assert "error" not in talk.send()


def test_a_step_sets_headers_and_output_tokens(model):
    model.script(play(step(text="Hi.", headers={"retry-after": "7"}, output_tokens=321)))
    response, text = post(model, "messages", Conversation(model, "messages", CLAUDE).body)
    assert (response.getheader("retry-after"), json.loads(text)["usage"]["output_tokens"]) == ("7", 321)


@pytest.mark.parametrize(
    ("name", "switch", "thinks"),
    [
        (DEEPSEEK, None, [True, True]),
        (KIMI, None, [True, True]),
        (DEEPSEEK, "disabled", [False, False]),
        (HAIKU, "enabled", [True, False]),
        (CLAUDE, "adaptive", [False, False]),
    ],
)
def test_some_models_think_unasked(model, name, switch, thinks):
    model.script(play(step(call("look")), step(call("look"))))
    talk = Conversation(model, "messages", name)
    talk.body["thinking"] = {"type": switch}
    talk.go_on(2)
    assert [bool(each.reply.thinking) for each in model.steps] == thinks
