"""A broken rule, and the error that the provider would answer it with."""

import json
from dataclasses import dataclass, field
from typing import Any

WINDOW = "window"


@dataclass
class Violation:
    rule: str
    message: str
    refused: bool = True  # otherwise the provider answers, and something is silently lost
    request: Any = field(default=None, repr=False)


def too_long(prompt, window_tokens):
    family, tokens = prompt.model.family, prompt.tokens
    if family == "kimi":
        message = f"Invalid request: Your request exceeded model token limit: {window_tokens} (requested: {tokens})"
    elif family == "claude" or (prompt.api == "messages" and family != "deepseek"):
        message = f"prompt is too long: {tokens} tokens > {window_tokens} maximum"
    elif prompt.api == "responses" and family != "deepseek":
        message = "Your input exceeds the context window of this model. Please adjust your input and try again."
    else:
        message = (
            f"This model's maximum context length is {window_tokens} tokens. However, you requested {tokens} tokens. "
            "Please reduce the length of the messages or completion."
        )
    return Violation(WINDOW, message)


def error_body(prompt, violation):
    family = prompt.model.family
    error = {"type": "invalid_request_error", "message": violation.message}
    if family == "deepseek":
        body = {"error": {**error, "param": None, "code": "invalid_request_error"}}
    elif family == "claude" or prompt.api == "messages":
        body = {"type": "error", "error": error, "request_id": "req_scripted"}
    elif family == "kimi":
        body = {"error": error}
    else:
        code = "context_length_exceeded" if violation.rule == WINDOW else None
        body = {"error": {**error, "param": "input" if prompt.api == "responses" else "messages", "code": code}}
    if not prompt.model.through_openrouter:
        return body
    metadata = {"raw": json.dumps(body), "provider_name": prompt.model.name.partition("/")[0].title()}
    return {"error": {"message": "Provider returned error", "code": 400, "metadata": metadata}}
