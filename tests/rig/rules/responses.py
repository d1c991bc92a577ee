"""The rules of the Responses format."""

from tests.rig.rules.violation import Violation
from tests.rig.wire import ID_PREFIXES, reasoning_id_of


def check(prompt):
    yield from _pairs(prompt.messages)
    yield from _namespaces(prompt)
    if prompt.model.family == "gpt":
        yield from _ids(prompt.messages)
        yield from _reasoning_is_followed(prompt.messages)
    if prompt.model.family == "gpt" and prompt.body.get("store") is False:
        yield from _nothing_is_stored(prompt.messages)
    if prompt.model.family == "deepseek" and not prompt.thinking_is_off:
        yield from _reasoning_text_is_kept(prompt.messages)


def dropped_reasoning(signatures):
    for where in signatures.after_an_edit[:1]:
        yield Violation("R6", f"{where}: reasoning after a changed prefix is silently dropped.", refused=False)


def _is_call(item):
    return item.get("type", "").endswith("_call")


def _is_models(item):
    return _is_call(item) or item.get("role") == "assistant" or item.get("type") == "reasoning"


def _with_reasoning(items):
    """(index, item, the reasoning item of the same answer or None) for each call and message of the model's."""
    reasoning = None
    for n, item in enumerate(items):
        if item.get("type") == "reasoning":
            reasoning = item
        elif _is_models(item):
            yield n, item, reasoning
        else:
            reasoning = None


def _pairs(items):
    called, answered = [], set()
    for item in items:
        if not (name := item.get("call_id")):
            continue
        if _is_call(item):
            called.append(name)
            continue
        answered.add(name)
        if name not in called:
            yield Violation("R1", f"No tool call found for function call output with call_id {name}.")
    for name in called:
        if name not in answered:
            yield Violation("R1", f"No tool output found for function call {name}.")


def _ids(items):
    for n, item, reasoning in _with_reasoning(items):
        if not (name := item.get("id")):
            continue
        kind = item.get("type", "message")
        if not name.startswith(prefix := ID_PREFIXES.get(kind, "")):
            yield Violation("R5", f"Invalid 'input[{n}].id': '{name}'. Expected an ID that begins with '{prefix}'.")
        if (needed := reasoning_id_of(name)) and (reasoning is None or reasoning.get("id", needed) != needed):
            yield Violation(
                "R2", f"Item '{name}' of type '{kind}' was provided without its required 'reasoning' item: '{needed}'."
            )


def _reasoning_is_followed(items):
    for item, following in zip(items, [*items[1:], {}], strict=False):
        if item.get("type") == "reasoning" and not _is_models(following):
            yield Violation(
                "R3", f"Item '{item.get('id')}' of type 'reasoning' was provided without its required following item."
            )


def _nothing_is_stored(items):
    for item in items:
        kind = item.get("type")
        if kind == "item_reference" or (kind == "reasoning" and not item.get("encrypted_content")):
            yield Violation(
                "R4",
                f"Item with id '{item.get('id')}' not found. Items are not persisted when `store` is set to false. "
                "Try again with `store` set to true, or remove this item from your input.",
            )


def _reasoning_text_is_kept(items):
    for _, item, reasoning in _with_reasoning(items):
        if _is_call(item) and not (reasoning and reasoning.get("content")):
            yield Violation("D3", "The `reasoning_text` in the thinking mode must be passed back to the API.")


def _namespaces(prompt):
    lists = {"tools": prompt.tools}
    lists |= {f"input[{n}].tools": item["tools"] for n, item in enumerate(prompt.messages) if "tools" in item}
    for where, tools in lists.items():
        for n, tool in enumerate(tools):
            if tool.get("type") != "namespace":
                continue
            if tool.get("description") is None:
                yield Violation("R7", f"Missing required parameter: '{where}[{n}].description'.")
            if not tool.get("tools"):
                yield Violation(
                    "R7",
                    f"Invalid '{where}[{n}].tools': empty array. Expected an array with minimum length 1, but got an "
                    "empty array instead.",
                )
