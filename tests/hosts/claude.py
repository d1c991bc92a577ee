"""What the tests of Claude Code share."""

import base64
import json
import random
from pathlib import Path

from dopt.core.config.modes import MODES
from tests.rig import call, step
from tests.rig.hosts import KEY
from tests.rig.terminal import Terminal

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
ALL_OFF = "[modes]\n" + "".join(f"{name} = false\n" for name in MODES)
ERROR = "src/net/socket.c:88: error: 'port' undeclared"
WORDS = "alpha brook cedar delta ember fjord grove haven islet jetty knoll ledge marsh".split()  # noqa: SIM905


def flags(allow="Bash,Read,Edit,Write,Agent,Skill", mode="default", **settings):
    return ["--permission-mode", mode, f"--allowedTools={allow}", "--settings", json.dumps(settings)]


def hook(command, matcher=""):
    return [{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]


def ours(tool, /, **args):
    return call(f"mcp__dopt__{tool}", **args)


def bash(command, **more):
    return step(call("Bash", command=command), **more)


def delegate(prompt, kind="general-purpose"):
    return call("Agent", description="look", prompt=prompt, subagent_type=kind, run_in_background=False)


def write(rig, name, text):
    path = rig.workspace / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return str(path)


def build_script(rig, lines=700, name="build"):
    """A command that prints a log with one error in the middle. Gives the command and the log's lines."""
    pick = random.Random(name)
    log = [f"Compiling {pick.choice(WORDS)}/{pick.choice(WORDS)}_{pick.randrange(9999)}.o" for _ in range(lines)]
    log[lines // 2] = ERROR
    write(rig, f"{name}.sh", "cat <<'END'\n" + "\n".join(log) + "\nEND\n")
    return f"sh {name}.sh", log


def module(rig, number, folder="src", functions=70):
    pick = random.Random(number)
    body = (
        f"def {pick.choice(WORDS)}_{number}_{n}(value):\n    total = value * {pick.randrange(9999)}\n"
        f"    return total + len({' '.join(pick.sample(WORDS, 4))!r})\n\n"
        for n in range(functions)
    )
    return write(rig, f"{folder}/module_{number}.py", "".join(body))


def reading(rig, number, folder="src", **more):
    path = module(rig, number, folder)
    return step(call("Read", file_path=path), thinking=f"THOUGHT-{number}.", text=f"PROSE-{number}.", **more)


def answers(rig, play=0):
    """Each call's result, as first sent: by step, or by (step, call) after the first call."""
    found = {}
    for request in reversed(rig.model.steps):
        for name, text in request.results.items():
            if name.startswith(f"call_p{play}s"):
                place, number = map(int, name.partition("s")[2].split("n"))
                found[(place, number) if number else place] = text
    return found


def breaks(requests):
    """The requests that do not extend the one before."""
    return [n for n in range(1, len(requests)) if not requests[n].extends(requests[n - 1])]


def session_of(rig):
    return next(row["id"] for row in rig.dopt("sessions", "--json")["sessions"] if not row["parent"])


def sidecars(rig):
    return rig.processes("dopt.core bridge")


def interactive(rig, *args, rows=60, **how):
    known = {"hasCompletedOnboarding": True, "theme": "dark", "customApiKeyResponses": {"approved": [KEY]}}
    known["projects"] = {str(rig.workspace): {"hasTrustDialogAccepted": True}}
    Path(rig.home, ".claude.json").write_text(json.dumps(known))
    return Terminal(rig, *rig.command("claude", *args, prompt=None, **how), rows=rows)
