"""What an adapter sends when the engine cannot help."""

import json
import shutil
import subprocess

import pytest

from dopt.core.attach.launch import ADAPTERS
from tests.rig.hosts import unavailable

PRELUDE = """
const { Requests } = await import(process.argv[1])
const requests = new Requests()
const items = [{ kind: 'input', text: 'Go.' }, { kind: 'result', text: 'a' }, { kind: 'reasoning', text: 'Hm.' }]
items.push({ kind: 'result', text: 'b' })
const engine = reply => ({ ask: async () => reply, tell() {} })
const down = engine({ error: 'dopt is not running' })
await requests.formOf(engine({ edits: { 1: { text: 'A' } } }), items.slice(0, 2), {})
const tried = []
const sendUntil = count => async ({ edits }) => ({ status: tried.push(edits) < count ? 400 : 200 })
"""
FIRST, BOTH = {"1": {"text": "A"}}, {"1": {"text": "A"}, "3": {"text": "B"}}


def run(body):
    if not shutil.which("node"):
        unavailable("node is not installed")
    code = f"{PRELUDE}\nconsole.log(JSON.stringify(await (async () => {{ {body} }})()))"
    argv = ["node", "--input-type=module", "-e", code, (ADAPTERS / "link" / "requests.mjs").as_uri()]
    return json.loads(subprocess.run(argv, stdout=subprocess.PIPE, check=True, timeout=30).stdout)


@pytest.mark.parametrize("count", [2, 3, 4])
def test_a_refusal_is_hidden_though_the_engine_has_died_and_the_accepted_form_is_repeated(count):
    status, tried, later = run(f"""
        const form = await requests.formOf(engine({{ edits: {{ 3: {{ text: 'B' }} }} }}), items, {{}})
        const {{ status }} = await requests.send(down, form, sendUntil({count}))
        return [status, tried, (await requests.formOf(down, items, {{}})).edits]""")
    assert tried == [BOTH, FIRST, {}, {"2": {"drop": True}}][:count]
    assert (status, later) == (200, tried[-1])


def test_a_refused_side_request_changes_nothing_for_the_conversation():
    tried, later = run("""
        const form = await requests.formOf(engine({ edits: {} }), items, { side: true })
        await requests.send(engine({}), form, sendUntil(3))
        return [tried, (await requests.formOf(down, items, {})).edits]""")
    assert (tried[-1], later) == ({}, FIRST)


def test_a_request_without_edits_is_sent_once():
    body = """
        const form = await new Requests().formOf(down, items, {})
        return [(await requests.send(down, form, sendUntil(9))).status, tried]"""
    assert run(body) == [400, [{}]]
