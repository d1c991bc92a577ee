import shutil
import time
from dataclasses import replace

import psutil
import pytest

from dopt.core.config.model import Config
from dopt.core.store import sessions
from dopt.core.tools.reply import Caller
from dopt.core.tools.toolbox import Toolbox

NEEDS_PWSH = pytest.mark.skipif(not shutil.which("pwsh"), reason="PowerShell 7 (pwsh) is not on PATH")
SHELLS = ["bash", pytest.param("pwsh", marks=NEEDS_PWSH)]


class Agent:
    """One session's calls to a toolbox."""

    def __init__(self, toolbox, caller, shell):
        self.toolbox, self.caller, self.shell = toolbox, caller, shell

    def call(self, tool, /, **arguments):
        return self.toolbox.call(self.caller, tool, arguments)

    def run(self, command, pwsh=None, **arguments):
        return self.call("shell_run", command=pwsh if pwsh and self.shell == "pwsh" else command, **arguments)

    def but(self, **changes):
        return Agent(self.toolbox, replace(self.caller, **changes), self.shell)


@pytest.fixture
def new_agent(store, workspace):
    made = []

    def make(shell="bash", host="dsh", **config):
        sessions.begin(store, "s", host, "model", str(workspace), None)
        made.append(Toolbox(store, Config(shell=shell, **config)))
        return Agent(made[-1], Caller("s", str(workspace)), shell)

    yield make
    for toolbox in made:
        toolbox.close()


@pytest.fixture
def agent(new_agent):
    return new_agent()


@pytest.fixture(params=SHELLS)
def either(request, new_agent):
    """An agent with each of the shells in turn."""
    return new_agent(request.param)


def eventually(condition, patience_s=30):
    give_up = time.monotonic() + patience_s
    while not (value := condition()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.02)
    return value


def running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
