"""Custom tools, and the host's own with what each costs."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from dopt.core.base.display import amount
from dopt.core.verbs import records
from dopt.core.verbs.catalogue import catalogue
from dopt.core.verbs.scope import Answer, Scope
from dopt.core.views.summary import SessionSummary
from dopt.tui.actions import bindings
from dopt.tui.lines import Line, facts, first_words, fit, meter, wrap
from dopt.tui.panes.pane import Asked, ListPane
from dopt.tui.widgets.table import Cell, Column, Heading
from dopt.tui.words import say

Tool = dict[str, Any]  # as the verbs `tools` and `catalogue` give them; a custom one has a command
MAX_SHOWN_CHARS = 5000
MAX_NAMED = 12  # tools in one question


@dataclass(frozen=True)
class Kit:
    custom: list[Tool]
    problems: list[str]
    host: str
    catalogue: list[Tool]
    saved_tokens: int


class ToolsPane(ListPane[Kit, Tool]):
    HELP = (
        "Custom tools are shell commands that an agent saved for later. Below them are the host's own tools, whose "
        "definitions are sent with every request, called or not. Calls are counted over all of this host's sessions. "
        "Hiding a tool acts on them all, and costs a running one a cache rewrite."
    )
    ENTER = "Details"
    BINDINGS = bindings("tools")
    COLUMNS = (Column("tool", most=32), Column("tokens", 6, ">"), Column("calls", 6, ">"), Column(""))

    def read(self, scope: Scope, summary: SessionSummary) -> Kit:
        custom = records.tools(scope).data
        own: dict[str, Any] = catalogue(scope).data if summary.shown else {"host": "", "tools": [], "saved_tokens": 0}
        return Kit(custom["tools"], custom["problems"], own["host"], own["tools"], own["saved_tokens"])

    def rows(self, data: Kit) -> tuple[list[Tool | Heading], str]:
        return [
            Heading([(say("Custom tools"), "primary bold")]),
            *data.custom,
            *([Heading([(say("None yet. From tier 1 the agent can save them."), "muted")])] if not data.custom else []),
            *(Heading([(f"! {problem}", "warning")]) for problem in data.problems),
            Heading([(say("The host's tools"), "primary bold"), (f"  {data.host}", "muted")]),
            *data.catalogue,
            *([Heading([(say("Known once an agent has listed them."), "muted")])] if not data.catalogue else []),
        ], ""

    def key(self, row: Tool) -> tuple[str, bool]:
        return row["name"], "command" in row

    def cells(self, row: Tool) -> Sequence[Cell]:
        if "command" in row:
            return (row["name"], "secondary"), "", "", (first_words(row["description"]), "muted")
        most = (self.data and self.data.catalogue[0]["tokens"]) or 1
        state = [
            (f"○ {say('hidden')}", "muted @hide_tool") if row["hidden"] else (f"● {say('sent')}", "success @hide_tool")
        ]
        state = (
            [(f"◌ {say('hiding') if row['hidden'] else say('returning')}", "warning @hide_tool")]
            if row["pending"]
            else state
        )
        style = "muted" if row["hidden"] else "warning" if row["unused"] else "primary"

        def last(width: int) -> Line:
            return [
                *fit(state, min(width, 12)),
                *(meter(row["tokens"] / most, width - 12, style) if width > 18 else []),
            ]

        calls = amount(row["calls"]) if row["calls"] else (say("core") if row["core"] else say("never"), style)
        return (row["name"], "muted" if row["hidden"] else ""), amount(row["tokens"]), calls, last

    def summary(self, data: Kit, width: int) -> Line:
        idle = sum(tool["tokens"] for tool in data.catalogue if tool["unused"])
        return [
            (f" {say('Tokens a request:')} ", "muted"),
            (say("never called {n}", n=amount(idle)), "warning" if idle else ""),
            (" · ", "muted"),
            (say("hidden {n}", n=amount(data.saved_tokens)), "success" if data.saved_tokens else ""),
        ]

    def details(self, row: Tool, width: int) -> list[Line]:
        if "command" in row:
            told = (
                (say("command"), row["command"], "secondary"),
                (say("purpose"), row["description"], ""),
                (say("parameters"), json.dumps(row["parameters"].get("properties", {}), ensure_ascii=False), "muted"),
            )
            return facts(((name, text[:MAX_SHOWN_CHARS], style) for name, text, style in told), width)
        if row["hidden"]:
            words = say("{name} is hidden, which saves {n} tokens in every request.", name=row["name"], n=row["tokens"])
        else:
            words = say("{name} costs {n} tokens in every request.", name=row["name"], n=row["tokens"])
        return wrap(words, width) + (wrap(say("The change is pending."), width, "warning") if row["pending"] else [])

    def action_hide_tool(self) -> None:
        if (row := self.table.current) and "command" not in row:
            if row["hidden"]:
                self.post_message(Asked(lambda scope: catalogue(scope, "show", (row["name"],))))
            else:
                self._ask_to_hide([row])

    def action_hide_unused(self) -> None:
        if unused := [tool for tool in (self.data.catalogue if self.data else []) if tool["unused"]]:
            self._ask_to_hide(unused)
        else:
            self.post_message(Asked(lambda _scope: Answer(say("No unused tool is left to hide."))))

    def _ask_to_hide(self, tools: list[Tool]) -> None:
        names = tuple(tool["name"] for tool in tools)
        listed = ", ".join(names[:MAX_NAMED]) + (f", +{len(names) - MAX_NAMED}" if len(names) > MAX_NAMED else "")
        question = [say("Hide {names} in every project?", names=listed)]
        if any(tool["core"] for tool in tools):
            question.append(say("The agent needs it for its usual work."))
        question.append(say("`dopt catalogue show all` undoes it."))
        self.post_message(Asked(lambda scope: catalogue(scope, "hide", names, yes=True), " ".join(question)))

    def action_remove_tool(self) -> None:
        if (row := self.table.current) and "command" in row:
            question = say("Delete the custom tool {name}? This cannot be undone.", name=row["name"])
            self.post_message(Asked(lambda scope: records.tools(scope, "remove", row["name"]), question))
