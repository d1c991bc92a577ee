"""A host may have loaded an adapter of dopt 0.1 before its install was refreshed. This keeps that one harmless.

Such an adapter changes the host's own history, and passes on text before the user's hooks have ruled on it. So its
sessions get no savings and write no notes. `recover`, the other tools and the statistics still work.
"""

from typing import Any

from dopt.core.engine import events
from dopt.core.engine.engine import Engine
from dopt.core.engine.replies import Reply
from dopt.core.hosts.registry import profile_of

NOTICE = (
    "this agent has loaded the adapter of dopt 0.1, so nothing is shortened or aged. Restart it; "
    "if this line stays, run `dopt install {host}`"
)


class OldAdapterGuard:
    """Stands in front of the engine."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._sessions: list[object] = []  # not a set: the events have not been checked yet

    def handle(self, given: object) -> Reply:
        if not isinstance(given, dict):
            return self._engine.handle(given)
        kind, session = given.get("event"), given.get("session")
        if kind == events.Start.kind and _is_old(given):
            self._sessions.append(session)
            reply = self._engine.handle(given | {"can": given["can"] | {"age": False, "dedupe": False}})
            text = NOTICE.format(host=profile_of(given["host"]).name)
            self._engine.handle({"event": events.Notice.kind, "session": session, "topic": "adapter", "text": text})
            return reply
        if kind in (events.ToolResult.kind, events.User.kind) and session in self._sessions:
            return {}
        return self._engine.handle(given)


def _is_old(start: dict[str, Any]) -> bool:
    host, can = start.get("host"), start.get("can")
    if not (isinstance(host, str) and isinstance(can, dict)) or start.get("replayed"):
        return False
    old = profile_of(host).old_adapter
    return old is not None and host == old.host and all(can.get(name) is value for name, value in old.can.items())
