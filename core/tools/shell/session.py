"""One agent's shell: started on demand, and restarted with a marker that tells the model what state was lost."""

import os
import threading
import time
from contextlib import suppress
from pathlib import Path

from dopt.core.base.errors import DoptError
from dopt.core.base.markers import marker
from dopt.core.calls.common_tools import BACKGROUND_JOB_LINE
from dopt.core.config.model import Config
from dopt.core.store import sessions, settings
from dopt.core.store.database import Store, StoreError, storable
from dopt.core.tools.reply import Caller, ToolReply
from dopt.core.tools.shell.dialects import dialect
from dopt.core.tools.shell.environment import environment
from dopt.core.tools.shell.process import CANCELLED, CommandOutcome, Shell

MAX_COMMAND_CHARS = 1_000_000
MAX_TIMEOUT_S = 24 * 3600
_WATCH_S = 1.0
_STATE_LOST = "variables, functions and background jobs are gone"


def check_command(command: str) -> None:
    if len(command) > MAX_COMMAND_CHARS:
        raise DoptError(f"The command is over {MAX_COMMAND_CHARS:,} characters. Put it in a file and run that.")
    if storable(command) != command:
        raise DoptError("The command holds a NUL or half a surrogate pair, which no shell can take. Use an escape.")


class ShellSession:
    """`run` and `reset` are called one at a time. `cancel` and `close` may come from any thread."""

    def __init__(self, store: Store, config: Config, session: str, program: str) -> None:
        self._store, self._config, self._session, self._program = store, config, session, program
        self._scope = settings.of_session(session)
        self._lock = threading.Lock()  # held while a command runs
        self._cancelled = threading.Event()
        self._closed = False
        self._shell: Shell | None = None
        self._sandbox: tuple[str, ...] = ()
        self._cwd = ""  # where the next shell starts; empty: the workspace
        self._restart_reason = ""  # what ended the last shell, until the model has been told
        self._used = 0.0

    def run(self, caller: Caller, command: str, timeout_s: float | None, cancelled: threading.Event) -> ToolReply:
        check_command(command)
        timeout_s = min(timeout_s or self._config.shell_timeout_s, MAX_TIMEOUT_S)
        with self._lock:
            self._cancelled = cancelled
            shell, restart_marker = (None, "") if cancelled.is_set() or self._closed else self._ensure_shell(caller)
            if shell is None or cancelled.is_set():
                raise DoptError(f"{restart_marker}Cancelled before it ran.")
            self._publish_state(busy=True)
            outcome = shell.run(command, timeout_s, cancelled)
            self._used = time.time()
            if shell.alive:
                self._publish_state()
            else:
                self._close_shell("")
        ending = _ending(outcome, timeout_s, "" if shell.alive else shell.cwd)
        text = restart_marker + outcome.text
        if ending:
            text += ("" if text[-1:] in ("", "\n") else "\n") + ending
        if outcome.with_jobs and outcome.text:
            text = text.removesuffix("\n") + f"\n{BACKGROUND_JOB_LINE}"
        if outcome.code:
            text = text.removesuffix("\n") if text else "(no output)"
            text += f"\n[exit code: {outcome.code}]"
        return ToolReply(text or "(no output)", bool(outcome.code), command)

    def reset(self) -> ToolReply:
        with self._lock:
            was_open = bool(self._shell)
            self._close_shell("")
            self._cwd = ""
        return ToolReply(
            f"Shell reset: {_STATE_LOST}. The next starts in the workspace." if was_open else "No shell was open."
        )

    def cwd(self) -> str:
        """Where the next command would run; empty: the workspace. Does not wait for a running one."""
        shell = self._shell
        if self._reset_asked():
            return ""
        return shell.cwd if shell and shell.alive else _usable(shell.cwd if shell else self._cwd)

    def cancel(self) -> None:
        self._cancelled.set()
        if shell := self._shell:
            shell.wake()

    def close(self) -> None:
        self._closed = True
        self.cancel()
        self.reset()

    def _ensure_shell(self, caller: Caller) -> tuple[Shell, str]:
        if self._reset_asked():
            self._reset_by_user()
        if self._shell and not self._shell.alive:
            self._close_shell("the last one ended")
        if self._shell and self._sandbox != caller.sandbox:
            self._close_shell("the host's sandbox changed")
            self._cwd = ""  # the new sandbox may not show it
        if self._shell:
            return self._shell, ""
        wanted, home = self._cwd, caller.workspace or str(Path.cwd())
        if not Path(home).is_dir():
            raise DoptError(f"The workspace {home} is no longer there, so no shell can start in it.")
        cwd = _usable(wanted) or home
        why, self._restart_reason = (
            self._restart_reason or ("its directory is gone" if wanted and cwd != wanted else ""),
            "",
        )
        self._shell = shell = Shell(dialect(self._program), cwd, caller.sandbox, environment(os.environ, self._host()))
        self._sandbox, self._used = caller.sandbox, time.time()
        threading.Thread(target=self._watch, args=(shell,), name="dopt-shell-watch", daemon=True).start()
        return shell, _one_line_marker(f"new shell in {shell.cwd}, as {why}; {_STATE_LOST}") + "\n" if why else ""

    def _watch(self, shell: Shell) -> None:
        while self._shell is shell:
            time.sleep(max(min(_WATCH_S, self._config.shell_idle_s / 2), 0.02))
            if asked := self._shell is shell and self._reset_asked():
                self.cancel()
            if not self._lock.acquire(blocking=asked):
                continue
            try:
                if self._shell is not shell:
                    return
                if asked:
                    self._reset_by_user()
                elif not shell.alive:
                    self._close_shell("the last one ended")
                elif time.time() - self._used > self._config.shell_idle_s:
                    self._close_shell(f"the last one was idle for {self._config.shell_idle_s:g} s")
            finally:
                self._lock.release()

    def _reset_by_user(self) -> None:
        with suppress(StoreError):
            settings.write(self._store, self._scope, "shell_reset", None)
        if self._shell:
            self._close_shell("the user reset the last one")
        self._cwd = ""

    def _close_shell(self, why: str) -> None:
        self._restart_reason = why
        if shell := self._shell:
            self._cwd, self._shell = shell.cwd, None
            shell.close()
            self._publish_state()

    def _reset_asked(self) -> bool:
        with suppress(StoreError):
            return settings.read(self._store, self._scope).get("shell_reset") is True and not self._closed
        return False

    def _host(self) -> str:
        with suppress(StoreError):
            if known := sessions.find(self._store, self._session):
                return known.host
        return ""

    def _publish_state(self, *, busy: bool = False) -> None:
        shell = self._shell
        state = shell and {"program": self._program, "pid": shell.pid, "cwd": storable(shell.cwd)}
        with suppress(StoreError):
            settings.write(self._store, self._scope, "shell", state and state | {"used": time.time(), "busy": busy})


def _usable(directory: str) -> str:
    return directory if os.access(directory, os.X_OK) else ""


def _ending(outcome: CommandOutcome, timeout_s: float, restart_in: str) -> str:
    parts = []
    if not outcome.parsed:
        parts.append("the command is incomplete or has a syntax error, so none of it ran")
    if outcome.stopped:
        cause = "cancelled" if outcome.code == CANCELLED else f"timed out after {timeout_s:g} s"
        parts.append(f"{cause}, and its processes were killed")
        parts += [] if outcome.code == CANCELLED else ["raise timeout_s or run it in the background"]
    if restart_in:
        parts.append(f"the shell ended and restarts in {restart_in}; {_STATE_LOST}")
    return _one_line_marker("; ".join(parts)) if parts else ""


def _one_line_marker(text: str) -> str:
    return marker(text.replace("]", ")").replace("\n", " "))
