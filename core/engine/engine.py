"""Routes each event to its session, and turns every failure into "no change"."""

import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from dopt.core.base import error_log
from dopt.core.base.errors import DoptError
from dopt.core.config.model import Config
from dopt.core.engine import events, polls
from dopt.core.engine.agent import Agent
from dopt.core.engine.opening import open_session, read_session
from dopt.core.engine.replies import Reply
from dopt.core.engine.requests.editor import RequestEditor
from dopt.core.engine.timeout import Worker
from dopt.core.engine.tool_calls import ToolCalls
from dopt.core.protocol.own_tools import OWN_TOOLS, all_definitions
from dopt.core.store import results, retention, sessions
from dopt.core.store.database import Store, StoreError

E = TypeVar("E", bound=events.SessionEvent)


class Engine:
    """Safe to call from many threads. Only `call` takes long, and it holds up no other event."""

    def __init__(self, store: Store, config: Config) -> None:
        self.store, self.config = store, config
        self._lock = threading.RLock()
        self._worker = Worker(inline=store.path is None)
        self._tool_calls = ToolCalls(store, config)
        self._agents: dict[str, Agent] = {}
        self._editors: dict[str, RequestEditor] = {}
        self._open: set[str] = set()
        self._starts: dict[str, events.Start] = {}  # kept, so that a session can begin anew if the store is lost
        self._unstarted: set[str] = set()  # sessions whose `start` has not reached the store
        self._store_failures: Counter[str] = Counter()  # by session, until the store works and can count them

        self._handlers: dict[type[events.Event], Callable[[Any], Reply]] = {
            events.Hello: self._hello,
            events.Start: self._start,
            events.User: self._by_agent(Agent.user),
            events.Step: self._by_agent(Agent.step),
            events.Prepare: self._prepare,
            events.Request: self._by_editor(RequestEditor.request),
            events.Sent: self._sent,
            events.Refused: self._by_editor(RequestEditor.refused),
            events.Resent: self._by_editor(RequestEditor.resent),
            events.Assistant: self._by_agent(Agent.assistant),
            events.ToolResult: self._by_agent(Agent.result),
            events.Aged: self._by_agent(Agent.aged),
            events.Compacted: self._by_agent(Agent.compacted),
            events.Kept: self._by_agent(Agent.kept),
            events.Saved: self._by_agent(Agent.saved),
            events.Catalogue: self._by_agent(Agent.catalogue),
            events.Defer: self._by_agent(Agent.defer),
            events.Warmed: self._by_agent(Agent.warmed),
            events.Poll: self._by_agent(lambda agent, poll: polls.lengthen(agent.context, poll)),
            events.Notice: self._by_agent(Agent.notice),
            events.Limits: self._by_agent(Agent.limits),
            events.MissExplained: self._by_agent(Agent.miss_explained),
            events.Check: self._check,
            events.OwnToolCall: self._call,
            events.Cancel: self._cancel,
            events.Command: self._command,
            events.Original: self._original,
            events.End: self._end,
        }

    def handle(self, given: events.Event | object) -> Reply:
        """Takes an event, or its JSON object. Never raises: a reply with `error` changes nothing."""
        event = None
        try:
            event = given if isinstance(given, events.Event) else events.parse_event(given)
            return self._handlers[type(event)](event)
        except Exception as error:  # the agent must carry on, whatever has happened here
            message = self._failed(event.session if isinstance(event, events.SessionEvent) else "", error)
        if isinstance(event, events.Request) and not (event.base or event.side):
            # The edits that are stored still hold, and an adapter that has just started does not have them.
            return self.handle(event.model_copy(update={"side": True})) | {"error": message}
        kind = given.get("event") if isinstance(given, dict) else event and event.kind
        if kind in (events.OwnToolCall.kind, events.Command.kind):  # their text is shown, whatever it is
            return {"error": message, "text": message, "is_error": True}
        return {"error": message}

    def close(self) -> None:
        """End every open session, and only then the shells: a host that is leaving does not wait long."""
        for name in list(self._open):
            with suppress(StoreError):
                self._finish(name)
        self._tool_calls.close()

    def _by_agent(self, method: Callable[[Agent, E], Reply]) -> Callable[[E], Reply]:
        """A handler that gives the event to its session's agent, and then saves the session."""

        def handler(event: E) -> Reply:
            with self._lock:
                agent = self._agent(event.session)
                reply = method(agent, event)
                if event.save or not agent.context.state.setup.replayed:
                    agent.context.save()
                return reply

        return handler

    def _by_editor(self, method: Callable[[RequestEditor, E], Reply]) -> Callable[[E], Reply]:
        """A handler that gives the event to its session's editor, which saves what it changes."""

        def handler(event: E) -> Reply:
            with self._lock:
                only_reads = isinstance(event, events.Request) and event.side
                agent = self._agent_for_reading(event.session) if only_reads else self._agent(event.session)
                editor = self._editors.get(event.session)
                if editor is None or editor.agent is not agent:
                    editor = self._editors[event.session] = RequestEditor(agent)
                return method(editor, event)

        return handler

    def _prepare(self, event: events.Prepare) -> Reply:
        with self._lock:
            return self._agent(event.session).prepare(event)

    def _sent(self, event: events.Sent) -> Reply:
        with self._lock:
            if agent := self._agents.get(event.session):
                agent.work_ahead()
        return {}

    def _hello(self, _event: events.Hello) -> Reply:
        effects = {name: tool.effect for name, tool in OWN_TOOLS.items()}
        return {"tools": all_definitions(self.config.shell_program), "effects": effects}

    def _start(self, event: events.Start) -> Reply:
        with self._lock:
            if agent := self._agents.pop(event.session, None):
                agent.close()
            self._starts[event.session] = event
            self._unstarted.add(event.session)
            try:
                return self._by_agent(Agent.start)(event)
            except StoreError as error:  # its history may hold markers, so it still needs `recover`
                self._failed(event.session, error)
                return self._unsaved_agent(event.session).tools.at_start()

    def _check(self, event: events.Check) -> Reply:
        with self._lock:
            return self._tool_calls.check(self._agent_for_reading(event.session), event.tool, event.arguments)

    def _call(self, event: events.OwnToolCall) -> Reply:
        with self._lock:
            caller = self._tool_calls.prepare(self._agent_for_reading(event.session), event)
        outcome = self._tool_calls.run(caller, event)
        reply: Reply = {"text": outcome.text, "is_error": outcome.is_error}
        with self._lock:
            try:
                if event.session in self._open:
                    agent = self._agent(event.session)
                    reply = self._tool_calls.finish(agent, event, outcome)
                    agent.context.save()
            except Exception as error:  # the command has run: its output must reach the model
                self._failed(event.session, error)
        return reply

    def _cancel(self, event: events.Cancel) -> Reply:
        self._tool_calls.cancel(event.session)
        return {}

    def _command(self, event: events.Command) -> Reply:
        from dopt.core.verbs.line import run_line  # most sidecars never get a command
        from dopt.core.verbs.scope import Scope

        with self._lock:
            session = sessions.find(self.store, event.session) or self._agent(event.session).context.session
        answer = run_line(Scope(self.store, self.config, session.workspace or str(Path.cwd()), session.id), event.text)
        return {"text": answer.text, "is_error": answer.is_error}

    def _original(self, event: events.Original) -> Reply:
        if result := results.by_call(self.store, event.session, event.call_id):
            original = results.original(self.store, result.number)
            return {"text": original.text, "arguments": original.arguments}
        if (agent := self._agents.get(event.session)) and event.call_id in agent.open_calls:
            return {"arguments": agent.open_calls[event.call_id]}
        raise DoptError(f"session {event.session!r} has no result for the call {event.call_id!r}")

    def _end(self, event: events.End) -> Reply:
        try:
            self._finish(event.session)
        finally:
            self._tool_calls.end(event.session)
        return {}

    def _finish(self, name: str) -> None:
        with self._lock:
            self._open.discard(name)
            self._unstarted.discard(name)
            self._starts.pop(name, None)
            if agent := self._agents.pop(name, None):
                agent.close()
                agent.context.save()
            self._editors.pop(name, None)
            sessions.end(self.store, name)
            if agent and not agent.context.session.parent and sessions.is_ephemeral(self.store, name):
                retention.forget_ephemeral(self.store, name)

    def _agent(self, name: str) -> Agent:
        """The session's agent, which is loaded from the store if it is not in memory."""
        if self.store.replaced():
            last = max((agent.last_number for agent in self._agents.values()), default=0)
            self.store.close()
            self._agents.clear()
            self._unstarted.update(self._starts)
            results.skip_past(self.store, last)
        if name not in self._agents:
            start = self._starts[name] if name in self._unstarted else None
            context = open_session(self.store, self.config, name, start)
            self._unstarted.discard(name)
            self._open.add(name)
            context.count("store_failures", self._store_failures[name])
            self._agents[name] = Agent(context, self._worker)
            del self._store_failures[name]
        return self._agents[name]

    def _agent_for_reading(self, name: str) -> Agent:
        """For an event that needs no write, and so must work on a full disk."""
        try:
            return self._agent(name)
        except StoreError as error:
            self._failed(name, error)
            return self._unsaved_agent(name)

    def _unsaved_agent(self, name: str) -> Agent:
        return Agent(read_session(self.store, self.config, name, self._starts.get(name)), self._worker)

    def _failed(self, name: str, error: Exception) -> str:
        """Memory may now be ahead of the store, so the session is read from the store again at its next event."""
        is_store_error = isinstance(error, StoreError)
        if isinstance(error, DoptError) and not is_store_error:
            return str(error)
        with self._lock:
            if is_store_error:
                self._store_failures[name] += 1
                self.store.close()
            if agent := self._agents.pop(name, None):
                with suppress(Exception):
                    agent.close()
        message = str(error) if is_store_error else f"dopt failed: {type(error).__name__}"
        if self.store.path:
            error_log.record(self.store.path.parent, message, None if is_store_error else error)
        return message
