"""Decides an agent's list of tools: which of dopt's own it has, and which of the host's are hidden."""

from collections.abc import Iterator

import orjson

from dopt.core.billing.tokens import size
from dopt.core.config.modes import MODES
from dopt.core.engine.context import SessionContext
from dopt.core.engine.replies import Reply
from dopt.core.protocol.own_tools import RECOVER, ToolDefinition, own_tool, tier_definitions
from dopt.core.store import settings
from dopt.core.tools.custom import CustomTools


class ToolOffer:
    def __init__(self, context: SessionContext) -> None:
        self._context, self._state = context, context.state.tools
        self._catalogue_scope = settings.of_catalogue(context.session.host)
        self._tokens_by_tool = settings.read(context.store, self._catalogue_scope)
        self.hidden_tokens = 0.0

    def changes(self, *, starting: bool = False, rewriting: bool = False) -> Reply:
        """`tools` and `hide`, each if it has changed. `rewriting`: history ages in this step."""
        context, state, can = self._context, self._state, self._context.state.can
        tools = list(self._definitions())
        names = [tool["name"] for tool in tools]
        hidden = context.choices.hidden_tools if "catalogue" in context.modes else ()
        hide = sorted(name for name in hidden if not own_tool(name))

        has_cache_to_lose = context.state.progress.step > 0 and not (rewriting or context.state.protocol.due)
        if has_cache_to_lose and not (starting or can.hide_at_once):
            hide = state.hidden
            if names != state.offered and set(names) <= set(state.offered):  # tools would only leave, which can wait
                return {}
        if has_cache_to_lose and (hide != state.hidden or (names != state.offered and not can.add_tools)):
            context.state.meter.prefix_changed()

        reply: Reply = {}
        if starting or names != state.offered:
            state.offered, reply["tools"] = names, tools
        if hide != state.hidden or (starting and hide):
            state.hidden = reply["hide"] = hide
        self.hidden_tokens = sum(self._tokens_by_tool.get(name, 0) for name in hide)
        context.state.meter.set_tools(self.hidden_tokens, size(orjson.dumps(tools).decode() if tools else ""))
        return reply

    def learn_catalogue(self, tokens_by_tool: dict[str, int]) -> None:
        """Learn which tools the host has, and what each costs."""
        for name, tokens in tokens_by_tool.items():
            if not own_tool(name) and name not in self._state.custom and self._tokens_by_tool.get(name) != tokens:
                settings.write(self._context.store, self._catalogue_scope, name, tokens)
                self._tokens_by_tool[name] = tokens

    def add_custom(self, name: str) -> None:
        """Offer a custom tool that the agent has saved by its own name."""
        if name not in self._state.custom:
            self._state.custom.append(name)

    @property
    def host_tools(self) -> frozenset[str]:
        return frozenset(self._tokens_by_tool)

    def _definitions(self) -> Iterator[ToolDefinition]:
        context, can = self._context, self._context.state.can
        lossy = any(MODES[name].needs_recover for name in context.modes)
        if lossy or (context.state.history.has_markers and can.recover):
            yield RECOVER.definition()
        if not context.choices.level:
            return
        shell = context.config.shell_program if can.shell else None
        yield from tier_definitions(shell)
        if self._state.custom and can.add_tools and shell:
            for tool in CustomTools(context.config.tools_dir).all():
                if tool.name in self._state.custom:
                    yield {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
