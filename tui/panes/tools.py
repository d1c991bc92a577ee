"""Custom tools, and the host's own with what each costs."""

import json
from dataclasses import dataclass
from typing import Any

from textual.content import Content

from dopt.core.base.display import amount
from dopt.core.verbs import records
from dopt.core.verbs.catalogue import catalogue
from dopt.core.verbs.scope import Answer, Scope
from dopt.core.views.snapshot import Snapshot
from dopt.tui.actions import bindings
from dopt.tui.panes.pane import ListPane, VerbAsked
from dopt.tui.text import dotted, facts, first_words, line, meter, paragraph
from dopt.tui.widgets.table import Cell, TableColumn
from dopt.tui.words import phrase, say

Tool = dict[str, Any]  # as the verbs `tools` and `catalogue` give them; a custom one has a command
MAX_SHOWN_CHARS = 5000
MAX_NAMED = 12  # tools in one question


@dataclass(frozen=True)
class Kit:
    custom: list[Tool]
    problems: list[str]
    catalogue: list[Tool]
    saved_tokens: int


class ToolsPane(ListPane[Kit, Tool]):
    HELP = phrase(
        "Custom tools are shell commands that an agent saved for later. Below them are the host's own tools, whose "
        "definitions are sent with every step, called or not. Calls are counted over all of this host's sessions. "
        "Hiding a tool acts on them all, and costs a running one a cache rewrite."
    )
    BINDINGS = bindings("tools")

    def read(self, scope: Scope, snapshot: Snapshot) -> Kit:
        custom = records.tools(scope).data
        own: dict[str, Any] = catalogue(scope).data if snapshot.summary.shown else {"tools": [], "saved_tokens": 0}
        return Kit(custom["tools"], custom["problems"], own["tools"], own["saved_tokens"])

    def columns(self, width: int) -> list[TableColumn[Tool]]:
        return [
            TableColumn(say("tool"), _name, most=32),
            TableColumn(say("state"), _state, 11),
            TableColumn(say("calls"), _calls, 6, ">"),
            TableColumn(say("tokens a step"), lambda row: amount(row["tokens"]) if "tokens" in row else "", 6, ">"),
            TableColumn("", self._bar, needs=70),
        ]

    def rows(self, data: Kit) -> tuple[list[Tool], str]:
        unreadable = [{"name": problem, "problem": problem} for problem in data.problems]
        none = say("None yet. The host's are known once an agent has run; from tier 1 it can save custom ones.")
        return [*data.custom, *unreadable, *data.catalogue], none

    def key(self, row: Tool) -> str:
        return f"{'command' in row} {row['name']}"

    def summary(self, data: Kit) -> Content:
        idle = sum(tool["tokens"] for tool in data.catalogue if tool["unused"])
        return dotted(
            (say("Never called: {n} tokens a step", n=amount(idle)), "$warning" if idle else "$muted"),
            (say("hidden: {n}", n=amount(data.saved_tokens)), "$success" if data.saved_tokens else "$muted"),
        )

    def details(self, row: Tool, width: int) -> Content:
        if "problem" in row:
            return paragraph(row["problem"], "$warning")
        if "command" in row:
            told = (
                (say("command"), row["command"], "$secondary"),
                (say("purpose"), row["description"], ""),
                (say("parameters"), json.dumps(row["parameters"].get("properties", {}), ensure_ascii=False), "$muted"),
            )
            return facts((name, text[:MAX_SHOWN_CHARS], style) for name, text, style in told)
        if row["hidden"]:
            words = say("{name} is hidden, which saves {n} tokens in every step.", name=row["name"], n=row["tokens"])
        else:
            words = say("{name} costs {n} tokens in every step.", name=row["name"], n=row["tokens"])
        return line(words, (f" {say('The change is pending.')}" if row["pending"] else "", "$warning"))

    def action_hide_tool(self) -> None:
        if (row := self.table.current) and "tokens" in row:
            if row["hidden"]:
                self.post_message(VerbAsked(lambda scope: catalogue(scope, "show", (row["name"],))))
            else:
                self._ask_to_hide([row])

    def action_hide_unused(self) -> None:
        if unused := [tool for tool in (self.data.catalogue if self.data else []) if tool["unused"]]:
            self._ask_to_hide(unused)
        else:
            self.post_message(VerbAsked(lambda _scope: Answer(say("No unused tool is left to hide."))))

    def action_remove_tool(self) -> None:
        if (row := self.table.current) and "command" in row:
            question = say("Delete the custom tool {name}? This cannot be undone.", name=row["name"])
            self.post_message(VerbAsked(lambda scope: records.tools(scope, "remove", row["name"]), question))

    def _ask_to_hide(self, tools: list[Tool]) -> None:
        names = tuple(tool["name"] for tool in tools)
        listed = ", ".join(names[:MAX_NAMED]) + (f", +{len(names) - MAX_NAMED}" if len(names) > MAX_NAMED else "")
        question = [say("Hide {names} in every project?", names=listed)]
        if any(tool["core"] for tool in tools):
            question.append(say("The agent needs it for its usual work."))
        question.append(say("`dopt catalogue show all` undoes it."))
        self.post_message(VerbAsked(lambda scope: catalogue(scope, "hide", names, yes=True), " ".join(question)))

    def _bar(self, row: Tool) -> Cell:
        if "tokens" not in row:
            return first_words(row.get("description", "")), "$muted"
        most = (self.data and self.data.catalogue[0]["tokens"]) or 1
        style = "$muted" if row["hidden"] else "$warning" if row["unused"] else "$primary"
        return lambda width: meter(row["tokens"] / most, width, style)


def _name(row: Tool) -> Cell:
    return row["name"], "$secondary" if "command" in row else "$muted" if row.get("hidden") else ""


def _state(row: Tool) -> Cell:
    if "tokens" not in row:
        return (f"◆ {say('custom')}", "$secondary") if "command" in row else (f"! {say('unreadable')}", "$warning")
    if row["pending"]:
        return f"◌ {say('hiding') if row['hidden'] else say('returning')}", "$warning"
    return (f"○ {say('hidden')}", "$muted") if row["hidden"] else (f"● {say('sent')}", "$success")


def _calls(row: Tool) -> Cell:
    if "calls" not in row:
        return ""
    return amount(row["calls"]), "$warning" if row["unused"] else ""
