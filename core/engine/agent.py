"""One agent's session: a method for each event of its conversation, which calls on the parts that it concerns."""

import json
from copy import deepcopy
from typing import Any

from dopt.core.base.errors import DoptError
from dopt.core.base.markers import result_id, result_numbers_in
from dopt.core.billing.tokens import Size, flat, size
from dopt.core.engine import events
from dopt.core.engine.accountant import Accountant
from dopt.core.engine.ager import Ager
from dopt.core.engine.cache_marker import CacheMarker, CacheMarks
from dopt.core.engine.checkpoint import Checkpoint
from dopt.core.engine.context import SessionContext
from dopt.core.engine.deferral import Deferral
from dopt.core.engine.generations import Generations
from dopt.core.engine.history import MAX_STORED_CHARS, ResultHistory, Standing
from dopt.core.engine.keep_warm import KeepWarm
from dopt.core.engine.protocol_sender import ProtocolSender
from dopt.core.engine.replies import Injection, Reply, Rewrite
from dopt.core.engine.session_memory import SessionMemory
from dopt.core.engine.signals.alerter import Alerter
from dopt.core.engine.signals.harm import HarmWatcher
from dopt.core.engine.signals.misses import MissWatcher
from dopt.core.engine.timeout import Worker
from dopt.core.engine.tool_offer import ToolOffer
from dopt.core.memory.secrets import mask
from dopt.core.protocol.own_tools import own_tool
from dopt.core.providers.reasoning import EditRule, edit_rule
from dopt.core.session import trial
from dopt.core.session.choices import inherit_choices
from dopt.core.session.state import State, load_state
from dopt.core.store import results, sessions, settings
from dopt.core.store.results import Age, CallContent
from dopt.core.tools.reply import ToolReply

TITLE_CHARS = 100


class Agent:
    def __init__(self, context: SessionContext, worker: Worker) -> None:
        self.context, self._progress = context, context.state.progress
        self.tools = ToolOffer(context)
        self._protocol = ProtocolSender(context)
        self.history = ResultHistory(context, worker)
        generations = Generations(context, self.history)
        self._ager = Ager(context, self.history, generations, self._protocol, worker)
        self._cache_marker = CacheMarker(context, generations)
        self._memory = SessionMemory(context)
        self.deferral = Deferral(context)
        self._keep_warm = KeepWarm(context)
        self._accountant = Accountant(context)
        self._misses = MissWatcher(context)
        self.harm = HarmWatcher(context, self.history)
        self._alerter = Alerter(context)
        self.open_calls: dict[str, Any] = {}  # the arguments of the calls that await their results, by id
        self._own_replies: dict[str, int] = {}  # what our tools replied in this step, with the results' numbers
        self._has_restored = False  # a result, since the last step
        self._is_prepared = False  # the user's choices have been read for the coming step
        for loaded in self.history.load():
            self._ager.arrived(*loaded)
        self._ager.study()

    def start(self, event: events.Start) -> Reply:
        self._progress.working = False
        if event.kept is not None:
            self._keep_only(event.kept)
        inject = self._protocol.text_due() if self.context.state.can.inject_at_start else ""
        reply = self.tools.at_start() | _injecting(inject)
        return reply | {"held_out": True} if self.context.choices.held_out else reply

    def user(self, event: events.User) -> Reply:
        context, text = self.context, event.text
        if not self._is_prepared:
            context.refresh()
        self._memory.end_turn()
        self._progress.turn += 1
        self._progress.working = True
        self._protocol.count_message()
        context.state.meter.add(size(text))
        self._misses.text_arrived(size(text))
        context.count("turns", 0 if context.session.parent else 1)
        self.history.copied_markers.learn(text)
        self._ager.said(text)
        if self._progress.turn == 1:
            sessions.set_title(context.store, context.session.id, " ".join(mask(text[:2000]).split())[:TITLE_CHARS])
        return _injecting(self._memory.user(text))

    def prepare(self, _event: events.Prepare) -> Reply:
        """For a host that fixes its tools before it shows the request. The choices read here hold for that request."""
        self.context.refresh()
        self._is_prepared = True
        return {"tools": self.tools.upcoming()}

    def begin_request(self, model: str) -> None:
        """Read the choices that hold for the coming step, unless `prepare` has."""
        self.context.model = model or self.context.model
        self._accountant.model_named(model)
        if self._is_prepared:
            self.context.choose_modes()
        else:
            self.context.refresh()
        self._is_prepared = True

    def step(self, event: events.Step, *, is_confirmed_later: bool = False) -> Reply:
        """`is_confirmed_later`: a rewrite counts only once `aged` is called."""
        context = self.context
        if event.late:
            return {}
        if not (context.state.setup.replayed or (self._is_prepared and not event.model)):
            self.begin_request(event.model)
        self._is_prepared = False
        self._progress.working = True
        self._own_replies.clear()
        self._accountant.request_sent(event)
        self.harm.request_sent()
        if self._has_restored:
            self._has_restored = False
            self._ager.start_over()
        rule = self.edit_rule(event)
        reply = self._ager.step(event, rule)
        if reply and not (is_confirmed_later or context.state.can.confirm_ageing):
            self._ager.applied((), ())
        is_cold = context.state.meter.expired(event.time) and not event.temporary_model
        is_free = is_cold or (bool(reply) and self._ager.reached_opening)
        reply |= self.tools.changes(is_free=is_free, is_allowed=bool(rule.reasoning), appends=event.appends_tools)
        if rule.reasoning and ("rewrite" in reply or self.tools.changed_prefix):
            reply["reasoning"] = rule.reasoning
        return reply | self._cache_marker.changes() | _injecting(self._protocol.text_due())

    def work_ahead(self) -> None:
        """Do now what would else be done once the model has answered. It changes no decision."""
        self._ager.study()

    def cache_marks(self) -> CacheMarks:
        """Those for the request of the last step, and for any request beside it."""
        return self._cache_marker.current()

    def edit_rule(self, event: events.Step) -> EditRule:
        return edit_rule(
            self.context.model,
            has_reasoning=event.has_reasoning,
            can_drop=self.context.state.can.drop_reasoning,
            mid_turn_thinking=event.mid_turn_thinking,
        )

    def assistant(self, event: events.Assistant) -> Reply:
        context = self.context
        self.open_calls = {call.id: call.arguments for call in event.calls}
        context.model = event.model or context.model
        arguments = sum((size(flat(call.arguments)) for call in event.calls), Size())
        miss = self._misses.answered(event, changed_tools=self.tools.changed_prefix)
        self._accountant.answered(event, arguments, self._progress.step + 1)
        self._progress.step += 1
        self._progress.working = bool(event.calls)
        context.count("catalogue_tokens", self.tools.hidden_tokens)
        self.history.calls_made(arguments)
        self._ager.study()
        self._protocol.count_message()
        self._ager.said(event.text)
        self._memory.assistant(event.text)
        for call in event.calls:
            context.counted["call", call.name, "total"] += 1
        if not event.calls:
            self._memory.end_turn()
        has_backed_off = self.harm.answered(event)
        reply = self._keep_warm.answered(is_waiting=bool(event.calls) or event.is_waiting)
        reply |= self._alerter.new_alerts(is_due=has_backed_off or not event.calls)
        return reply | {"unexplained_miss": miss.step} if miss and miss.cause == "unknown" else reply

    def miss_explained(self, event: events.MissExplained) -> Reply:
        self._misses.explained(event)
        return {}

    def limits(self, event: events.Limits) -> Reply:
        return self._alerter.limits(event)

    def result(self, event: events.ToolResult) -> Reply:
        context, call_id, text = self.context, event.call_id, event.text
        if len(text) > MAX_STORED_CHARS:
            raise DoptError(f"a result of {len(text)} characters is over the limit of {MAX_STORED_CHARS}")
        if context.own_name(event.tool) and (number := self._own_replies.pop(text, None)):
            self.history.rename(number, call_id)  # it is our own tool's reply, which has been stored already
            return {"id": result_id(number)}
        if repeated := self._repeated_reply(call_id, text):
            return repeated
        if event.late:
            self._learn_source(call_id, text)
        arguments = event.arguments or self.open_calls.get(call_id, event.arguments)
        number, shown = self._arrive(event, CallContent(arguments, text))
        return _showing(number, text, shown)

    def own_result(self, event: events.OwnToolCall, reply: ToolReply) -> Reply:
        """Pass the output of one of our tools through the savings."""
        result = events.ToolResult(
            session=event.session,
            call_id=event.call_id or f"dopt-{self._progress.step}-{len(self.history.entries)}",
            tool=event.tool if own_tool(event.tool) or not reply.ran else "custom_tool",
            text=reply.text,
            is_error=reply.is_error,
            ran=reply.ran,
        )
        number, shown = self._arrive(
            result.model_copy(update={"deadline": event.deadline}), CallContent(event.arguments, reply.text)
        )
        self._own_replies[shown] = number
        return {"text": shown, "id": result_id(number)}

    def copied_marker(self, tool: str, arguments: Any) -> str | None:
        """One of our markers that a call holds as though it were the text that it stands for."""
        if not (self.context.modes or self.context.state.history.has_markers):
            return None
        return self.history.copied_markers.find(self.history.describe(tool, arguments), arguments)

    def aged(self, event: events.Aged) -> Reply:
        if event.applied:
            self._ager.applied(event.skipped, event.skipped_notes)
        else:
            self._ager.refused(event.reason)
        return {}

    def compacted(self, event: events.Compacted) -> Reply:
        self._keep_only(event.kept)
        self._progress.first_turn = self._progress.turn
        for part in (self._accountant, self._ager, self._protocol, self._memory, self.tools, self._misses, self.harm):
            part.summarised()
        self.context.count("host_summaries")
        return {}

    def kept(self, event: events.Kept) -> Reply:
        self._keep_only(event.calls)
        known = {entry.call_id for entry in self.history.entries.values()}
        return {"unknown": [call_id for call_id in event.calls if call_id not in known]}

    def saved(self, event: events.Saved) -> Reply:
        """Keep a harness's own record; or give it back, with every change that the harness has to repeat."""
        store, scope = self.context.store, settings.of_harness(self.context.session.id)
        if event.data is not None:
            settings.write(store, scope, "data", json.dumps(event.data))
            return {}
        rewrite: Rewrite = {"results": {}, "calls": {}}
        for number, entry in self.history.entries.items():
            original, shown = results.original(store, number), results.shown(store, number)
            if shown.text != original.text:
                rewrite["results"][entry.call_id] = shown.text
            if shown.arguments != original.arguments:
                rewrite["calls"][entry.call_id] = shown.arguments
        return {"data": json.loads(settings.read(store, scope).get("data", "null")), "rewrite": rewrite}

    def catalogue(self, event: events.Catalogue) -> Reply:
        self._misses.tools_listed(tool.name for tool in event.tools)
        self.tools.learn_catalogue({tool.name: round(tool.chars / 4) for tool in event.tools})
        self.tools.learn_head(event.head)
        return {}

    def defer(self, event: events.Defer) -> Reply:
        return self.deferral.decide(event)

    def warmed(self, event: events.Warmed) -> Reply:
        return self._keep_warm.warmed(event)

    def notice(self, event: events.Notice) -> Reply:
        self.context.notice(event.topic, event.text)
        return {}

    def take_over(self, source: str | None, rule: EditRule) -> None:
        """The session begins with a history: that of the session it was forked from, or one from before dopt."""
        context = self.context
        theirs = load_state(context.store, source) if source else State()
        if source:
            sessions.set_source(context.store, context.session.id, source)
            inherit_choices(context.store, source, context.session)
        else:
            trial.follow(context.store, [], context.session)  # it is no new session, so it leaves the trial
        context.refresh()
        self.tools.take_over(theirs.tools, can_change=bool(rule.reasoning))
        self.deferral.take_over(theirs.deferral)
        self._protocol.go_back(theirs.protocol)
        self._memory.go_back(theirs.memory)

    def adopt(self, source: results.Result) -> None:
        self._ager.arrived(*self.history.adopt(source))

    def restore(self, call_id: str, shown: CallContent | None = None, standing: Standing | None = None) -> None:
        """Take back what was done to a result."""
        if self.history.holds(call_id):
            self.history.restore(call_id, shown, standing)
            self._has_restored = True

    def injections_left(self, injections: list[Injection], host_texts: list[str]) -> None:
        """The history has lost some items. `host_texts`: where dopt 0.1 may have put copies of the protocol."""
        self._protocol.copies_left([each["text"] for each in injections if each["kind"] == "protocol"], host_texts)
        if not any(each["kind"] == "notes" for each in injections):
            self._memory.summarised()

    def checkpoint(self) -> Checkpoint:
        state = self.context.state
        return Checkpoint(deepcopy(state.protocol), deepcopy(state.tools), deepcopy(state.memory))

    def go_back(self, checkpoint: Checkpoint) -> None:
        self.context.choose_modes()
        self.tools.go_back(checkpoint.tools)
        self._protocol.go_back(checkpoint.protocol)
        self._memory.go_back(checkpoint.memory)
        if checkpoint.results:
            self._ager.taken_back()

    @property
    def last_number(self) -> int:
        return max(self.history.entries, default=0)

    def close(self) -> None:
        self._memory.close()

    def _repeated_reply(self, call_id: str, text: str) -> Reply | None:
        """A result that is sent a second time gets the same reply."""
        store = self.context.store
        known = results.by_call(store, self.context.session.id, call_id)
        if not known or known.age is Age.GONE:
            return None
        if call_id in self.open_calls and known.step < self._progress.step:  # some models reuse ids for new calls
            return None
        shown = results.shown(store, known.number).text
        is_same = text in (shown, results.original(store, known.number).text)
        return _showing(known.number, text, shown) if is_same else None

    def _learn_source(self, call_id: str, text: str) -> None:
        """A host that stores shortened text carries it into a fork, whose agent must be able to recover it."""
        store, session = self.context.store, self.context.session.id
        for number in result_numbers_in(text):
            stored = results.find(store, number)
            is_this_one = stored and stored.call_id == call_id and results.shown(store, number).text.strip() in text
            if stored and is_this_one and stored.session != session:
                sessions.set_source(store, session, stored.session)

    def _keep_only(self, calls: list[str]) -> None:
        kept = set(calls)
        if any(entry.call_id not in kept for entry in self.history.entries.values()):
            self.history.forget(kept)
            self._ager.start_over()

    def _arrive(self, event: events.ToolResult, original: CallContent) -> tuple[int, str]:
        """Gives the result's number, and the text to show."""
        call = self.history.describe(event.tool, original.arguments, event.ran)
        entry, shown = self.history.arrive(event, call, original)
        self._ager.arrived(entry, original, CallContent(original.arguments, shown))
        self._accountant.result_arrived(entry)
        self._misses.text_arrived(entry.text)
        self.harm.arrived(entry)
        self._protocol.count_message()
        return entry.number, shown


def _injecting(text: str) -> Reply:
    return {"inject": text} if text else {}


def _showing(number: int, original: str, shown: str) -> Reply:
    return {"id": result_id(number)} if shown == original else {"id": result_id(number), "text": shown}
