"""A fresh home, workspace and network, with the scripted model in it."""

import json
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.rig import hosts, routes
from tests.rig.model import Model
from tests.rig.namespace import Namespace

DOPT = [sys.executable, "-I", "-m", "dopt.core"]
PROMPT = "Run the scripted check."


def wait_until(condition, timeout_s=30):
    end = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < end, f"still not so after {timeout_s} s"
        time.sleep(0.05)
    return value


class Rig:
    """Its folders are those that tests/conftest.py gives the test itself: `user` and `dopt` under `folder`."""

    def __init__(self, folder: Path):
        try:
            self.namespace = Namespace()
        except OSError as error:
            hosts.unavailable(f"no loopback-only network can be made here: {error}")
        self.model = Model(self.namespace.listener)
        self.script = self.model.script
        self.folder, self.home, self.dopt_home, self.workspace = folder, folder / "user", folder / "dopt", folder / "ws"
        for each in (self.home, self.workspace, folder / "tmp"):
            each.mkdir(parents=True, exist_ok=True)
        node = [str(Path(found).parent)] if (found := shutil.which("node")) else []
        self.env = {
            "HOME": str(self.home),
            "DOPT_HOME": str(self.dopt_home),
            "TMPDIR": str(folder / "tmp"),
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "PATH": ":".join([*node, "/usr/bin", "/bin"]),
        }
        subprocess.run(["git", "init", "-q", self.workspace], env=self.env, check=True)

    def __enter__(self):
        return self

    def __exit__(self, *raised):
        for process in self.processes():
            with suppress(psutil.Error):
                process.kill()
        self.model.close()
        self.namespace.close()
        if raised[0] is None:
            self.model.check()

    def processes(self, holding=""):
        """What still runs in this rig's network, and has `holding` in its command line."""
        keeper = self.namespace.enter[2]
        network, found = Path(f"/proc/{keeper}/ns/net").readlink(), []
        for process in psutil.process_iter():
            with suppress(OSError, psutil.Error):
                inside = Path(f"/proc/{process.pid}/ns/net").readlink() == network and str(process.pid) != keeper
                if inside and holding in " ".join(process.cmdline()):
                    found.append(process)
        return found

    def command(self, host, *args, prompt=PROMPT, dopt=True, level=None, env=None, model=None):
        """(argv, env), to be run inside the namespace. With `prompt=None`, `args` are all that the host gets."""
        program = hosts.find(host)
        environment = self.env | hosts.configure(host, self.home, self.model.url) | (env or {})
        if model:
            args = [*routes.select(host, model, self.home, self.model.url), *args]
        if prompt is not None:
            parts = ({...: args, "{}": [prompt]}.get(part, [part]) for part in hosts.HEADLESS[host])
            args = [each for part in parts for each in part]
        launcher = [*DOPT, "run", *([] if level is None else ["--level", level]), host] if dopt else [program]
        environment["PATH"] = f"{program.parent}:{environment['PATH']}"
        return [str(each) for each in (*launcher, *args)], environment

    def spawn(self, argv, env=None, **options):
        """Start any program inside the namespace."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = {**pipes, "cwd": self.workspace, "text": True, "start_new_session": True, **options}
        enter = [shutil.which("nsenter"), *self.namespace.enter[1:]]
        return subprocess.Popen([*enter, *argv], env=env or self.env, **options)

    def start(self, host, *args, **how):
        return self.spawn(*self.command(host, *args, **how))

    def finish(self, process, timeout_s=180, check=True):
        out, err = process.communicate(timeout=timeout_s)
        self.model.check()
        assert not check or process.returncode == 0, f"exit {process.returncode}\n{out}\n{err}"
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def run(self, host, *args, timeout_s=180, check=True, **how):
        """One turn to its end. Takes the options of `command`."""
        return self.finish(self.start(host, *args, **how), timeout_s, check)

    def dopt(self, *args):
        """A command of dopt's, in the workspace. Gives its output, parsed if it asked for `--json`."""
        done = subprocess.run(
            [*DOPT, *map(str, args)], env=self.env, cwd=self.workspace, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout) if "--json" in args else done.stdout

    def config(self, text):
        self.dopt_home.mkdir(mode=0o700, exist_ok=True)
        (self.dopt_home / "config.toml").write_text(text)
