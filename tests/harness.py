"""A small harness that keeps a history as a host would, and the made-up work that tests give it."""

import json
import random
import subprocess
import sys

from dopt.core.billing.tokens import flat

DOPT = [sys.executable, "-P", "-m", "dopt.core"]
HEAD_TOKENS = 10_000
_WORDS = ["ledger", "parser", "widget", "socket", "cursor", "bundle", "router", "sample", "filter", "anchor", "signal"]


def source(seed, functions=30):
    """A Python file that shares no line with that of another seed."""
    pick = random.Random(seed).choice
    return "\n".join(
        f"def {pick(_WORDS)}_{seed}_{n}(value):\n"
        + "".join(f"    value = {pick(_WORDS)}(value, '{pick(_WORDS)} {seed} {n} {row}')\n" for row in range(5))
        + f"    return value + {seed * 1000 + n}\n"
        for n in range(functions)
    )


def numbered(text):
    return "\n".join(f"{number}\t{line}" for number, line in enumerate(text.split("\n"), 1))


def build_log(seed=0, lines=700):
    pick = random.Random(seed).choice
    rows = [f"Compiling {pick(_WORDS)}-{pick(_WORDS)} v0.{pick(range(99))}.{pick(range(99))}" for _ in range(lines)]
    rows[lines // 2] = "src/net.c:41:9: error: 'port' undeclared"
    return "\n".join([*rows, "make: *** [all] Error 1"])


def dopt(*args, **options):
    return subprocess.run([*DOPT, *args], capture_output=True, timeout=60, **{"text": True} | options)


class Bridge:
    """`dopt bridge` in a process of its own."""

    def __init__(self, *prefix):
        self.process = subprocess.Popen([*prefix, *DOPT, "bridge"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def __enter__(self):
        return self

    def __exit__(self, *raised):
        self.process.kill()
        self.process.communicate()

    def write(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def read(self):
        return json.loads(self.process.stdout.readline())

    def handle(self, event):
        self.write(json.dumps(event).encode())
        return self.read()


class Harness:
    """`engine` is an Engine or a Bridge. Usage is reported as a prefix cache would, at four characters a token."""

    def __init__(self, engine, session="s", *, host="claude", model="claude-opus-4-6", **start):
        self.engine, self.session = engine, session
        self.start = {"host": host, "model": model, **start}
        self.history = []  # [kind, call id, text]
        self.requests, self.usages, self.rewrites = [], [], []
        self.tools, self.hidden, self.now = [], [], 1_800_000_000
        self.ask("start", **self.start)

    def ask(self, event, **fields):
        reply = self.engine.handle({"event": event, "session": self.session, **fields})
        assert "error" not in reply or event in ("call", "command"), reply
        self.tools = [tool["name"] for tool in reply["tools"]] if "tools" in reply else self.tools
        self.hidden = reply.get("hide", self.hidden)
        if reply.get("inject"):
            self.history.append(["note", None, reply["inject"]])
        return reply

    def resume(self, engine):
        self.engine = engine
        return self.ask("start", **self.start)

    def command(self, text):
        return self.ask("command", text=text)

    def figures(self):
        return json.loads(self.command("stats --json")["text"])["session"]

    def user(self, text):
        self.history.append(["user", None, text])
        return self.ask("user", text=text)

    def step(self, **fields):
        self.now += 5
        reply = self.ask("step", at=self.now, **fields)
        if rewrite := reply.get("rewrite"):
            self.rewrites.append(len(self.requests))
            for part in self.history:
                if part[1] in rewrite.get(part[0], {}):
                    part[2] = flat(rewrite[part[0]][part[1]])
        return reply

    def answer(self, text="", calls=(), **fields):
        request = [part[2] for part in self.history]
        cached = 0
        if self.requests:
            last = self.requests[-1]
            cached = HEAD_TOKENS + (sum(map(len, last)) // 4 if request[: len(last)] == last else 0)
        usage = {"cache_read": cached, "cache_write": HEAD_TOKENS + sum(map(len, request)) // 4 - cached, "output": 20}
        self.requests.append(request)
        self.usages.append(usage)
        self.history += [["prose", None, text], *(["calls", call["id"], flat(call["arguments"])] for call in calls)]
        self.ask("assistant", **{"text": text, "calls": list(calls), "usage": usage, "at": self.now} | fields)

    def use(self, tool, text, *, is_error=False, **arguments):
        """One whole step with one call. Gives the call's id."""
        self.step()
        call_id = f"call-{len(self.requests)}"
        self.answer(f"Step {len(self.requests)}.", [{"id": call_id, "name": tool, "arguments": arguments}])
        self.last = self.ask("result", call_id=call_id, tool=tool, arguments=arguments, text=text, is_error=is_error)
        self.history.append(["results", call_id, self.last.get("text", text)])
        return call_id

    def read(self, seed, functions=30):
        return self.use("Read", numbered(source(seed, functions)), file_path=f"/repo/module_{seed}.py")

    def idle(self, steps):
        for _ in range(steps):
            self.use("Bash", "ok", command="true")

    def shown(self, call_id, kind="results"):
        return next(part[2] for part in self.history if part[:2] == [kind, call_id])

    def notes(self):
        return [part[2] for part in self.history if part[0] == "note"]

    def cost(self):
        return sum(
            0.1 * usage["cache_read"] + 1.25 * usage["cache_write"] + 5 * usage["output"] for usage in self.usages
        )
