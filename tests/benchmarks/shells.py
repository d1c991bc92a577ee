"""The model's tools, through `dopt bridge`, beside starting a fresh shell for each command."""

import json
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager

import psutil

from dopt.core.base.home import write_private
from dopt.core.config.file import config_path
from tests.benchmarks.row import Row, median_ms

SAMPLE_S = 0.01


class Bridge:
    def __init__(self, process, session):
        self.process, self.session = process, session

    def send(self, **event):
        self.process.stdin.write(json.dumps(event | {"session": self.session}).encode() + b"\n")
        self.process.stdin.flush()
        reply = json.loads(self.process.stdout.readline())
        assert not reply.get("error") and not reply.get("is_error"), reply
        return reply

    def call(self, tool, **arguments):
        return self.send(event="call", tool=tool, arguments=arguments)["text"]

    def run(self, command):
        return self.call("shell_run", command=command, timeout_s=600)


@contextmanager
def bridge(shell):
    write_private(config_path(), f'level = 1\nshell = "{shell}"'.encode())
    argv = [sys.executable, "-c", "from dopt.core.cli.main import main; main()", "bridge"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with tempfile.TemporaryDirectory() as workspace, subprocess.Popen(argv, **pipes) as process:
        opened = Bridge(process, shell)
        opened.send(event="start", host="dsh", model="model", workspace=workspace)
        yield opened


def fresh_ms(*argv, times):
    return median_ms(lambda: subprocess.run(argv, capture_output=True, check=True), times)


def growth_mb(opened, command):
    """The peak over the sidecar, the keeper and the shell together, less what they held before."""
    sidecar = psutil.Process(opened.process.pid)
    processes = [sidecar, *sidecar.children(recursive=True)]
    before = peak = sum(process.memory_info().rss for process in processes)
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(opened.run, command)
        while not wait([pending], SAMPLE_S).done:
            peak = max(peak, sum(process.memory_info().rss for process in processes))
    assert "output cut" in pending.result()
    return (peak - before) / 1e6


def floods(opened, shell):
    for shape, source in (("lines", "yes 'a line of a build log'"), ("one line", "cat /dev/zero | tr '\\\\0' x")):
        command = f'sh -c "{source} | head -c 1000000000"'
        yield Row(f"{shell}: memory added by 1 GB of output, {shape}", growth_mb(opened, command), "MB", at_most=20)


def bash():
    with bridge("bash") as opened:
        yield Row("bash: first command, with the start", median_ms(lambda: opened.run("echo hi"), 1), "ms")
        taken = median_ms(lambda: opened.run("echo hi"), 300)
        yield Row("bash: a command", taken, "ms", "bash -c", fresh_ms("bash", "-c", "echo hi", times=100), at_most=3)
        loop = "for x in hi; do\n  echo $x\ndone"
        checked, fresh = median_ms(lambda: opened.run(loop), 300), fresh_ms("bash", "-c", loop, times=100)
        yield Row("bash: a command that needs a syntax check", checked, "ms", "bash -c", fresh, at_most=3)
        yield from floods(opened, "bash")
        opened.call(
            "custom_tool",
            action="save",
            name="hi",
            description="d",
            parameters={"who": "string"},
            command="echo {{who}}",
        )
        yield Row("custom tool: a run", median_ms(lambda: opened.call("hi", who="you"), 100), "ms", "shell_run", taken)
        yield Row("analyst_brief", median_ms(lambda: opened.call("analyst_brief", question="Why is it slow?")), "ms")
        yield from claims(opened)


def claims(opened):
    def add(evidence):
        return opened.call("claim", action="add", text="t", channel="observed", evidence=evidence)

    stored = 0
    for count in (10, 1000):
        for number in range(stored, count):
            text = "".join(f"\x1b[32mok\x1b[0m case {number}.{line} passed\n" for line in range(150))
            opened.send(event="result", call_id=str(number), tool="bash", arguments={"command": "make"}, text=text)
        stored = count
        assert "grounded" in add("ok case 0.7 passed")
        yield Row(
            f"claim: evidence in the oldest of {count:,} results", median_ms(lambda: add("ok case 0.7 passed"), 5), "ms"
        )


def powershell():
    with bridge("pwsh") as opened:
        yield Row("pwsh: first command, with the start", median_ms(lambda: opened.run("echo hi"), 1), "ms")
        taken = median_ms(lambda: opened.run("echo hi"), 100)
        fresh = fresh_ms("pwsh", "-NoProfile", "-NonInteractive", "-Command", "echo hi", times=5)
        yield Row("pwsh: a command", taken, "ms", "fresh pwsh", fresh)
        yield Row("pwsh: quicker than a fresh one", fresh / taken, "×", at_least=20)
        yield from floods(opened, "pwsh")


def run():
    yield from bash()
    if shutil.which("pwsh"):
        yield from powershell()
    else:
        print("pwsh is not on PATH, so PowerShell was not measured", file=sys.stderr)
