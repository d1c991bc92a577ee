"""A streamed call of a tool that waits becomes the real call, however the provider cuts it up."""

import json
import shutil
import subprocess

import pytest

from dopt.core.attach.launch import ADAPTERS
from tests.rig.hosts import unavailable
from tests.rig.wire import sse

PROGRAM = """
const [folder, path, text] = process.argv.slice(1)
const { unwrapped } = await import(`${folder}/answer.mjs`)
const { apiAt } = await import(`${folder}/apis.mjs`)
const bytes = [...Buffer.from(text)].map(byte => Uint8Array.of(byte))
const answer = new Response(ReadableStream.from(bytes))
process.stdout.write(await unwrapped(answer, apiAt(`http://model${path}`), ['wiki_get']).text())
"""


def messages(number, name, parts):
    block = {"type": "content_block_start", "index": number, "content_block": {"type": "tool_use", "name": name}}
    deltas = ({"type": "input_json_delta", "partial_json": part} for part in parts)
    return [block, *({"type": "content_block_delta", "index": number, "delta": delta} for delta in deltas)]


def chat(number, name, parts):
    """With one index for every call, as some gateways send it."""
    calls = [{"id": f"c{number}", "function": {"name": name}}, *({"function": {"arguments": part}} for part in parts)]
    return [{"choices": [{"delta": {"tool_calls": [{"index": 0, **call}]}}]} for call in calls]


def responses(number, name, parts):
    item, whole = {"type": "function_call", "name": name}, {"arguments": "".join(parts)}
    events = [
        {"type": "response.output_item.added", "item": item | {"arguments": ""}},
        *({"type": "response.function_call_arguments.delta", "delta": part} for part in parts),
        {"type": "response.function_call_arguments.done", **whole},
        {"type": "response.output_item.done", "item": item | whole},
    ]
    return [event | {"output_index": number} for event in events]


@pytest.mark.parametrize(
    ("path", "stream"), [("/messages", messages), ("/chat/completions", chat), ("/responses", responses)]
)
def test_only_a_whole_call_of_a_waiting_tool_is_unwrapped(path, stream):
    if not shutil.which("node"):
        unavailable("node is not installed")
    wrapped = stream(0, "use_tool", ['{"input": {"id": "第', ' 7"}, "na', 'me": "wiki_get"}'])
    others = [
        *stream(1, "bash", ['{"command":', '"ls"}']),
        *stream(2, "use_tool", ['{"name": "hidden", "input": {}}']),
        *stream(3, "use_tool", ['{"name": "wiki_get", "inp']),
    ]
    text = "".join(map(sse, [*wrapped, *others, "[DONE]"]))
    argv = ["node", "--input-type=module", "-e", PROGRAM, (ADAPTERS / "opencode" / "adapter").as_uri(), path, text]
    out = subprocess.run(argv, capture_output=True, encoding="utf-8", check=True, timeout=60).stdout
    events = [json.loads(line[5:]) for line in out.split("\n") if line.startswith("data: {")]
    assert events == [*stream(0, "wiki_get", ['{"id":"第 7"}', "", ""]), *others]
    assert out.endswith("data: [DONE]\n\n")
