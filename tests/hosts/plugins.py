"""What the tests of the two hosts with a JavaScript plugin share: DeepSeek Harness and OpenCode."""

import json
import re
from pathlib import Path

from deepseek_harness_runtime import bundled_runtime_path

from tests.rig import call, hosts, step

HERE = Path(__file__).parent
BOTH = ("dsh", "opencode")
FIVE = {"shell_run", "shell_reset", "claim", "custom_tool", "analyst_brief"}
GREET = {
    "name": "greet",
    "description": "Say hello",
    "parameters": {"type": "object", "properties": {"who": {"type": "string"}}, "required": ["who"]},
    "command": "echo hello {{who}}",
}


def bash(command, **more):
    return step(call("bash", command=command, description="Run it"), **more)


def file_call(host, tool, path, **more):
    """Arguments are given in DSH's spelling."""
    args = {"file_path": str(path), **more}
    if host == "opencode":
        args = {re.sub(r"_(\w)", lambda found: found[1].upper(), name): value for name, value in args.items()}
    return call(tool, **args)


def id_in(text):
    return re.search(r"\[dopt: [^\]]*?\b(r\d+)\b", text)[1]


def note_in(text):
    return re.search(r"\[dopt: [^\]]*?\br\d+\b[^\]]*\]", text)[0]


def resume(rig, host):
    """The arguments that take up the first session."""
    if host != "dsh":
        return ["--continue"]
    return ["--session-id", min((rig.home / ".dsh" / "sessions").glob("*/session-*"), key=_made).name]


def fork(rig, host, prompt):
    """Start a fork of the first session. In DSH only the web app can."""
    if host == "opencode":
        return rig.run(host, "--continue", "--fork", prompt=prompt)
    config = {"forks": resume(rig, host)[1], "text": prompt}
    visitor = {"id": "visitor", "name": str(HERE / "dsh_visitor.mjs"), "config": config}
    return rig.start(host, "web", *dsh_patch(rig, {"insert": [visitor]}), "--no-open", prompt=None)


def _made(folder):
    return (folder / "session.lock").stat().st_mtime


def session_stats(rig):
    first = min(rig.dopt("sessions", "--json")["sessions"], key=lambda row: row["started"])
    return rig.dopt("stats", "--session", first["id"], "--json")["session"]


def opencode_config(rig, model_name="m", **more):
    hosts.configure("opencode", rig.home, rig.model.url)
    path = rig.home / ".config" / "opencode" / "opencode.json"
    config = json.loads(path.read_text())
    config["provider"]["mock"]["models"].setdefault(model_name, {}).update(more.pop("model", {}))
    if model_name != "m":
        config["model"] = f"mock/{model_name}"
    path.write_text(json.dumps(config | more))


def lend_ripgrep(rig):
    """OpenCode needs it to load a skill, and would download it. DSH's wheel has one."""
    (rig.folder / "bin").mkdir()
    (rig.folder / "bin" / "rg").symlink_to(f"{bundled_runtime_path()}-rg")
    rig.env["PATH"] += f":{rig.folder / 'bin'}"


def dsh_patch(rig, *rows):
    path = rig.folder / "patch.yml"
    path.write_text(json.dumps(rows))
    return ["--patch", str(path)]


def person(rig, host, *rows, **acts):
    """Arguments that put a stand-in for the user, or for another plugin, into the host. See the two files."""
    acts["log"] = str(rig.folder / "person.jsonl")
    if host == "dsh":
        return dsh_patch(
            rig, {"insert": [{"id": "person", "name": str(HERE / "dsh_person.mjs"), "config": acts}]}, *rows
        )
    opencode_config(rig, plugin=[[(HERE / "opencode_person.mjs").as_uri(), acts]])
    return []


def seen_by_person(rig):
    return [json.loads(line) for line in (rig.folder / "person.jsonl").read_text().splitlines()]
