"""What dopt adds to a request, and what it hides: the protocol, its tools and the host's catalogue."""

from collections.abc import Iterator

import orjson

from dopt.core.engine.context import Context
from dopt.core.engine.events import Json
from dopt.core.hosts.calls import own_tool
from dopt.core.modes import MODES
from dopt.core.store import settings
from dopt.core.tiers import protocol
from dopt.core.tokens import size
from dopt.core.tools.custom import CustomTools
from dopt.core.tools.definitions import definitions, shell_name
from dopt.core.tools.recover import DEFINITION as RECOVER


class Offer:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._custom = CustomTools(context.config.tools_dir)
        self._shell = shell_name(context.config)
        self._sizes = settings.read(context.store, settings.of_catalogue(context.session.host))
        self.hidden_tokens = 0.0

    def protocol(self) -> str:
        """The text to append now, if the tier has changed or a rearm is due."""
        context, state, choices = self._context, self._context.state, self._context.choices
        drifted = 0 < choices.rearm <= state.since_protocol
        rearm = (choices.rearm_asked or drifted or state.protocol_due) and choices.level
        if choices.rearm_asked:
            settings.write(context.store, context.scopes[0], "rearm_asked", None)
        if choices.level == state.level and not rearm:
            state.protocol_due = False
            return ""
        index = self._custom.index() if self._runs_commands else ""
        text = protocol(choices.level, index, again=bool(state.protocol_copies))
        context.count("rearms", choices.level == state.level)
        state.level, state.since_protocol, state.protocol_due = choices.level, 0, False
        if text:
            state.protocol_copies.append(text)
        return context.add_own(text)

    def tools(self, *, always: bool = False, rewriting: bool = False) -> Json:
        """`tools` and `hide`, each if it has changed."""
        context, state = self._context, self._context.state
        reply: Json = {}
        tools = list(self._definitions())
        names = [tool["name"] for tool in tools]
        hidden = context.choices.hidden_tools if "catalogue" in context.modes else ()
        hide = sorted(name for name in hidden if not own_tool(name))
        settled = bool(state.step) and not (rewriting or state.protocol_due)  # there is a cached prefix to disturb
        if settled and not (always or state.can.hide_at_once):
            hide = state.hidden_tools
            if not set(names) - set(state.tools) and names != state.tools:
                return reply
        if always or names != state.tools:
            state.meter.rewritten |= settled and names != state.tools and not state.can.add_tools
            state.tools, reply["tools"] = names, tools
        if hide != state.hidden_tools or (always and hide):
            state.meter.rewritten |= settled and hide != state.hidden_tools
            state.hidden_tools = reply["hide"] = hide
        self.hidden_tokens = sum(self._sizes.get(name, 0) for name in hide)
        state.meter.tools_tokens = self.hidden_tokens - state.meter.tokens(
            size(orjson.dumps(tools).decode() if tools else "")
        )
        return reply

    def catalogue(self, sizes: dict[str, int]) -> None:
        """Learn which tools the host has, and what each costs."""
        scope = settings.of_catalogue(self._context.session.host)
        for name, tokens in sizes.items():
            if not own_tool(name) and name not in self._context.state.saved_tools and self._sizes.get(name) != tokens:
                settings.write(self._context.store, scope, name, tokens)
                self._sizes[name] = tokens

    @property
    def host_tools(self) -> frozenset[str]:
        return frozenset(self._sizes)

    @property
    def _runs_commands(self) -> bool:
        return self._shell is not None and self._context.state.can.shell

    def _definitions(self) -> Iterator[Json]:
        context, state = self._context, self._context.state
        lossy = any(MODES[name].needs_recover for name in context.modes)
        if lossy or (state.has_markers and state.can.recover):
            yield RECOVER
        if not context.choices.level:
            return
        yield from definitions(self._shell if self._runs_commands else None)
        if state.saved_tools and state.can.add_tools and self._runs_commands:
            for tool in self._custom.all():
                if tool.name in state.saved_tools:
                    yield {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
