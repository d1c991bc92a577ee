"""Decides which of a host's tools wait until the model loads them.

A load costs one step, so a tool waits only if it is big and rarely called. Each decision holds for the whole session,
resumes included: the list of tools is at the head of every request.
"""

import re
from collections import Counter
from collections.abc import Iterable
from copy import deepcopy
from functools import cached_property

from dopt.core.base.project import project_of
from dopt.core.calls.describe import describe
from dopt.core.engine import events
from dopt.core.engine.context import SessionContext
from dopt.core.engine.replies import Reply
from dopt.core.hosts.profile import Kind
from dopt.core.hosts.registry import profile_of
from dopt.core.protocol.own_tools import own_tool
from dopt.core.session.state import DeferralState
from dopt.core.store import sessions, totals

LEAST_MCP_CHARS = 4000  # of all MCP tools together: fewer cost less to send than to load
RECENT_SESSIONS, LEAST_CALLERS = 12, 3  # a tool that so many of the project's recent sessions called stays up front
_SESSIONS_SEARCHED = 200
# A model must think of these by itself: asking the user, keeping its to-dos, saving a memory.
_UNPROMPTED = re.compile(r"(?<![a-z])(?:ask|question|todos?|memory|memories|remember)(?![a-z])", re.IGNORECASE)


class Deferral:
    def __init__(self, context: SessionContext) -> None:
        self._context, self._state = context, context.state.deferral

    def decide(self, event: events.Defer) -> Reply:
        """For the tools that are new to this session. Gives all that wait, and those of them that have been loaded."""
        state = self._state
        new = [tool for tool in event.tools if tool.name not in state.tokens and tool.name not in state.up_front]
        has_enough_mcp = sum(tool.chars for tool in event.tools if tool.mcp) >= LEAST_MCP_CHARS
        usual_chars = profile_of(self._context.session.host).rare_tools
        for tool in new:
            is_rare = has_enough_mcp if tool.mcp else tool.name in usual_chars
            if is_rare and "defer" in self._context.modes and not event.already_sent and self._may_wait(tool.name):
                state.tokens[tool.name] = round((tool.chars or usual_chars.get(tool.name, 0)) / 4)
            else:
                state.up_front.append(tool.name)
        self.load(event.loaded)
        return {"defer": list(state.tokens), "loaded": list(state.loaded)}

    def load(self, names: Iterable[str]) -> None:
        """These are in the context now, loaded by the model or listed by the host."""
        self._state.loaded += [name for name in names if name in self._state.tokens and name not in self._state.loaded]

    def take_over(self, theirs: DeferralState) -> None:
        """A fork goes on with its source's decisions."""
        if theirs.tokens or theirs.up_front:
            vars(self._state).update(vars(deepcopy(theirs)))

    def _may_wait(self, name: str) -> bool:
        kind = describe(self._context.session.host, name, {}).kind
        is_unprompted = kind in (Kind.INSTRUCTION, Kind.TODO) or _UNPROMPTED.search(name)
        is_hidden = "catalogue" in self._context.modes and name in self._context.choices.hidden_tools
        return not (own_tool(name) or is_hidden or is_unprompted or self._callers[name] >= LEAST_CALLERS)

    @cached_property
    def _callers(self) -> Counter[str]:
        """How many of the project's recent sessions called each tool."""
        store, own = self._context.store, self._context.session
        latest = "host = ? AND parent IS NULL AND id != ? ORDER BY started DESC LIMIT ?"
        others = sessions.select(store, latest, own.host, own.id, _SESSIONS_SEARCHED)
        projects = {folder: project_of(folder) for folder in {each.workspace for each in (own, *others)} if folder}
        here = [each for each in others if projects.get(each.workspace) == projects.get(own.workspace)]
        called = (totals.read(store, totals.of_session(each.id)).get("call", {}) for each in here[:RECENT_SESSIONS])
        return Counter(name for names in called for name in names)
