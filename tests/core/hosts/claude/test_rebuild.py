"""The mod's rebuilding of a history, on histories of any shape. The real host's are in tests/hosts."""

import itertools
import json
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dopt.core.attach.launch import ADAPTERS
from tests.rig.hosts import unavailable

SERVE = """
for await (const line of (await import('node:readline')).createInterface({ input: process.stdin }))
  console.log(JSON.stringify(rebuild(...JSON.parse(line))))
"""
STEPS = st.fixed_dictionaries(
    {
        "thinks": st.booleans(),
        "prose": st.sampled_from(["", "ok", "ok then"]),  # repeats, so that text alone cannot place a row
        "calls": st.lists(st.sampled_from(["aged", "fresh", "image"]), max_size=3),
        "side": st.sampled_from([None, "beside", "folded"]),
        "prompt": st.booleans(),
    }
)


@pytest.fixture(scope="module")
def rebuild():
    if not shutil.which("node"):
        unavailable("node is not installed")
    source = (ADAPTERS / "claude/adapter/hooks/rebuild.js").read_text() + SERVE
    argv = ["node", "--input-type=module", "-e", source]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as node:

        def ask(*args):
            print(json.dumps(args), file=node.stdin, flush=True)
            return json.loads(node.stdout.readline())

        yield ask


def text(words):
    return {"type": "text", "text": words}


def history(steps):
    """(rows, sent, results to age, what rides behind each handle)"""
    handles, rows, sent, aged, riding = itertools.count(), [], [], {}, {}

    def row(role, words="", **more):
        rows.append({"role": role, "text": words, "toolUses": [], "handle": f"h{next(handles)}", **more})

    row("user", "PROMPT")
    sent.append({"role": "user", "content": [text("PROMPT")]})
    for n, each in enumerate(steps):
        blocks, answers, ids = [], [], [f"c{n}-{k}" for k in range(len(each["calls"]))]
        if each["thinks"]:
            row("assistant")
            blocks.append({"type": "thinking"})
        if prose := each["prose"] or ("" if ids else "ok"):
            row("assistant", prose)
            blocks.append(text(prose))
        for name in ids:
            row("assistant", toolUses=[{"tool_use_id": name, "tool": "Read", "input": {}}])
            blocks.append({"type": "tool_use", "id": name, "name": "Read", "input": {}})
        for name, kind in zip(ids, each["calls"], strict=True):
            own = "" if kind == "image" else f"OUT-{name}."
            row("user", toolResults=[{"tool_use_id": name, "text": own, "isError": False}])
            answers.append({"type": "tool_result", "tool_use_id": name, "content": own or [{"type": "image"}]})
            aged |= {name: f"DIGEST-{name}."} if kind == "aged" else {}
        if (ids and each["side"]) or not (ids or each["prompt"]):
            riding[rows[-1]["handle"]] = f"SIDE-{n}."
            if each["side"] == "folded" and ids and each["calls"][-1] != "image":
                answers[-1]["content"] += f"\n\nSIDE-{n}."
            else:
                answers.append(text(f"SIDE-{n}."))
        if each["prompt"]:
            row("user", f"PROMPT-{n}.")
            answers.append(text(f"PROMPT-{n}."))
        sent += [{"role": "assistant", "content": blocks}, {"role": "user", "content": answers}]
    return rows, sent, aged, riding


def words(rows, riding):
    """Everything that the model would read, in order."""
    found = []
    for row in rows:
        found += [use["tool_use_id"] for use in row["toolUses"]] if not row["text"] else []
        found += [result["text"] or "IMAGE" * ("handle" in row) for result in row.get("toolResults", [])]
        found += [row["text"], *(use["tool_use_id"] for use in row["toolUses"] if row["text"])]
        found.append(riding.get(row.get("handle"), ""))
    return [each for each in found if each]


@given(st.lists(STEPS, min_size=1, max_size=8))
def test_only_the_aged_results_change_and_no_thinking_is_left(rebuild, steps):
    rows, sent, aged, riding = history(steps)
    built = rebuild(rows, sent, {"results": aged})

    assert set(built["skipped"]) == {name for name in aged if "image" in steps[int(name[1:].split("-")[0])]["calls"]}
    changed = {f"OUT-{name}.": digest for name, digest in aged.items() if name not in built["skipped"]}
    assert ("messages" in built) == bool(changed)
    if changed:
        assert words(built["messages"], riding) == [changed.get(each, each) for each in words(rows, riding)]
        assert all(row["text"] or row["toolUses"] for row in built["messages"] if row["role"] == "assistant")


def test_nothing_changes_before_a_block_that_cannot_be_made_anew(rebuild):
    plain = {"thinks": True, "prose": "", "calls": ["aged"], "side": None, "prompt": False}
    rows, sent, aged, _ = history([plain] * 3)
    sent[3]["content"].insert(0, {"type": "server_tool_use"})
    built = rebuild(rows, sent, {"results": aged})
    assert built["skipped"] == ["c0-0"] and built["messages"][:6] == rows[:6]
