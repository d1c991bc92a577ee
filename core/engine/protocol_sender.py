"""Decides when an agent is sent the reasoning protocol, and keeps track of the copies in its context."""

from collections.abc import Collection

from dopt.core.billing.tokens import size
from dopt.core.engine.context import SessionContext
from dopt.core.protocol.tiers import SUPERSEDED, protocol
from dopt.core.store import settings
from dopt.core.tools.custom import CustomTools


class ProtocolSender:
    def __init__(self, context: SessionContext) -> None:
        self._context, self._state = context, context.state.protocol

    def text_due(self) -> str:
        """The text to append now, if the tier has changed or a rearm is due."""
        context, state, choices = self._context, self._state, self._context.choices
        drifted = 0 < choices.rearm <= state.messages_since
        rearm = choices.level and (choices.rearm_asked or drifted or state.due)
        if choices.rearm_asked:
            settings.write(context.store, context.scopes[0], "rearm_asked", None)
        state.due = False
        if choices.level == state.level:
            if not rearm:
                return ""
            context.count("rearms")
        runs_commands = context.config.shell_program and context.state.can.shell
        index = CustomTools(context.config.tools_dir).index() if runs_commands else ""
        text = protocol(choices.level, index, again=bool(state.copies))
        state.level, state.messages_since = choices.level, 0
        if text:
            state.copies.append(text)
        context.state.meter.inject(size(text))
        return text

    def count_message(self) -> None:
        self._state.messages_since += 1

    def superseded_copies(self) -> list[str]:
        """Those that the next ageing can shrink to one line."""
        return self._state.copies[:-1] if self._context.state.can.rewrite_notes else []

    def shrunk(self, copies: list[str], skipped: Collection[str]) -> None:
        for copy in copies:
            if copy not in skipped:
                self._context.state.meter.shrink(size(copy) - size(SUPERSEDED))
        del self._state.copies[: len(copies)]

    def summarised(self) -> None:
        """The host's summary has taken every copy out of the context."""
        self._state.due, self._state.copies = True, []
