"""The persistent shells of every live agent."""

import time
from collections.abc import Sequence
from dataclasses import replace

from dopt.core.verbs import records
from dopt.core.verbs.scope import Scope
from dopt.core.views.session_list import OpenShell, shells
from dopt.core.views.summary import SessionSummary
from dopt.tui.actions import bindings
from dopt.tui.lines import Line, facts, folder_name, short_path
from dopt.tui.panes.pane import Asked, ListPane
from dopt.tui.widgets.table import Cell, Column
from dopt.tui.words import say, span


class ShellsPane(ListPane[list[OpenShell], OpenShell]):
    HELP = (
        "Each agent has one shell, in which its directory, variables and background jobs last between commands. A "
        "reset ends the shell and its jobs; the agent is told, and its next command starts a new one."
    )
    OF_SESSION = False
    ENTER = "Details"
    BINDINGS = bindings("shells")
    COLUMNS = (
        Column("agent", 24, needs=80),
        Column("shell", 5),
        Column("pid", 7, ">"),
        Column("state", 12),
        Column("directory"),
    )

    def read(self, scope: Scope, summary: SessionSummary) -> list[OpenShell]:
        return shells(scope.store)

    def rows(self, data: list[OpenShell]) -> tuple[list[OpenShell], str]:
        return data, "No shell is open. From tier 1 an agent gets one with its first shell_run."

    def key(self, row: OpenShell) -> str:
        return row.session.id

    def cells(self, row: OpenShell) -> Sequence[Cell]:
        return _agent(row), row.program, str(row.pid), _state(row), (short_path(row.cwd), "muted")

    def summary(self, data: list[OpenShell], width: int) -> Line:
        idle = span(self.app.look.config.shell_idle_s)
        return [
            (f" {say('{n} open', n=len(data))}", "bold"),
            (f" · {say('closed after {span} idle', span=idle)}", "muted"),
        ]

    def details(self, row: OpenShell, width: int) -> list[Line]:
        told = {"agent": _agent(row), "directory": row.cwd, "task": row.session.title, "session": row.session.id}
        return facts(((say(name), text, "") for name, text in told.items()), width)

    def action_reset_shell(self) -> None:
        if row := self.table.current:
            question = say(
                "Reset the shell with pid {pid}? Its variables and background jobs will be lost.", pid=row.pid
            )
            self.post_message(Asked(lambda scope: records.reset_shell(replace(scope, name=row.session.id)), question))


def _agent(shell: OpenShell) -> str:
    return f"{'└ ' if shell.session.parent else ''}{shell.session.host} · {folder_name(shell.session.workspace)}"


def _state(shell: OpenShell) -> tuple[str, str]:
    if shell.closing:
        return f"◌ {say('closing')}", "warning"
    if shell.busy:
        return f"● {say('running')}", "success"
    return say("idle {span}", span=span(time.time() - shell.used)), ""
