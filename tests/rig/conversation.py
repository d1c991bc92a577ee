"""A small client of the scripted model, for the rig's own tests."""

import copy
import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

PATHS = {"messages": "/v1/messages", "chat": "/v1/chat/completions", "responses": "/v1/responses"}
TOOL = {"name": "look", "input_schema": {"type": "object", "properties": {"path": {"type": "string"}}}}


def post(model, api, body):
    """(the response, its text)"""
    connection = HTTPConnection(urlsplit(model.url).netloc, timeout=30)
    connection.request("POST", PATHS[api], json.dumps(body))
    response = connection.getresponse()
    text = response.read().decode()
    connection.close()
    return response, text


class Conversation:
    """Keeps the history as a faithful host would. A test then edits `body` or `items`."""

    def __init__(self, model, api, name):
        self.model, self.api = model, api
        self.items = [{"role": "user", "content": "Go."}]
        self.body = {"model": name, "tools": [copy.deepcopy(TOOL)]}
        self.body |= {"input": self.items, "store": False} if api == "responses" else {"messages": self.items}

    def send(self):
        _, text = post(self.model, self.api, self.body)
        return json.loads(text)

    def go_on(self, rounds=1):
        """Each round appends the answer and a result for each of its calls."""
        for _ in range(rounds):
            answer = self.send()
            assert "error" not in answer, answer
            self.items += {"messages": _messages, "chat": _chat, "responses": _responses}[self.api](answer)
        return self


def _messages(answer):
    calls = [block["id"] for block in answer["content"] if block["type"] == "tool_use"]
    results = [{"type": "tool_result", "tool_use_id": name, "content": "seen"} for name in calls]
    return [{"role": "assistant", "content": answer["content"]}, {"role": "user", "content": results}]


def _chat(answer):
    message = answer["choices"][0]["message"]
    return [
        message,
        *({"role": "tool", "tool_call_id": each["id"], "content": "seen"} for each in message["tool_calls"]),
    ]


def _responses(answer):
    calls = [item["call_id"] for item in answer["output"] if "call_id" in item]
    return [*answer["output"], *({"type": "function_call_output", "call_id": name, "output": "seen"} for name in calls)]
