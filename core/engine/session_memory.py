"""Takes a session's turns to the project's memory, and brings notes back."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dopt.core.base.errors import DoptError
from dopt.core.billing.tokens import size
from dopt.core.engine.context import SessionContext
from dopt.core.memory.notes import Memory
from dopt.core.session.state import MemoryState
from dopt.core.store import sessions


class SessionMemory:
    """A subagent has none: its prompt is not the user's, and its parent sums up its work."""

    def __init__(self, context: SessionContext) -> None:
        self._context, self._state = context, context.state.memory
        session = context.session
        wanted = session.workspace and not session.parent
        self._memory = Memory(Path(session.workspace), context.config) if wanted else None
        self._prose: list[str] = []

    def user(self, text: str) -> str:
        """Write a user's message as a note, and give the earlier notes that match it."""
        context, state, session = self._context, self._context.state, self._context.session
        found = ""
        if self._memory and context.modes & {"memo", "recall"}:
            self._memory.move_from_workspace()
        if self._memory and "recall" in context.modes:
            with self._reported("recall"):
                recalled = self._memory.recall(
                    session.id, text, first_turn_in_context=state.progress.first_turn, already=self._state.recalled
                )
                self._state.recalled += recalled.keys
                found = recalled.text
                state.meter.inject(size(found))
                context.count("recalls", bool(found))
                context.count("recall_tokens", state.meter.tokens(size(found)))
        if self._memory and self._writes():
            with self._reported("memo"):
                self._memory.write_user(session.id, session.host, state.progress.turn, text)
        return found

    def assistant(self, text: str) -> None:
        if self._memory and text.strip():
            self._prose.append(text)

    def end_turn(self) -> None:
        context, prose, self._prose = self._context, self._prose, []
        if self._memory and prose and self._writes():
            with self._reported("memo"):
                self._memory.write_turn(context.session.id, context.session.host, context.state.progress.turn, prose)

    def summarised(self) -> None:
        """The host's summary has taken the recalled notes out of the context."""
        self._state.recalled = []

    def go_back(self, earlier: MemoryState) -> None:
        self._state.recalled = list(earlier.recalled)

    def close(self) -> None:
        self.end_turn()

    def _writes(self) -> bool:
        context = self._context
        return "memo" in context.modes and not sessions.is_ephemeral(context.store, context.session.id)

    @contextmanager
    def _reported(self, mode: str) -> Iterator[None]:
        """A failure becomes a notice in status, and success clears it."""
        try:
            yield
        except DoptError as error:
            self._context.notice(mode, str(error))
        else:
            is_said_by_config = self._context.config.memory_paused
            problem = self._memory.problem() if self._memory and mode == "memo" and not is_said_by_config else None
            self._context.notice(mode, problem)
