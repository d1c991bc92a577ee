"""The entry point to the model's tools, for every session of a sidecar."""

import threading
from dataclasses import dataclass, field
from typing import Any

from dopt.core.base.errors import DoptError
from dopt.core.config.model import Config
from dopt.core.protocol.own_tools import OWN_TOOLS
from dopt.core.store.database import Store
from dopt.core.tools.arguments import CustomAction, CustomNamed, ShellRun, TimeoutArguments, parse
from dopt.core.tools.custom import CustomTools
from dopt.core.tools.reply import Caller, ToolReply
from dopt.core.tools.shell.session import ShellSession, check_command

_NO_SHELL = "dopt's shell is not allowed here, so nothing was run. Use the host's own shell tool."


@dataclass
class _SessionCalls:
    shell_session: ShellSession
    one_at_a_time: threading.Lock = field(default_factory=threading.Lock)
    calls: set[threading.Event] = field(default_factory=set)  # each running or waiting call's cancel flag


class Toolbox:
    """Calls of different sessions run in parallel; those of one session run one at a time."""

    def __init__(self, store: Store, config: Config) -> None:
        self._store, self._config = store, config
        self._shell = config.shell_program
        self._custom = CustomTools(config.tools_dir)
        self._sessions: dict[str, _SessionCalls] = {}
        self._lock = threading.Lock()

    def call(self, caller: Caller, tool: str, arguments: Any) -> ToolReply:
        """`tool` is the bare name of one of dopt's tools, or a custom tool's own name."""
        cancelled = threading.Event()
        with self._lock:
            if caller.session not in self._sessions:
                shell_session = ShellSession(self._store, self._config, caller.session, self._shell or "")
                self._sessions[caller.session] = _SessionCalls(shell_session)
            session_calls = self._sessions[caller.session]
            session_calls.calls.add(cancelled)
        try:
            with session_calls.one_at_a_time:
                return self._answer(session_calls.shell_session, caller, tool, arguments, cancelled)
        except DoptError as error:
            return ToolReply(str(error), is_error=True)
        finally:
            with self._lock:
                session_calls.calls.discard(cancelled)

    def command(self, tool: str, arguments: Any) -> str | None:
        """The final shell command that a call would run, for the host's permission check. None: it runs none."""
        if tool == "custom_tool" and parse(CustomAction, arguments).action == "run":
            asked = parse(CustomNamed, arguments)
            return self._custom_command(asked.name, asked.arguments)
        if tool == "shell_run":
            command = parse(ShellRun, arguments).command
            if not command.strip():
                raise DoptError("Bad arguments. command: is empty.")
            check_command(command)
            return command
        return None if tool in OWN_TOOLS else self._custom_command(tool, arguments)

    def cwd(self, session: str) -> str:
        """Where the session's next command would run, for the host's permission check. Empty: the workspace."""
        session_calls = self._sessions.get(session)
        return session_calls.shell_session.cwd() if session_calls else ""

    def cancel(self, session: str) -> None:
        """Stop the session's running command, and those that wait their turn."""
        with self._lock:
            if session_calls := self._sessions.get(session):
                for cancelled in session_calls.calls:
                    cancelled.set()
                session_calls.shell_session.cancel()

    def end(self, session: str) -> None:
        self.cancel(session)
        with self._lock:
            session_calls = self._sessions.pop(session, None)
        if session_calls:
            session_calls.shell_session.close()

    def close(self) -> None:
        for session in list(self._sessions):
            self.end(session)

    def _answer(
        self, shell_session: ShellSession, caller: Caller, tool: str, arguments: Any, cancelled: threading.Event
    ) -> ToolReply:
        if (command := self.command(tool, arguments)) is not None:
            if not (self._shell and caller.shell):
                raise DoptError(_NO_SHELL)
            if caller.approved is not None and caller.approved != command:
                raise DoptError("The command is not the one that the host approved, so nothing was run. Call again.")
            timeout_s = parse(TimeoutArguments, arguments).timeout_s if tool in OWN_TOOLS else None
            return shell_session.run(caller, command, timeout_s, cancelled)
        if tool == "shell_reset":
            return shell_session.reset()
        # Each tool is imported at its first call, so that a first command does not wait for the others.
        if tool == "claim":
            from dopt.core.tools.claim import claim

            return ToolReply(claim(self._store, caller.session, arguments))
        if tool == "analyst_brief":
            from dopt.core.tools.brief import analyst_brief

            return ToolReply(analyst_brief(arguments, caller.workspace))
        from dopt.core.tools.custom_tool import manage

        if not self._shell:
            raise DoptError(_NO_SHELL)
        action = parse(CustomAction, arguments).action
        return ToolReply(manage(self._custom, action, arguments, self._shell, caller.host_tools))

    def _custom_command(self, name: str, arguments: Any) -> str:
        from dopt.core.tools.custom_tool import command_of

        tool = self._custom.get(name)
        if not self._shell:
            raise DoptError(_NO_SHELL)
        return command_of(tool, arguments, self._shell)
