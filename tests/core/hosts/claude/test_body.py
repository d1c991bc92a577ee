"""The mod's reading and writing of a request's body, in Node."""

import json
import random
import shutil
import subprocess

from dopt.core.attach.launch import ADAPTERS
from tests.rig.hosts import unavailable

CODE = """
import { readFileSync } from 'node:fs'
const { parseBody, writeBody } = await import(process.argv[1])
let earlier = []
const read = JSON.parse(readFileSync(0, 'utf8')).map(text => {
  const body = parseBody(text, earlier)
  const reused = body.messages.filter((message, at) => message === earlier[at]).length
  earlier = body.messages
  return { reused, isSame: writeBody({ ...body, absent: undefined }) === JSON.stringify(JSON.parse(text)) }
})
console.log(JSON.stringify(read))
"""
AWKWARD = ['"messages":[', "值 🤖", "\ud800", '"},{"', "]", "\\", ""]


def read(texts):
    if not shutil.which("node"):
        unavailable("node is not installed")
    argv = ["node", "--input-type=module", "-e", CODE, (ADAPTERS / "claude/adapter/hooks/json.js").as_uri()]
    return json.loads(subprocess.run(argv, input=json.dumps(texts), capture_output=True, text=True, check=True).stdout)


def compact(body):
    return json.dumps(body, separators=(",", ":"), ensure_ascii=False)


def test_a_body_reads_the_same_whatever_came_before_it():
    chance, messages, texts = random.Random(0), [], []
    for _ in range(300):
        del messages[chance.randrange(len(messages) + 12) :]
        messages += [{"role": "user", "content": chance.choice(AWKWARD)} for _ in range(chance.randrange(3))]
        fields = [("model", chance.choice(AWKWARD)), ("messages", messages), ("tools", [{"messages": messages[:2]}])]
        chance.shuffle(fields)
        texts.append(chance.choice([compact, compact, json.dumps])(dict(fields)))
    assert all(each["isSame"] for each in read(texts))


def test_only_the_end_of_a_growing_history_is_read_again():
    messages = [{"role": "user", "content": f"Step {n} 🤖"} for n in range(6)]
    texts = [compact({"model": "m", "messages": messages[:count], "tools": []}) for count in (2, 4, 6)]
    assert [each["reused"] for each in read(texts)] == [0, 2, 4]
