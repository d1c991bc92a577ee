import pytest

from dopt.core.providers.reasoning import edit_rule


@pytest.mark.parametrize(
    ("model", "where_it_can_drop", "where_it_cannot"),
    [
        ("us.anthropic.claude-opus-5-6-v1:0", "drop", None),
        ("Sonnet[1m]", "drop", None),
        ("openai/gpt-5.5", "drop", "keep"),
        ("o3", "drop", "keep"),
        ("deepseek/DeepSeek-V4", "keep", "keep"),
        ("moonshotai/kimi-k2.5", "keep", "keep"),
        ("gemini-3-pro", "keep", "keep"),
        ("magnum-opuscule-7b", None, None),
        ("", None, None),
    ],
)
def test_the_model_decides_what_becomes_of_its_reasoning(model, where_it_can_drop, where_it_cannot):
    rules = [edit_rule(model, has_reasoning=True, can_drop=can) for can in (True, False)]
    assert [rule.reasoning for rule in rules] == [where_it_can_drop, where_it_cannot]
    assert all(bool(rule.why_not) == (rule.reasoning is None) for rule in rules)
    assert edit_rule(model, has_reasoning=False, can_drop=False).reasoning == "keep"


def test_a_model_that_thinks_once_a_turn_waits_for_the_turns_end_without_a_notice():
    rule = edit_rule("claude-haiku-4-5", has_reasoning=True, can_drop=True, mid_turn_thinking=True)
    assert (rule.reasoning, rule.why_not) == (None, "")
