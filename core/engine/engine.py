"""Routes each event to its session, and turns every failure into "no change"."""

import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from dopt.core import faults
from dopt.core.config import Config
from dopt.core.engine.agent import Agent
from dopt.core.engine.calling import Calling
from dopt.core.engine.events import Event, Json
from dopt.core.engine.opening import open_session
from dopt.core.engine.timeout import Worker
from dopt.core.errors import DoptError
from dopt.core.store import results, sessions
from dopt.core.store.database import Store, StoreError
from dopt.core.tools.definitions import definitions, shell_name
from dopt.core.tools.recover import DEFINITION as RECOVER

_CONVERSATION = ("user", "step", "assistant", "result", "aged", "compacted", "kept", "saved", "catalogue", "notice")


class Engine:
    """Safe to call from many threads. Only `call` takes long, and it holds up no other event."""

    def __init__(self, store: Store, config: Config) -> None:
        self.store, self.config = store, config
        self._lock = threading.RLock()
        self._worker = Worker(inline=store.path is None)
        self._calling = Calling(store, config)
        self._agents: dict[str, Agent] = {}
        self._open: set[str] = set()
        self._starts: dict[str, Event] = {}  # kept, so that a session can begin anew in a store that was lost
        self._unstarted: set[str] = set()  # whose `start` the store has not taken
        self._failures: Counter[str] = Counter()  # to store, not yet counted in it
        self._handlers: dict[str, Callable[[str, Event], Json]] = {
            **dict.fromkeys(_CONVERSATION, self._converse),
            "start": self._start,
            "check": self._check,
            "call": self._call,
            "cancel": self._cancel,
            "command": self._command,
            "original": self._original,
            "end": self._end,
        }

    def handle(self, fields: object) -> Json:
        """Never raises. A reply with `error` changes nothing."""
        kind = name = ""
        try:
            event = Event(fields)
            if (kind := event.name("event")) == "hello":
                return {"tools": [RECOVER, *definitions(shell_name(self.config))]}
            name = event.name("session")
            if kind not in self._handlers:
                raise DoptError(f"unknown event {kind!r}; there are: hello, {', '.join(self._handlers)}")
            return self._handlers[kind](name, event)
        except Exception as error:  # the agent must carry on, whatever has happened here
            message = self._failed(name, error)
            return {"error": message} | ({"text": message, "is_error": True} if kind in ("call", "command") else {})

    def close(self) -> None:
        """End every open session, and only then the shells: a host that is leaving does not wait long."""
        for name in list(self._open):
            with suppress(StoreError):
                self._finish(name)
        self._calling.close()
        self._worker.close()

    def _start(self, name: str, event: Event) -> Json:
        with self._lock:
            if agent := self._agents.pop(name, None):
                agent.close()
            self._starts[name] = event
            self._unstarted.add(name)
            return self._converse(name, event)

    def _converse(self, name: str, event: Event) -> Json:
        with self._lock:
            agent = self._agent(name)
            reply: Json = getattr(agent, event.name("event"))(event)
            if not agent.context.state.replayed or event.get("save", False):
                agent.context.save()
            return reply

    def _check(self, name: str, event: Event) -> Json:
        with self._lock:
            return self._calling.check(self._agent(name), event)

    def _call(self, name: str, event: Event) -> Json:
        tool = event.name("tool")
        with self._lock:
            caller = self._calling.prepare(self._agent(name), event)
        reply = self._calling.run(caller, tool, event)
        answer: Json = {"text": reply.text, "is_error": reply.is_error}
        with self._lock:
            try:
                if name in self._open:
                    agent = self._agent(name)
                    answer = self._calling.finish(agent, tool, event, reply)
                    agent.context.save()
            except Exception as error:  # the command has run: its output must reach the model
                self._failed(name, error)
        return answer

    def _cancel(self, name: str, event: Event) -> Json:
        self._calling.cancel(name)
        return {}

    def _command(self, name: str, event: Event) -> Json:
        from dopt.core.verbs.line import run_line
        from dopt.core.verbs.scope import Scope

        with self._lock:
            session = sessions.find(self.store, name) or self._agent(name).context.session
        answer = run_line(Scope(self.store, self.config, session.workspace or str(Path.cwd()), name), event.text())
        return {"text": answer.text, "is_error": answer.is_error}

    def _original(self, name: str, event: Event) -> Json:
        call_id = event.name("call_id")
        if result := results.by_call(self.store, name, call_id):
            original = results.original(self.store, result.number)
            return {"text": original.text, "arguments": original.arguments}
        if (agent := self._agents.get(name)) and call_id in agent.asked:
            return {"arguments": agent.asked[call_id]}
        raise DoptError(f"session {name!r} has no result for the call {call_id!r}")

    def _end(self, name: str, event: Event) -> Json:
        try:
            self._finish(name)
        finally:
            self._calling.end(name)
        return {}

    def _finish(self, name: str) -> None:
        with self._lock:
            self._open.discard(name)
            self._unstarted.discard(name)
            self._starts.pop(name, None)
            if agent := self._agents.pop(name, None):
                agent.close()
                agent.context.save()
            sessions.end(self.store, name)

    def _agent(self, name: str) -> Agent:
        if self.store.replaced():
            last = max((agent.last_number for agent in self._agents.values()), default=0)
            self.store.close()
            self._agents.clear()
            self._unstarted.update(self._starts)
            results.skip_past(self.store, last)
        if name not in self._agents:
            start = self._starts[name] if name in self._unstarted else None
            try:
                context = open_session(self.store, self.config, name, start)
            except DoptError as error:
                if not isinstance(error, StoreError):  # a bad `start` is not tried again
                    self._unstarted.discard(name)
                raise
            self._unstarted.discard(name)
            self._open.add(name)
            context.count("store_failures", self._failures[name])
            self._agents[name] = Agent(context, self._worker)
            del self._failures[name]
        return self._agents[name]

    def _failed(self, name: str, error: Exception) -> str:
        """Memory may now be ahead of the store, so the session is read from the store again at its next event."""
        if isinstance(error, DoptError) and not isinstance(error, StoreError):
            return str(error)
        message = str(error) if isinstance(error, StoreError) else f"dopt failed: {error!r}"
        with self._lock:
            if isinstance(error, StoreError):
                self._failures[name] += 1
                self.store.close()
            if agent := self._agents.pop(name, None):
                with suppress(Exception):
                    agent.close()
        if self.store.path:
            faults.record(self.store.path.parent, message, None if isinstance(error, StoreError) else error)
        return message
