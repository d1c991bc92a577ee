"""One running shell: takes a command, gives its output and how it ended."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue

import psutil

from dopt.core.base.errors import DoptError
from dopt.core.tools.shell import keeper
from dopt.core.tools.shell.dialects import Dialect
from dopt.core.tools.shell.jobs import BackgroundJobs
from dopt.core.tools.shell.output import OutputBuffer
from dopt.core.tools.shell.trees import kill_tree

TIMED_OUT, CANCELLED = 124, 130  # the codes of timeout(1) and of Ctrl-C
_START_S = 60.0
_GRACE_S = 2.0


@dataclass(frozen=True)
class CommandOutcome:
    text: str
    code: int
    parsed: bool = True
    stopped: bool = False  # by its timeout or a cancel
    with_jobs: bool = False  # an earlier command's background job may have printed some of the text


class Shell:
    """One thread at a time may run a command; any may call `wake` and `close`."""

    def __init__(self, dialect: Dialect, cwd: str, sandbox: Sequence[str], environment: Mapping[str, str]) -> None:
        self.cwd = cwd
        self.alive = True
        self._dialect = dialect
        self._output = OutputBuffer()
        self._output.expect("ready")
        self._requests: SimpleQueue[bytes] = SimpleQueue()
        self._changed = threading.Condition()
        self._busy = threading.Event()
        self._busy.set()
        argv = [sys.executable, "-P", "-m", keeper.__name__, cwd, *sandbox, *dialect.argv()]
        read_end, write_end = os.pipe()
        self._keeper_pipe = os.fdopen(write_end, "wb")
        try:
            self._keeper = subprocess.Popen(
                argv,
                cwd=Path(__file__).parent,  # not the workspace: the keeper is outside the sandbox
                env={**environment, **dialect.environment, "PWD": cwd},
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=read_end,
                start_new_session=True,  # what kills the host's process group must leave the keeper to clean up
            )
        except OSError as error:
            self._keeper_pipe.close()
            raise DoptError(f"{dialect.name} did not start: {error}") from error
        finally:
            os.close(read_end)
        assert self._keeper.stdout
        pipe_inode = os.fstat(self._keeper.stdout.fileno()).st_ino
        for pump in (self._read, self._write):
            threading.Thread(target=pump, name="dopt-shell", daemon=True).start()
        self._chain: list[psutil.Process] = []  # from the keeper's child down to the shell, through any sandbox
        if self._wait(_START_S):
            with suppress(psutil.Error):
                self._chain = psutil.Process(self._keeper.pid).children(recursive=True)
        printed = self._take()
        if not (self.alive and self._chain):
            self.close()
            raise DoptError(f"{dialect.name} did not start: {printed.strip() or 'it gave no answer'}")
        self._jobs = BackgroundJobs(self._keeper.pid, self._chain[0].pid, pipe_inode)
        self._has_thread_jobs = False

    @property
    def pid(self) -> int:
        """As seen from outside any sandbox."""
        return self._chain[-1].pid

    def run(self, command: str, timeout_s: float, cancelled: threading.Event) -> CommandOutcome:
        """If the shell does not outlive the command, `alive` is False afterwards."""
        token, earlier = os.urandom(16).hex(), set(psutil.pids())
        with_jobs = self._jobs.may_print(earlier) or self._has_thread_jobs
        with self._changed:
            self._output.expect(token)
            with_jobs = with_jobs or self._output.has_text  # from a job that has ended since
        self._busy.set()
        self._requests.put(self._dialect.request(token, command))
        with self._changed:
            ended = self._wait(timeout_s, cancelled)
            end, text = self._output.end, self._take()  # taken now, before the shell prints "Killed"
        if not ended:
            self._stop(earlier)
            return CommandOutcome(
                text, CANCELLED if cancelled.is_set() else TIMED_OUT, stopped=True, with_jobs=with_jobs
            )
        if end is None:
            self.close()
            return CommandOutcome(text, self._keeper.returncode, with_jobs=with_jobs)
        self._has_thread_jobs = end.code.endswith("&")
        code = end.code.removesuffix("&")
        if code == "syntax":
            return CommandOutcome(self._dialect.syntax_error(text), 2, parsed=False, with_jobs=with_jobs)
        return CommandOutcome(text, int(code), with_jobs=with_jobs)

    def wake(self) -> None:
        """Have `run` look at its `cancelled` event."""
        with self._changed:
            self._changed.notify_all()

    def close(self) -> None:
        self.alive = False
        self._keeper_pipe.close()
        if self._keeper.poll() is not None and self._chain and self._chain[0].is_running():
            kill_tree(self.pid, self._chain[0].pid)  # someone has killed the keeper
        try:
            self._keeper.wait(2 * _GRACE_S)
        except subprocess.TimeoutExpired:
            kill_tree(self._keeper.pid, self._chain[0].pid if self._chain else self._keeper.pid)
            self._keeper.kill()
            self._keeper.wait()
        self._requests.put(b"")

    def _stop(self, earlier: set[int]) -> None:
        """End the command and its processes. The shell and its earlier jobs stay, if it answers soon."""
        self._busy.set()
        deadline, answered = time.monotonic() + _GRACE_S, False
        while True:
            if not answered:  # again each time: the shell may not have been listening yet
                with suppress(psutil.Error):
                    self._dialect.interrupt(self._chain[-1], self._requests.put)
            kill_tree(self._keeper.pid, self._chain[0].pid, [process.pid for process in self._chain], earlier)
            if answered or time.monotonic() > deadline:
                break
            answered = self._wait(0.05)
        if self._output.end is None:
            self.close()
        self._take()

    def _wait(self, timeout_s: float, cancelled: threading.Event | None = None) -> bool:
        """Whether the command, or the shell itself, has ended."""

        def ended() -> bool:
            return bool(self._output.end) or not self.alive

        with self._changed:
            self._changed.wait_for(lambda: ended() or bool(cancelled and cancelled.is_set()), timeout_s)
            return ended()

    def _take(self) -> str:
        with self._changed:
            if self._output.end:
                self.cwd = self._output.end.cwd or self.cwd
                self._busy.clear()
            return self._output.take()

    def _write(self) -> None:
        """On a thread, so that a frozen shell with a full pipe cannot hold up a timeout."""
        assert self._keeper.stdin
        with suppress(OSError), self._keeper.stdin as stream:  # the reader reports a shell that has gone
            for request in iter(self._requests.get, b""):
                rest = memoryview(request)
                while rest:
                    rest = rest[stream.write(rest) :]

    def _read(self) -> None:
        assert self._keeper.stdout
        with self._keeper.stdout as stream:
            while chunk := stream.read(1 << 16):
                with self._changed:
                    was_running = not self._output.end
                    self._output.feed(chunk)
                    if was_running and self._output.end:
                        self._changed.notify_all()
                        self._busy.clear()
                        continue  # with no pause, or a quick job's output could be taken for the next command's
                self._busy.wait(0.02)  # between commands, read slowly: a noisy job must not block, or use a whole core
        self.alive = False
        self.wake()
