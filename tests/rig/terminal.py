"""A program on a real terminal: a tmux server of its own, inside a rig's network."""

import shutil
import tempfile
from pathlib import Path

from tests.rig.hosts import unavailable
from tests.rig.rig import wait_until


class Terminal:
    """`Terminal(rig, *rig.command(host, prompt=None))`. The rig ends it."""

    def __init__(self, rig, argv, env, columns=140, rows=60):
        if not shutil.which("tmux"):
            unavailable("tmux is not installed")
        self._rig, self._env = rig, env
        self._folder = tempfile.TemporaryDirectory(dir="/tmp")  # a socket's path must be short
        self._tmux("new-session", "-d", "-x", str(columns), "-y", str(rows), *argv, ";", "set", "remain-on-exit", "on")

    def __enter__(self):
        return self

    def __exit__(self, *raised):
        self._tmux("kill-session")
        self._folder.cleanup()

    def _tmux(self, *args):
        socket = str(Path(self._folder.name) / "tmux")
        argv = [shutil.which("tmux"), "-u", "-S", socket, "-f", "/dev/null", *args]
        return self._rig.finish(self._rig.spawn(argv, self._env)).stdout

    @property
    def screen(self):
        return self._tmux("capture-pane", "-p", "-J")

    def press(self, *keys):
        self._tmux("send-keys", *keys)

    def enter(self, line):
        self.press("-l", line)
        self.wait_for(line)
        self.press("Enter")

    def wait_for(self, text, timeout_s=30):
        try:
            wait_until(lambda: text in self.screen, timeout_s)
        except AssertionError:
            raise AssertionError(f"{text!r} never came:\n{self.screen}") from None
