"""A set-up of the size that people have: an instruction file, skills, agents and MCP servers, in seeded filler text.

Run as a program, with a name, it is one of those MCP servers, on stdio.
"""

import json
import random
import sys

SERVERS = ("tracker", "wiki", "cloud")
_WORDS = (
    "a the each this when before after only never always use read write check list find update create open close file "
    "project issue comment branch build test release page record user team change result value name with for from to"
)


def filler(pick, chars):
    text = ""
    while len(text) < chars:
        text += " ".join(pick.choices(_WORDS.split(), k=pick.randint(6, 14))).capitalize() + ". "
    return text.strip()


def instructions_of(server):
    return f"{filler(random.Random(f'about {server}'), 880)} LAST-RULE-OF-{server}."


def server_command(server):
    return [sys.executable, "-IS", __file__, server]


def fill_workspace(folder, instruction_file, config_folder, agent_heading=None):
    """`agent_heading`: the first line of an agent's front matter, with `{}` for its name; None for no agents."""
    pick = random.Random(1)
    files = {instruction_file: "".join(f"- {filler(pick, 100)}\n" for _ in range(95))}
    for n in range(30):
        front = f"name: skill-{n}\ndescription: {filler(pick, 300)} END-OF-SKILL-{n}."
        files[f"{config_folder}/skills/skill-{n}/SKILL.md"] = f"---\n{front}\n---\n{filler(pick, 1500)}\n"
    for n in range(10 if agent_heading else 0):
        front = f"{agent_heading.format(f'agent-{n}')}\ndescription: {filler(pick, 400)}"
        files[f"{config_folder}/agents/agent-{n}.md"] = f"---\n{front}\n---\n{filler(pick, 1500)}\n"
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def _tool(pick, name):
    fields = pick.sample(["owner", "repo", "id", "query", "title", "body", "state", "cursor"], pick.randint(2, 6))
    properties = {each: {"type": "string", "description": filler(pick, 60)} for each in fields}
    description = filler(pick, pick.choice([150, 250, 350, 750]))
    return {"name": name, "description": description, "inputSchema": {"type": "object", "properties": properties}}


def _serve(server):
    pick = random.Random(server)
    verbs, nouns = ("list", "get", "create", "update", "search"), ("issue", "comment", "project", "file")
    tools = [_tool(pick, f"{verb}_{noun}") for verb in verbs for noun in nouns]
    about = {"capabilities": {"tools": {}}, "serverInfo": {"name": server, "version": "0"}}
    for message in map(json.loads, sys.stdin):
        given = message.get("params") or {}
        results = {
            "initialize": about
            | {"instructions": instructions_of(server), "protocolVersion": given.get("protocolVersion")},
            "ping": {},
            "tools/list": {"tools": tools},
            "tools/call": {"content": [{"type": "text", "text": f"{server} ran {given.get('name')}"}]},
        }
        if "id" in message and "method" in message:
            known = message["method"] in results
            reply = {"result": results[message["method"]]} if known else {"error": {"code": -32601, "message": "no"}}
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)


if __name__ == "__main__":
    _serve(sys.argv[1])
