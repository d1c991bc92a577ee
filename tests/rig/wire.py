"""One assistant message in each of the three wire formats, whole and as stream events."""

import json
import time
from dataclasses import dataclass, field

from tests.rig.model_id import ModelId
from tests.rig.signature import SEPARATOR

ID_PREFIXES = {"message": "msg", "function_call": "fc", "custom_tool_call": "ctc", "tool_search_call": "tsc"}


@dataclass
class Reply:
    model: ModelId
    text: str = ""
    thinking: str = ""
    signature: str = ""
    calls: list[dict] = field(default_factory=list)
    input_tokens: int = 0  # the whole prompt, cached or not
    output_tokens: int = 20
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0  # part of cache_write
    headers: dict = field(default_factory=dict)
    serial: int = field(default_factory=time.time_ns)


def messages_api(reply: Reply) -> tuple[dict, list]:
    """Anthropic Messages: the whole response, and the same as stream events."""
    blocks = []  # (finished block, opening block, deltas)
    if reply.thinking:
        blocks.append(
            (
                {"type": "thinking", "thinking": reply.thinking, "signature": reply.signature},
                {"type": "thinking", "thinking": "", "signature": ""},
                [
                    {"type": "thinking_delta", "thinking": reply.thinking},
                    {"type": "signature_delta", "signature": reply.signature},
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
        "output_tokens": reply.output_tokens,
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
        "model": reply.model.name,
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


def _chat_reasoning(reply: Reply) -> dict:
    if reply.model.family == "claude":
        detail = {"signature": reply.signature, "format": "anthropic-claude-v1"}
    elif reply.model.through_openrouter:
        detail = {"format": "unknown"}
    else:
        return {"reasoning_content": reply.thinking}
    details = [{"type": "reasoning.text", "text": reply.thinking, "index": 0, **detail}]
    return {"reasoning": reply.thinking, "reasoning_details": details}


def _cache_details(reply: Reply) -> dict:
    return {"cached_tokens": reply.cache_read} | (
        {"cache_write_tokens": reply.cache_write} if reply.cache_write else {}
    )


def chat_api(reply: Reply) -> tuple[dict, list]:
    """OpenAI Chat Completions, with the fields that DeepSeek, OpenRouter and Gemini add."""
    message = {"role": "assistant", "content": reply.text or None}
    if reply.thinking:
        message |= _chat_reasoning(reply)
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
    if reply.calls and reply.model.family == "gemini":
        message["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": reply.signature}}
    usage = {
        "prompt_tokens": reply.input_tokens,
        "completion_tokens": reply.output_tokens,
        "total_tokens": reply.input_tokens + reply.output_tokens,
        "prompt_tokens_details": _cache_details(reply),
        "prompt_cache_hit_tokens": reply.cache_read,
        "prompt_cache_miss_tokens": reply.input_tokens - reply.cache_read,
    }
    finish = "tool_calls" if reply.calls else "stop"
    head = {"id": f"chatcmpl-{reply.serial}", "created": int(time.time()), "model": reply.model.name}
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
    item = {"call_id": call["id"], "status": "completed"}
    if call.get("type") == "tool_search_call":
        return {**item, "type": "tool_search_call", "execution": "client", "arguments": call["args"]}
    item.update({key: call[key] for key in ("name", "namespace") if key in call})
    if "input" in call:
        return {**item, "type": "custom_tool_call", "input": call["input"]}
    return {**item, "type": "function_call", "arguments": json.dumps(call["args"])}


def reasoning_id_of(item_id: str) -> str | None:
    """An item that came with reasoning has the reasoning's id at the end of its own."""
    _, found, serial = item_id.partition("_rs_")
    return f"rs_{serial}" if found else None


def _responses_items(reply: Reply) -> list[dict]:
    items = [responses_item(call) for call in reply.calls]
    if reply.text:
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        items.insert(0, {"type": "message", "role": "assistant", "status": "completed", "content": content})
    ending = f"_rs_{reply.serial}" if reply.thinking else ""
    for item in items:
        item["id"] = f"{ID_PREFIXES[item['type']]}_{item.get('call_id', reply.serial)}{ending}"
    if not reply.thinking:
        return items
    reasoning = {"type": "reasoning", "id": f"rs_{reply.serial}", "summary": []}
    if reply.model.family in ("deepseek", "kimi"):
        return [{**reasoning, "content": [{"type": "reasoning_text", "text": reply.thinking}]}, *items]
    return [{**reasoning, "encrypted_content": reply.thinking + SEPARATOR + reply.signature}, *items]


def responses_api(reply: Reply) -> tuple[dict, list]:
    """OpenAI Responses."""
    items = _responses_items(reply)
    usage = {
        "input_tokens": reply.input_tokens,
        "input_tokens_details": _cache_details(reply),
        "output_tokens": reply.output_tokens,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": reply.input_tokens + reply.output_tokens,
    }
    whole = {
        "id": f"resp_{reply.serial}",
        "object": "response",
        "created_at": int(time.time()),
        "model": reply.model.name,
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


def failed_response(error: dict) -> list:
    response = {"id": "resp_failed", "object": "response", "status": "failed", "output": [], "error": error}
    return [
        {"type": "error", "error": error, "sequence_number": 0},
        {"type": "response.failed", "response": response, "sequence_number": 1},
    ]


ENCODERS = {"messages": messages_api, "chat": chat_api, "responses": responses_api}


def sse(event: dict | str) -> str:
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
