"""One of Codex's threads: finds what is new in each request, tells the engine, and turns its replies into edits."""

import time
from dataclasses import dataclass
from pathlib import Path

from dopt.core.base.errors import DoptError
from dopt.core.billing.meter import Usage
from dopt.core.engine.engine import Engine
from dopt.core.hosts.codex.proxy.draft import Draft
from dopt.core.hosts.codex.proxy.editing import NAMESPACE, THREAD, declaration, note, undeclared
from dopt.core.hosts.codex.proxy.request import (
    CALLS,
    Exchange,
    Json,
    Request,
    arguments_of,
    output_text,
    tool_name,
    typed_text,
    with_output,
)
from dopt.core.hosts.codex.proxy.stream import STOPPED, StreamedResponse
from dopt.core.logs.entries import catalogue, text_of
from dopt.core.session.state import load_state
from dopt.core.store import edits as stored
from dopt.core.store.database import Store

BACKLOG_S = 1.0  # of one request's time, for a history that dopt has not seen; the rest waits for the next
STOPPED_REASON = "Stopped: this call holds one of dopt's notes in place of the text. Write the real content."
_NO_TOOLS = "Codex has not loaded dopt's tools, so nothing lossy is done; start it again with `dopt run codex`"


@dataclass(frozen=True)
class LaunchOptions:
    """What holds for every thread of one launch."""

    run: str  # the same after the proxy is restarted
    level: int | None = None
    shell: bool = False
    compacts_at_tokens: int = 0


class Conversation:
    """`load` may run anywhere; the rest runs on the engine's thread."""

    def __init__(self, engine: Engine, store: Store, terms: LaunchOptions, thread: str) -> None:
        self._engine, self._store, self._terms, self._thread = engine, store, terms, thread
        self.edits: dict[str, Json] = {}
        self.sent = ""  # the key of the last item that has gone upstream
        self._serves: bool | None = None  # whether Codex can call our tools; None before `start`
        self._offer: Json = {}
        self._owed: list[str] = []  # protocol that the engine counts as sent
        self._reasons: dict[str, str] = {}  # of stopped calls
        self._catalogued: list[Json] = []

    def load(self, request: Request) -> None:
        self.edits = stored.load(self._store, self._thread)
        if not self.edits and (source := request.forked_from or request.parent):
            theirs = stored.load(self._store, source)
            inherited = {key: theirs[key] for key in request.keys if theirs.get(key)}
            # Results are marked, so that the fork's own session takes them in, and can age them.
            inherited = {key: edit | {"inherited": True} for key, edit in inherited.items()}
            with self._store.transaction():
                stored.save(self._store, self._thread, inherited)
            self.edits = inherited

    def prepare(self, draft: Draft, listed: bool) -> None:
        """`listed`: Codex has fetched the list of our tools."""
        request, before = draft.request, draft[THREAD]
        if (serves := listed and NAMESPACE.encode() in request.plain) != self._serves:
            self._start(draft, serves)
        exchanges, fresh = list(request.exchanges()), self._fresh_from(request, before)
        summarised = before.get("window", request.window) != request.window
        if summarised or (before.get("last") and not request.after(before["last"])):  # or the user went back
            self._tell("compacted", kept=[exchange.name for exchange in exchanges])
            self._owed.clear()
        if summarised:
            for key, _ in list(draft.appended()):
                draft.change(key, after=[])
            fresh = len(request.items) - (request.turn != before.get("turn"))  # before it are retained messages
        self._take_in(draft, exchanges, fresh)
        reply = self._tell("step", deadline=draft.deadline)
        skipped = draft.age(reply["rewrite"]) if "rewrite" in reply else None
        self._offered(reply)
        self._declare(draft, cold=summarised or not before)
        inherited = (
            []
            if before
            else [item for _, item in draft.appended() if item.get("role") == "developer" and "content" in item]
        )
        for text in self._owed:
            if [note("developer", text)] != inherited[-1:]:  # a fork has its source's protocol
                draft.append(-1, note("developer", text))
        place = {"window": request.window, "turn": request.turn, "last": request.keys[-1], "run": self._terms.run}
        draft.change(THREAD, serves=serves, **place, **self._offer)
        if in_time := draft.commit(self._store):
            self._owed.clear()
        if skipped is not None:
            self._tell("aged", applied=in_time, skipped=skipped, reason="dopt was too slow for the request")

    def answered(self, request: Request, answer: StreamedResponse) -> None:
        if self._serves is None:
            return
        turn = request.kind == "turn"  # a summary is billed, but is not the agent's answer
        calls = [item for item in answer.items if item.get("type") in CALLS and turn]
        self._tell(
            "assistant",
            text="\n".join(text_of(item["content"]) for item in answer.items if item.get("role") and turn),
            calls=[{"id": call["call_id"], "name": tool_name(call), "arguments": arguments_of(call)} for call in calls],
            model=request.model,
            usage=vars(answer.usage or Usage()),
        )
        if turn and request.tools != self._catalogued:
            self._catalogued, sizes = request.tools, catalogue(request.tools).chars
            self._tell("catalogue", tools=[{"name": name, "chars": chars} for name, chars in sizes.items()])

    def stops(self, call: Json) -> bool:
        reason = self._tell("check", tool=tool_name(call), arguments=arguments_of(call)).get("deny")
        if reason:
            self._reasons[call["call_id"]] = reason
        return bool(reason)

    def _start(self, draft: Draft, serves: bool) -> None:
        request, before, terms = draft.request, draft[THREAD], self._terms
        level = terms.level if not request.parent and before.get("run") != terms.run else None
        if level is None and request.forked_from and not (before or request.parent):
            level = load_state(self._store, request.forked_from).protocol.level
        reply = self._tell(
            "start",
            host="codex",
            model=request.model,
            workspace=request.workspace or str(Path.cwd()),
            parent=request.parent,
            level=level,
            compacts_at_tokens=terms.compacts_at_tokens,
            can={"recover": serves, "shell": serves and terms.shell}
            | {"rewrite_notes": True, "confirm_ageing": True, "inject_at_start": False},
        )
        self._serves, self._offer, self._owed = serves, {"hide": []}, []
        self._offered(reply)
        # A kill may have come between the engine's reply and its edit.
        notes = [text_of(item.get("content")) for _, item in draft.appended()]
        copies = load_state(self._store, self._thread).protocol.copies[-1:]
        self._owed += [copy for copy in copies if not any(copy in text for text in notes)]
        if not serves:
            self._tell("notice", topic="tools", text=_NO_TOOLS)

    def _fresh_from(self, request: Request, before: Json) -> int:
        """Where the items begin that no model has seen. Only they may be shortened."""
        last = request.after(before.get("last", "")) if before.get("run") == self._terms.run else 0
        return max(last or request.unanswered, request.after(self.sent) if self.sent else 0)

    def _take_in(self, draft: Draft, exchanges: list[Exchange], fresh: int) -> None:
        request, give_up = draft.request, time.time() + BACKLOG_S
        for exchange in exchanges:
            edit = self.edits.get(request.keys[exchange.output])
            is_fresh = edit is None and exchange.output >= fresh
            if is_fresh or ((edit is None or edit.get("inherited")) and time.time() < give_up):
                self._result(draft, exchange, is_fresh)
        for at in range(fresh, len(request.items)):
            if request.keys[at] not in self.edits and (text := typed_text(request.items[at])):
                draft.change(request.keys[at])
                if notes := self._tell("user", text=text).get("inject"):
                    draft.append(at, note("user", notes))

    def _result(self, draft: Draft, exchange: Exchange, is_fresh: bool) -> None:
        key, item = draft.request.keys[exchange.output], draft.shown(exchange.output)
        call = {} if exchange.call is None else draft.shown(exchange.call)
        draft.change(key, **({"inherited": False} if draft[key] else {}))
        if (text := output_text(item)) is None:
            return
        if is_fresh and exchange.call is not None and call.get("name", "").startswith(STOPPED):
            text = self._reasons.pop(call["call_id"], STOPPED_REASON)
            draft.replace(exchange.call, {"name": call["name"].removeprefix(STOPPED)})
            draft.replace(exchange.output, with_output(item, text))
            call = draft.shown(exchange.call)
        deadline = draft.deadline if is_fresh else 0  # a late result is stored, to age later, but not shortened
        reply = self._tell(
            "result",
            call_id=exchange.name,
            tool=tool_name(call),
            arguments=arguments_of(call),
            text=text,
            deadline=deadline,
        )
        if "text" in reply and is_fresh:
            draft.replace(exchange.output, with_output(item, reply["text"]))

    def _offered(self, reply: Json) -> None:
        if "tools" in reply:
            self._offer["tools"] = reply["tools"] if self._serves else []
        if "hide" in reply:
            self._offer["hide"] = reply["hide"]
        if "inject" in reply:
            self._owed.append(reply["inject"])

    def _declare(self, draft: Draft, *, cold: bool) -> None:
        """New tools are appended, so that the cache holds. With no cache to lose they join the host's."""
        request = draft.request
        if request.catalogue_at is not None:
            ours = [tool for _, item in draft.appended() for tool in item.get("tools", ())]
            if missing := undeclared(self._offer["tools"], [*request.tools, *ours]):
                draft.append(request.catalogue_at if cold and not request.unanswered else -1, declaration(missing))

    def _tell(self, event: str, **fields: object) -> Json:
        reply = self._engine.handle({"event": event, "session": self._thread, **fields})
        if "error" in reply and event == "start":
            raise DoptError(reply["error"])
        return dict(reply)
