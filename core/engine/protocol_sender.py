"""Decides when an agent is sent the reasoning protocol, and keeps track of the copies in its context."""

from collections.abc import Collection
from copy import deepcopy

from dopt.core.billing.tokens import size
from dopt.core.engine.context import SessionContext
from dopt.core.protocol.tiers import SUPERSEDED, protocol
from dopt.core.session.state import ProtocolState
from dopt.core.store import settings
from dopt.core.tools.custom import CustomTools

_NOT_KNOWN = -1  # in place of the tier that was last sent, so that any choice differs from it


class ProtocolSender:
    def __init__(self, context: SessionContext) -> None:
        self._context, self._state = context, context.state.protocol

    def text_due(self) -> str:
        """The text to append now, if the tier has changed or a rearm is due."""
        context, state, choices = self._context, self._state, self._context.choices
        if "injection" in context.refused:
            return ""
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

    def copies_left(self, injected: list[str], host_texts: list[str]) -> None:
        """If the latest copy is not among those that are still in the context, it is sent again."""
        state = self._state
        in_host_text = [copy for copy in state.copies if any(copy in text for text in host_texts)]
        left = [*in_host_text, *(copy for copy in injected if copy != SUPERSEDED)]
        if left[-1:] != state.copies[-1:]:
            state.level = _NOT_KNOWN if left else 0
        state.copies = left

    def go_back(self, earlier: ProtocolState) -> None:
        vars(self._state).update(vars(deepcopy(earlier)))

    def summarised(self) -> None:
        """The host's summary has taken every copy out of the context."""
        self._state.due, self._state.copies = True, []
