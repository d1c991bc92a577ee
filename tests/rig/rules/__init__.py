"""What real providers refuse, by their documents and by errors that users have reported. None was tried on a real API.

A rule's letter is its provider: A Anthropic, C Chat Completions, D DeepSeek, G Gemini, K Kimi, R Responses.
"""

from tests.rig.rules import chat, claude, messages, responses

_BY_API = {"messages": messages.check, "chat": chat.check, "responses": responses.check}


def violations(prompt, signatures):
    yield from _BY_API[prompt.api](prompt)
    if prompt.model.family == "claude":
        yield from claude.check(prompt, signatures)
    if prompt.model.family == "gpt":
        yield from responses.dropped_reasoning(signatures)
