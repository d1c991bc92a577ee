"""The persistent shells of every live agent."""

import time
from dataclasses import replace

from textual.content import Content

from dopt.core.verbs import records
from dopt.core.verbs.scope import Scope
from dopt.core.views.paths import relative
from dopt.core.views.session_list import OpenShell, shells
from dopt.core.views.snapshot import Snapshot
from dopt.tui.actions import bindings
from dopt.tui.panes.pane import ListPane, VerbAsked
from dopt.tui.text import cut_paths, dotted, facts, folder_name, line, short_path
from dopt.tui.widgets.table import Cell, TableColumn
from dopt.tui.words import phrase, say, span


class ShellsPane(ListPane[list[OpenShell], OpenShell]):
    HELP = phrase(
        "Each agent has one shell, in which its directory, variables and background jobs last between commands. A "
        "reset ends the shell and its jobs; the agent is told, and its next command starts a new one."
    )
    OF_SESSION = False
    BINDINGS = bindings("shells")

    def read(self, scope: Scope, snapshot: Snapshot) -> list[OpenShell]:
        return shells(scope.store)

    def columns(self, width: int) -> list[TableColumn[OpenShell]]:
        return [
            TableColumn(say("agent"), _agent, most=32),
            TableColumn(say("shell"), lambda row: row.program, 5, needs=70),
            TableColumn("pid", lambda row: str(row.pid), 7, ">"),
            TableColumn(say("state"), _state, 12),
            TableColumn(say("directory"), _directory),
        ]

    def rows(self, data: list[OpenShell]) -> tuple[list[OpenShell], str]:
        return data, say("No shell is open. From tier 1 an agent gets one with its first shell_run.")

    def key(self, row: OpenShell) -> str:
        return row.session.id

    def summary(self, data: list[OpenShell]) -> Content:
        closing = say("closed after {span} idle", span=span(self.app.look.config.shell_idle_s))
        return dotted((say("{n} open", n=len(data)), "bold"), (closing, "$muted"))

    def details(self, row: OpenShell, width: int) -> Content:
        told = {
            say("agent"): _agent(row),
            say("directory"): row.cwd,
            say("task"): row.session.title,
            say("session"): row.session.id,
        }
        return facts((name, text, "") for name, text in told.items())

    def action_reset_shell(self) -> None:
        if row := self.table.current:
            question = say(
                "Reset the shell with pid {pid}? Its variables and background jobs will be lost.", pid=row.pid
            )
            self.post_message(
                VerbAsked(lambda scope: records.reset_shell(replace(scope, name=row.session.id)), question)
            )


def _agent(shell: OpenShell) -> str:
    return f"{'└ ' if shell.session.parent else ''}{folder_name(shell.session.workspace)} · {shell.session.host}"


def _state(shell: OpenShell) -> Cell:
    if shell.closing:
        return f"◌ {say('closing')}", "$warning"
    if shell.busy:
        return f"● {say('running')}", "$success"
    return say("idle {span}", span=span(time.time() - shell.used))


def _directory(shell: OpenShell) -> Cell:
    folder = short_path(relative(shell.cwd, shell.session.workspace))
    return lambda width: line((say("the workspace") if folder == "." else cut_paths(folder, width), "$muted"))
