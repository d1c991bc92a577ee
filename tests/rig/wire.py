"""One assistant message in each of the three wire formats, whole and as stream events."""

import json
import time
from dataclasses import dataclass, field


@dataclass
class Reply:
    model: str
    text: str = ""
    thinking: str = ""
    calls: list[dict] = field(default_factory=list)
    input_tokens: int = 0  # the whole prompt, cached or not
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0  # part of cache_write
    serial: int = field(default_factory=time.time_ns)


def messages_api(reply: Reply) -> tuple[dict, list]:
    """Anthropic Messages: the whole response, and the same as stream events."""
    blocks = []  # (finished block, opening block, deltas)
    if reply.thinking:
        blocks.append(
            (
                {"type": "thinking", "thinking": reply.thinking, "signature": "bW9jaw=="},
                {"type": "thinking", "thinking": "", "signature": ""},
                [
                    {"type": "thinking_delta", "thinking": reply.thinking},
                    {"type": "signature_delta", "signature": "bW9jaw=="},
                ],
            )
        )
    if reply.text:
        blocks.append(
            (
                {"type": "text", "text": reply.text},
                {"type": "text", "text": ""},
                [{"type": "text_delta", "text": reply.text}],
            )
        )
    for call in reply.calls:
        block = {"type": "tool_use", "id": call["id"], "name": call["name"], "input": call["args"]}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call["args"])}
        blocks.append((block, {**block, "input": {}}, [delta]))
    usage = {
        "input_tokens": reply.input_tokens - reply.cache_read - reply.cache_write,
        "output_tokens": 20,
        "cache_read_input_tokens": reply.cache_read,
        "cache_creation_input_tokens": reply.cache_write,
        "cache_creation": {
            "ephemeral_5m_input_tokens": reply.cache_write - reply.cache_write_1h,
            "ephemeral_1h_input_tokens": reply.cache_write_1h,
        },
    }
    stop = {"stop_reason": "tool_use" if reply.calls else "end_turn", "stop_sequence": None}
    whole = {
        "id": f"msg_{reply.serial}",
        "type": "message",
        "role": "assistant",
        "model": reply.model,
        "content": [block for block, _, _ in blocks],
        "usage": usage,
        **stop,
    }
    events = [{"type": "message_start", "message": {**whole, "content": [], "stop_reason": None}}]
    for index, (_, opening, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": opening})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    events += [{"type": "message_delta", "delta": stop, "usage": usage}, {"type": "message_stop"}]
    return whole, events


def chat_api(reply: Reply) -> tuple[dict, list]:
    """OpenAI Chat Completions, with DeepSeek's extra usage and reasoning fields."""
    message = {"role": "assistant", "content": reply.text or None}
    if reply.thinking:
        message["reasoning_content"] = reply.thinking
    if reply.calls:
        message["tool_calls"] = [
            {
                "index": index,
                "id": call["id"],
                "type": "function",
                "function": {"name": call["name"], "arguments": json.dumps(call["args"])},
            }
            for index, call in enumerate(reply.calls)
        ]
    usage = {
        "prompt_tokens": reply.input_tokens,
        "completion_tokens": 20,
        "total_tokens": reply.input_tokens + 20,
        "prompt_tokens_details": {"cached_tokens": reply.cache_read},
        "prompt_cache_hit_tokens": reply.cache_read,
        "prompt_cache_miss_tokens": reply.input_tokens - reply.cache_read,
    }
    finish = "tool_calls" if reply.calls else "stop"
    head = {"id": f"chatcmpl-{reply.serial}", "created": int(time.time()), "model": reply.model}
    whole = {
        **head,
        "object": "chat.completion",
        "usage": usage,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
    }
    head["object"] = "chat.completion.chunk"
    return whole, [
        {**head, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage},
        "[DONE]",
    ]


def responses_item(call: dict) -> dict:
    item = {"id": f"fc_{call['id']}", "call_id": call["id"], "status": "completed"}
    if call.get("type") == "tool_search_call":
        return {**item, "type": "tool_search_call", "execution": "client", "arguments": call["args"]}
    item.update({key: call[key] for key in ("name", "namespace") if key in call})
    if "input" in call:
        return {**item, "type": "custom_tool_call", "input": call["input"]}
    return {**item, "type": "function_call", "arguments": json.dumps(call["args"])}


def responses_api(reply: Reply) -> tuple[dict, list]:
    """OpenAI Responses."""
    items = [responses_item(call) for call in reply.calls]
    if reply.text:
        items.insert(
            0,
            {
                "type": "message",
                "id": f"msg_{reply.serial}",
                "role": "assistant",
                "status": "completed",
                "content": [{"type": "output_text", "text": reply.text, "annotations": []}],
            },
        )
    if reply.thinking:
        items.insert(
            0, {"type": "reasoning", "id": f"rs_{reply.serial}", "summary": [], "encrypted_content": reply.thinking}
        )
    usage = {
        "input_tokens": reply.input_tokens,
        "input_tokens_details": {"cached_tokens": reply.cache_read},
        "output_tokens": 20,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": reply.input_tokens + 20,
    }
    whole = {
        "id": f"resp_{reply.serial}",
        "object": "response",
        "created_at": int(time.time()),
        "model": reply.model,
        "status": "completed",
        "output": items,
        "usage": usage,
    }
    events = [{"type": "response.created", "response": {**whole, "status": "in_progress", "output": [], "usage": None}}]
    for index, item in enumerate(items):
        events.append({"type": "response.output_item.added", "output_index": index, "item": item})
        if item["type"] == "message":
            events.append(
                {
                    "type": "response.output_text.delta",
                    "item_id": item["id"],
                    "output_index": index,
                    "content_index": 0,
                    "delta": reply.text,
                }
            )
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    events.append({"type": "response.completed", "response": whole})
    return whole, [{**event, "sequence_number": n} for n, event in enumerate(events)]


APIS = {"/messages": messages_api, "/chat/completions": chat_api, "/responses": responses_api}


def sse(event: dict | str) -> str:
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
