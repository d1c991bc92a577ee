"""The splitter behind OpenCode's permission check, against real bash."""

import json
import random
import shutil
import subprocess

import pytest

from dopt.core.attach.launch import ADAPTERS
from tests.rig.hosts import unavailable

SPLIT = f"""
import {{ plainCommands }} from {json.dumps((ADAPTERS / "opencode" / "adapter" / "commands.mjs").as_uri())}
import {{ readFileSync }} from 'node:fs'
console.log(JSON.stringify(JSON.parse(readFileSync(0, 'utf8')).map(line => plainCommands(line) ?? null)))
"""


def split(lines):
    if not shutil.which("node"):
        unavailable("node is not installed")
    argv = ["node", "--input-type=module", "-e", SPLIT]
    return json.loads(
        subprocess.run(argv, input=json.dumps(lines), capture_output=True, text=True, check=True, timeout=60).stdout
    )


def test_usual_lines_are_split_and_the_rest_is_refused():
    plain = {
        "cd . && rm x": ["cd .", "rm x"],
        "a | b || c; d & e\nf": list("abcdef"),
        "make 2>&1 &> log": ["make 2>&1 &> log"],
        "echo 'a; $(b)' \"c | $D\" e#f 文": ["echo 'a; $(b)' \"c | $D\" e#f 文"],
    }
    refused = [
        "a $(b)",
        'a "$(b)"',
        "a `b`",
        "(a)",
        "{ a; }",
        "cat <<E\nE",
        "a # '\nb '",
        "! a",
        "time a",
        "a 'b",
        "a \\'; b",
    ]
    assert split([*plain, *refused]) == [*plain.values(), *[None] * len(refused)]


@pytest.mark.parametrize("unit", [" ", "'", '"', '"$', "a;", "$"])
def test_a_huge_line_is_handled(unit):
    assert len(split([unit * 400_000])) == 1


def test_whatever_bash_would_run_starts_a_command(tmp_path):
    pick = random.Random(0)
    parts = [
        "hit ",
        "hit ",
        "say ",
        " ",
        ";",
        "&&",
        "|",
        "\n",
        "'",
        '"',
        "\\",
        "#",
        "$",
        "(",
        ")",
        "`",
        "{ ",
        "}",
        "<",
        "!",
        "&",
    ]
    lines = ["say " + "".join(pick.choices(parts, k=pick.randint(1, 7))) for _ in range(4000)]
    harmless = [
        line
        for line, commands in zip(lines, split(lines), strict=True)
        if commands is not None
        and not any(each.replace("'", "").replace('"', "").lstrip("< ").startswith("hit") for each in commands)
    ]
    assert len(harmless) > 300 and sum("hit" in line for line in harmless) > 50
    script = 'hit() { printf "%q\\n" "$line" >&3; }; say() { :; }; PATH=\n'
    script += 'for line; do (eval "$line"; wait) 3>&1 &>/dev/null; done'
    done = subprocess.run(
        ["bash", "-c", script, "-", "say; hit", *harmless],
        cwd=tmp_path,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.stdout.splitlines() == ["say\\;\\ hit"]
