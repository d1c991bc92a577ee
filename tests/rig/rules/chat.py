"""The rules of Chat Completions."""

from tests.rig.prompt import REASONING_FIELDS
from tests.rig.rules.messages import kimi_lacks_reasoning
from tests.rig.rules.violation import Violation


def check(prompt):
    yield from _pairs(prompt.messages)
    if not prompt.thinking_is_off:
        yield from _reasoning_is_kept(prompt)
    if prompt.model.family == "gemini" and prompt.model.version >= (3, 0):
        yield from _thought_signatures(prompt)


def _pairs(messages):
    waiting = []
    for message in [*messages, {"role": "user"}]:
        if message["role"] != "tool":
            if waiting:
                yield Violation(
                    "C1",
                    "An assistant message with 'tool_calls' must be followed by tool messages responding to each "
                    f"'tool_call_id'. The following tool_call_ids did not have response messages: {', '.join(waiting)}",
                )
            waiting = [each["id"] for each in message.get("tool_calls") or []]
        elif message["tool_call_id"] in waiting:
            waiting.remove(message["tool_call_id"])
        else:
            yield Violation(
                "C1", "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'"
            )


def _reasoning_is_kept(prompt):
    fields = REASONING_FIELDS if prompt.model.through_openrouter else ["reasoning_content"]
    for n, message in enumerate(prompt.messages):
        if not message.get("tool_calls"):
            continue
        kept = [message[name] for name in fields if message.get(name) is not None]
        if prompt.model.family == "deepseek" and not kept:
            yield Violation("D1", "The `reasoning_content` in the thinking mode must be passed back to the API.")
        if prompt.model.family == "kimi" and not any(kept):
            yield Violation("K1", kimi_lacks_reasoning(n))


def _thought_signatures(prompt):
    for message in prompt.replies_in_turn():
        for first in (message.get("tool_calls") or [])[:1]:
            signed = first.get("extra_content", {}).get("google", {}).get("thought_signature")
            if not signed and not message.get("reasoning_details"):
                yield Violation("G1", "Function call is missing a thought_signature in functionCall parts.")
