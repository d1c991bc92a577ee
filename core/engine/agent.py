"""One agent's session: a method for each event of its conversation."""

import json
from dataclasses import replace
from typing import Any

from dopt.core import bill
from dopt.core.accounting import Usage
from dopt.core.ageing.entry import Entry
from dopt.core.engine.ager import Ager
from dopt.core.engine.context import Context
from dopt.core.engine.events import Event, Json
from dopt.core.engine.history import MAX_STORED_CHARS, ONLY_OURS, History
from dopt.core.engine.offer import Offer
from dopt.core.engine.remembering import Remembering
from dopt.core.engine.timeout import Worker
from dopt.core.errors import DoptError
from dopt.core.hosts.calls import Kind, describe, own_tool
from dopt.core.markers import MARKER, result_id
from dopt.core.memory.secrets import mask
from dopt.core.prices import cache_life_s
from dopt.core.store import results, sessions, settings
from dopt.core.store.results import Age, Form
from dopt.core.tokens import Size, flat, size

CALL_FRAME_TOKENS = 60  # of output around a call's arguments
TITLE_CHARS = 100


class Agent:
    def __init__(self, context: Context, worker: Worker) -> None:
        self.context = context
        self.offer = Offer(context)
        self._history = History(context, worker)
        self._ager = Ager(context, self._history, worker)
        self._remembering = Remembering(context)
        self.asked: dict[str, Any] = {}  # arguments of the calls that await their results
        self._answered: dict[str, int] = {}  # what our tools replied in this step, with the results' numbers
        self._early: list[Entry] | None = None  # while a request is under way: the results that have come already
        for loaded in self._history.load():
            self._ager.arrived(*loaded)
        self._ager.study()

    def start(self, event: Event) -> Json:
        if "kept" in event.fields:
            self._keep_only(event.texts("kept"))
        inject = self.offer.protocol() if self.context.state.can.inject_at_start else ""
        return self.offer.tools(always=True) | _injecting(inject)

    def user(self, event: Event) -> Json:
        context, state, text = self.context, self.context.state, event.text()
        context.refresh()
        self._remembering.end_turn()
        state.turn += 1
        state.since_protocol += 1
        state.meter.seen += size(text)
        self._history.note_markers(text)
        self._ager.said(text)
        if state.turn == 1:
            sessions.entitle(context.store, context.session.id, " ".join(mask(text[:2000]).split())[:TITLE_CHARS])
        return _injecting(self._remembering.user(text))

    def step(self, event: Event) -> Json:
        if event.late:
            return {}
        if not self.context.state.replayed:
            self.context.refresh()
        self._answered.clear()
        self._early = []
        reply = self._ager.step(event.at, pressure=event.get("pressure", False))
        return reply | self.offer.tools(rewriting=bool(reply)) | _injecting(self.offer.protocol())

    def assistant(self, event: Event) -> Json:
        context, state, text = self.context, self.context.state, event.get("text", "")
        calls = event.parts("calls")
        names = [call.name("name", "") for call in calls]
        self.asked = {call.name("id", ""): call.arguments for call in calls}
        context.model = event.name("model", "") or context.model
        usage = event.usage()
        reported = usage or Usage(input=event.number("prompt_tokens"), output=event.number("output_tokens"))
        needless = bool(names) and all(own_tool(name) in ONLY_OURS for name in names)
        arguments = sum((size(flat(call.arguments)) for call in calls), Size())
        answer, early, meter = size(text) + arguments, self._early or [], state.meter
        with meter.without(sum((each.text for each in early), Size()), sum((each.saved for each in early), Size())):
            self._charge(reported, event.at, has_cache=usage is not None, needless=needless)
            meter.answered(answer, reported.output)
        self._early = None
        state.arguments_guess += arguments.guess
        state.reasoning_tokens += max(reported.output - meter.tokens(answer) - CALL_FRAME_TOKENS * len(calls), 0)
        state.reasoning_tokens = min(state.reasoning_tokens, meter.unseen_tokens)  # not every host sends it back
        self._ager.study()
        state.since_protocol += 1
        self._ager.said(text)
        self._remembering.assistant(text)
        if not calls:
            self._remembering.end_turn()
        return {}

    def result(self, event: Event) -> Json:
        context, call_id, text = self.context, event.name("call_id"), event.text()
        tool, is_error = event.name("tool", ""), event.get("is_error", False)
        if len(text) > MAX_STORED_CHARS:
            raise DoptError(f"a result of {len(text)} characters is over the limit of {MAX_STORED_CHARS}")
        if self.context.own_name(tool) and (number := self._answered.pop(text, None)):  # our reply, come back
            self._history.entries[number].call_id = call_id
            results.rename(context.store, number, call_id)
            return {"id": result_id(number)}
        known = results.by_call(context.store, context.session.id, call_id)
        if known and not (call_id in self.asked and known.step < context.state.step):  # some models reuse ids
            shown = results.shown(context.store, known.number).text
            if known.age is not Age.GONE and text in (shown, results.original(context.store, known.number).text):
                return _showing(known.number, text, shown)  # a retry gets the same answer
        arguments = event.fields.get("arguments") or self.asked.get(call_id, event.arguments)
        number, shown = self._arrive(event, call_id, tool, Form(arguments, text), is_error, event.get("ran", ""))
        return _showing(number, text, shown)

    def own_result(self, event: Event, tool: str, text: str, ran: str, is_error: bool) -> Json:
        """Pass the output of one of our tools through the savings."""
        call_id = event.name("call_id", "") or f"dopt-{self.context.state.step}-{len(self._history.entries)}"
        name = tool if own_tool(tool) or not ran else "custom_tool"
        number, shown = self._arrive(event, call_id, name, Form(event.arguments, text), is_error, ran)
        self._answered[shown] = number
        return {"text": shown, "id": result_id(number)}

    def stray_marker(self, tool: str, arguments: Any) -> str | None:
        """One of our notes that a call would write to a file, as though it were the text that it stands for."""
        notes = [note for note in MARKER.findall(flat(arguments)) if note not in self._history.quoted_markers]
        if not notes:
            return None
        call = describe(self.context.session.host, tool, arguments)
        writes = call.kind in (Kind.WRITE, Kind.EDIT, Kind.SHELL) or own_tool(tool) == "custom_tool"
        return notes[0] if writes and (self.context.modes or self.context.state.has_markers) else None

    def aged(self, event: Event) -> Json:
        if event.get("applied", True):
            self._ager.applied(event.texts("skipped"), event.texts("skipped_notes"))
        else:
            self._ager.refused(event.get("reason", ""))
        return {}

    def compacted(self, event: Event) -> Json:
        state = self.context.state
        self._keep_only(event.texts("kept"))
        state.meter.restart()
        self._early = None
        state.first_turn, state.rent, state.reasoning_tokens, state.aged_step = state.turn, 0, 0, state.step
        state.protocol_due, state.protocol_copies, state.recalled = True, [], []
        self.context.count("host_summaries")
        return {}

    def kept(self, event: Event) -> Json:
        calls = event.texts("calls")
        self._keep_only(calls)
        known = {entry.call_id for entry in self._history.entries.values()}
        return {"unknown": [call_id for call_id in calls if call_id not in known]}

    def saved(self, event: Event) -> Json:
        """Keep a harness's own record; or give it back, with every change that the harness has to repeat."""
        store, session = self.context.store, self.context.session.id
        if "data" in event.fields:
            settings.write(store, settings.of_harness(session), "data", json.dumps(event.fields["data"]))
            return {}
        rewrite: Json = {"results": {}, "calls": {}}
        for number, entry in self._history.entries.items():
            original, shown = results.original(store, number), results.shown(store, number)
            if shown.text != original.text:
                rewrite["results"][entry.call_id] = shown.text
            if shown.arguments != original.arguments:
                rewrite["calls"][entry.call_id] = shown.arguments
        data = settings.read(store, settings.of_harness(session)).get("data", "null")
        return {"data": json.loads(data), "rewrite": rewrite}

    def catalogue(self, event: Event) -> Json:
        self.offer.catalogue({tool.name("name"): round(tool.number("chars") / 4) for tool in event.parts("tools")})
        return {}

    def notice(self, event: Event) -> Json:
        self.context.notice(event.name("topic"), event.get("text", ""))
        return {}

    @property
    def last_number(self) -> int:
        return max(self._history.entries, default=0)

    def close(self) -> None:
        self._remembering.close()

    def _keep_only(self, calls: list[str]) -> None:
        kept = set(calls)
        if any(entry.call_id not in kept for entry in self._history.entries.values()):
            self._history.forget(kept)
            self._ager.forget()

    def _arrive(
        self, event: Event, call_id: str, tool: str, original: Form, is_error: bool, ran: str = ""
    ) -> tuple[int, str]:
        host = self.context.session.host
        call = describe(host, "shell_run", {"command": ran}) if ran else describe(host, tool, original.arguments)
        entry, shown = self._history.arrive(event, call_id, replace(call, tool=tool), original, is_error)
        self._ager.arrived(entry, original, Form(original.arguments, shown))
        if self._early is not None:
            self._early.append(entry)
        self.context.state.since_protocol += 1
        return entry.number, shown

    def _charge(self, reported: Usage, now: float, *, has_cache: bool, needless: bool) -> None:
        context, state, meter = self.context, self.context.state, self.context.state.meter
        meter.cache_life_s = meter.cache_life_s or cache_life_s(context.model)
        charge = meter.charge(reported, now, has_cache=has_cache, replayed=state.replayed, needless=needless)
        if meter.prompt_tokens < state.compacts_at_tokens < meter.without_tokens and not (state.replayed or needless):
            charge = meter.summarise_without(charge)
        prices = context.prices()
        usd = bill.count(context.counted, context.model, charge, prices)
        context.count("catalogue_tokens", self.offer.hidden_tokens)
        state.step += 1
        state.spent += charge.paid.prompt_cost(prices)
        state.saved += charge.without.prompt_cost(prices) - charge.paid.prompt_cost(prices)
        context.store.query(
            "REPLACE INTO steps VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            *(context.session.id, state.step, now, context.model),
            *(round(meter.prompt_tokens), round(meter.without_tokens), state.aged_now, usd),
        )
        state.aged_now = False
        if prices.usd_per_token is None:
            state.next_usd = state.next_cold_usd = None
        else:
            cached, new = meter.prompt_tokens * prices.usd_per_token, reported.output * prices.usd_per_token
            state.next_usd = cached * prices.cache_read + new * prices.cache_write
            state.next_cold_usd = (cached + new) * prices.cache_write


def _injecting(text: str) -> Json:
    return {"inject": text} if text else {}


def _showing(number: int, came: str, shown: str) -> Json:
    return {"id": result_id(number)} | ({"text": shown} if shown != came else {})
