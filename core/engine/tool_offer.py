"""Decides an agent's list of tools: which of dopt's own it has, and which of the host's are hidden.

The list is at the head of every request, so a change loses the whole cache. Unless the harness can add a tool without
that, or the user has asked for more tools, a change waits until the cache is lost anyway.
"""

from collections.abc import Collection
from copy import deepcopy

import orjson

from dopt.core.billing.tokens import size
from dopt.core.engine.context import SessionContext
from dopt.core.engine.replies import Reply, ToolList
from dopt.core.protocol.own_tools import OWN_TOOLS, RECOVER, ToolDefinition, own_tool, tier_definitions
from dopt.core.session.state import ToolsState
from dopt.core.store import settings
from dopt.core.tools.custom import CustomTools

_WAITING = "a change of tools waits until the cache is lost anyway: the next ageing, summary or long pause"


class ToolOffer:
    def __init__(self, context: SessionContext) -> None:
        self._context, self._state = context, context.state.tools
        self._catalogue_scope = settings.of_catalogue(context.session.host)
        self._tokens_by_tool = settings.read(context.store, self._catalogue_scope)
        self._has_history = False  # from before this session's first step
        self._is_summarised = False
        self.hidden_tokens = 0.0
        self.changed_prefix = False  # by the last call of `changes`

    def changes(self, *, is_free: bool = False, is_allowed: bool = True, appends: bool = False) -> Reply:
        """`tools` and `hide`, each if it has changed.

        `is_free`: the cache is lost anyway. `is_allowed`: the provider accepts a change to what was sent.
        `appends`: new tools can be appended to this request.
        """
        context, state, can = self._context, self._state, self._context.state.can
        wanted, wanted_hidden = self._wanted(), self._wanted_hidden()
        added = [name for name in wanted if name not in state.offered]
        adds_freely = appends or can.add_tools
        has_history = self._has_history or context.state.progress.step > 0
        is_due = is_free or self._is_summarised or can.hide_at_once or (bool(added) and not adds_freely)

        if "tools" in context.refused and can.declare_tools:
            offered, hidden = state.offered, state.hidden
        elif not has_history or (is_due and is_allowed):
            offered, hidden = wanted, wanted_hidden
        else:
            offered, hidden = [*state.offered, *added] if adds_freely else state.offered, state.hidden
        is_removed = any(name not in offered for name in state.offered)
        is_added = any(name in offered for name in added)
        self.changed_prefix = has_history and (hidden != state.hidden or is_removed or (is_added and not adds_freely))
        if self.changed_prefix and not self._is_summarised:
            context.state.meter.prefix_changed()
        context.notice("tool list", None if (set(offered), hidden) == (set(wanted), wanted_hidden) else _WAITING)

        reply: Reply = {}
        if is_added or is_removed:
            state.offered = offered
            reply["tools"] = self.offered()
        if hidden != state.hidden:
            state.hidden = reply["hide"] = hidden
        self._is_summarised = False
        self._note_recover(wanted)
        self._count()
        return reply

    def at_start(self) -> Reply:
        """What the provider allows is not known before the first step, so a resume starts with the list as it was."""
        self.changes(is_allowed=self._context.state.can.hide_at_once)
        reply: Reply = {"tools": self.offered()}
        return reply | {"hide": self._state.hidden} if self._state.hidden else reply

    def offered(self) -> list[ToolDefinition]:
        return self._definitions(self._state.offered)

    def upcoming(self) -> list[ToolDefinition]:
        """Every tool that the next step may offer."""
        # A session that the trial has held out may prove, at its first request, to be a fork of one with savings.
        may_be_fork = self._context.choices.held_out and not self._context.state.progress.step
        return self._definitions([*self._state.offered, *self._wanted(), *([RECOVER.name] if may_be_fork else [])])

    def current(self) -> ToolList:
        return self.as_of(self._state)

    def as_of(self, state: ToolsState) -> ToolList:
        """For an adapter that edits requests."""
        if "tools" in self._context.refused and not (state.offered or state.hidden):
            return {}
        return {"own": self._definitions(state.offered), "hide": state.hidden}

    def take_over(self, earlier: ToolsState, *, can_change: bool) -> None:
        """The history so far was sent with this list. `can_change`: the coming step may send another."""
        self._has_history = True
        vars(self._state).update(vars(deepcopy(earlier)))
        if not (can_change or self._context.state.can.add_tools):
            self._note_recover(self._wanted())

    def go_back(self, earlier: ToolsState) -> None:
        vars(self._state).update(vars(deepcopy(earlier)))
        self._note_recover(self._wanted())

    def summarised(self) -> None:
        self._is_summarised = True

    def learn_catalogue(self, tokens_by_tool: dict[str, int]) -> None:
        """Learn which tools the host has, and what each costs."""
        for name, tokens in tokens_by_tool.items():
            if not own_tool(name) and name not in self._state.custom and self._tokens_by_tool.get(name) != tokens:
                settings.write(self._context.store, self._catalogue_scope, name, tokens)
                self._tokens_by_tool[name] = tokens

    def learn_head(self, tokens_by_part: dict[str, float]) -> None:
        self._state.head = tokens_by_part or self._state.head

    def add_custom(self, name: str) -> Reply:
        """Offer a custom tool that the agent has saved by its own name."""
        if name not in self._state.custom:
            self._state.custom.append(name)
        self.changes(is_allowed=False)
        return {"tools": self.offered()}

    @property
    def host_tools(self) -> frozenset[str]:
        return frozenset(self._tokens_by_tool)

    def _wanted(self) -> list[str]:
        context, can = self._context, self._context.state.can
        needs_recover = context.wants_recover or (context.state.history.has_markers and can.recover)
        names = [RECOVER.name] if needs_recover else []
        if context.choices.level and can.tools:
            shell = context.config.shell_program if can.shell else None
            names += [tool["name"] for tool in tier_definitions(shell)]
            if shell and can.add_tools and self._state.custom:
                names += [tool["name"] for tool in self._custom_definitions(self._state.custom)]
        return names

    def _wanted_hidden(self) -> list[str]:
        hidden = self._context.choices.hidden_tools if "catalogue" in self._context.modes else ()
        return sorted(name for name in hidden if not own_tool(name))

    def _definitions(self, names: Collection[str]) -> list[ToolDefinition]:
        shell = self._context.config.shell_program
        own = [tool.definition(shell) for tool in OWN_TOOLS.values() if tool.name in names]
        return own + self._custom_definitions([name for name in names if name not in OWN_TOOLS])

    def _custom_definitions(self, names: Collection[str]) -> list[ToolDefinition]:
        saved = CustomTools(self._context.config.tools_dir).all() if names else ()
        return [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in saved
            if tool.name in names
        ]

    def _note_recover(self, wanted: list[str]) -> None:
        """Nothing lossy is done while `recover` waits to join the list."""
        waits = RECOVER.name in wanted and RECOVER.name not in self._state.offered
        if waits != self._state.recover_waits:
            self._state.recover_waits = waits
            self._context.choose_modes()

    def _count(self) -> None:
        tools = self.offered()
        self.hidden_tokens = sum(self._tokens_by_tool.get(name, 0) for name in self._state.hidden)
        self._context.state.meter.set_tools(
            self.hidden_tokens + self._context.state.deferral.saved_tokens,
            size(orjson.dumps(tools).decode() if tools else ""),
        )
