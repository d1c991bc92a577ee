"""Turns one request into one step of an agent, and the agent's decisions into stored edits."""

from contextlib import suppress

from dopt.core.billing.tokens import size
from dopt.core.engine import events
from dopt.core.engine.agent import Agent
from dopt.core.engine.replies import Reply, Rewrite
from dopt.core.engine.requests.edit_book import EditBook
from dopt.core.engine.requests.forks import find_source
from dopt.core.engine.requests.intake import Intake
from dopt.core.engine.requests.losses import Losses
from dopt.core.engine.requests.marks import positions_of
from dopt.core.engine.requests.outline import Outline
from dopt.core.engine.requests.safety_net import SafetyNet, edits_by_position
from dopt.core.engine.requests.steady_system import keep_steady
from dopt.core.store import sessions
from dopt.core.store.database import StoreError


class RequestEditor:
    def __init__(self, agent: Agent) -> None:
        self.agent, self._context = agent, agent.context
        self._book = EditBook(agent.context.store, agent.context.session.id)
        self._outline = Outline()  # of the last request
        self._last_id = ""  # of that request, if the next can be given as a change to it
        self._safety_net = SafetyNet(agent, self._book)

    def request(self, event: events.Request) -> Reply:
        if event.late:
            return {}
        if event.base and (event.follows != self._last_id or event.base > len(self._outline.places)):
            return {"resend": True}
        outline = self._outline.start(event.base)
        outline.extend(event.items)
        if event.side or not outline.places:
            return self._repeated(outline, event.base)

        agent, book = self.agent, self._book
        agent.begin_request(event.model)
        intake, losses = Intake(agent, book, outline, event), Losses(agent, book, outline, event)
        if book.last_request is None:
            intake.begin(self._step(event, outline))
        fresh_from = event.base or max(outline.after_model(), event.sent)
        losses.forget_lookalikes(fresh_from)
        if not event.base or event.base < len(self._outline.places) or losses.summary_changed:
            losses.report()
        self._safety_net.begin(event, outline, is_answered=outline.after_model() > event.base)
        intake.take_in(fresh_from)
        has_restored = losses.restore_unrecoverable()

        reply = agent.step(self._step(event, outline), is_confirmed_later=True)
        if "rewrite" in reply:
            self._safety_net.before_ageing()
            self._age(outline, reply["rewrite"])
        if "inject" in reply:
            book.append(intake.anchor, {"kind": "protocol", "text": reply["inject"]})
        if event.system:
            self._keep_system(event, outline, intake.anchor)
        self._declare_tools(event, outline, intake.anchor)
        if has_restored and agent.edit_rule(self._step(event, outline)).reasoning == "drop":
            book.drop_reasoning(outline)
        if reply.get("reasoning") == "drop" or self._edits_before_reasoning(event, outline, fresh_from):
            book.drop_reasoning(outline)

        changed = set(book.unsaved)
        book.last_request = {"last_key": outline.places[-1].key, "summary": event.summary}
        with self._context.store.transaction():  # the edits and the agent's own record of them, or neither
            if "rewrite" in reply:
                agent.aged(events.Aged(session=event.session))
            book.save()
            self._context.save()
        self._outline, self._last_id = outline, event.id if intake.is_complete else ""

        answer: Reply = {"edits": edits_by_position(outline, book.edits, event.base, also=changed)}
        answer["mark_positions"] = marks = positions_of(agent.cache_marks(), outline)
        self._safety_net.has_marks = bool(marks["after"])
        if not event.base or "tools" in reply or "hide" in reply:
            answer["tool_list"] = agent.tools.current()
        return answer

    def refused(self, event: events.Refused) -> Reply:
        return self._safety_net.refused(event)

    def resent(self, event: events.Resent) -> Reply:
        self._safety_net.resent(event)
        self._last_id = ""  # the adapter no longer has the edits that are stored
        return {}

    def _repeated(self, outline: Outline, base: int) -> Reply:
        """For a request beside the conversation, such as for a summary: it reads the same cache, and adds nothing."""
        book = self._book
        if book.last_request is None and (source := find_source(self._context.store, self._context.session, outline)):
            book = source[1]
            with suppress(StoreError):  # a summary may name the source's results, and leave nothing to find it by
                sessions.set_source(self._context.store, self._context.session.id, source[0])
        return {
            "edits": edits_by_position(outline, book.edits, base),
            "tool_list": self.agent.tools.current(),
            "mark_positions": positions_of(self.agent.cache_marks(), outline),
        }

    def _step(self, event: events.Request, outline: Outline) -> events.Step:
        edits = self._book.edits
        mid_turn = any(place.kind == "result" for place in outline.places[outline.after_model() :])
        return events.Step(
            session=event.session,
            at=event.at,
            pressure=event.pressure,
            has_reasoning=any(not edits.get(place.key, {}).get("drop") for place in outline.of_kind("reasoning")),
            mid_turn_thinking=event.thinks_by_turn and mid_turn,
            cache_life_s=event.cache_life_s,
            temporary_model=event.temporary_model,
            appends_tools=event.tools_at is not None,
        )

    def _age(self, outline: Outline, rewrite: Rewrite) -> None:
        for place in outline.of_kind("result"):
            if place.name in rewrite["results"]:
                self._book.change(place.key, {"text": rewrite["results"][place.name]})
            if place.name in rewrite["calls"] and place.call_at is not None:
                self._book.change(outline.places[place.call_at].key, {"arguments": rewrite["calls"][place.name]})
        for each in rewrite.get("notes", ()):
            self._book.replace_injected(outline, each["old"], each["new"])

    def _keep_system(self, event: events.Request, outline: Outline, anchor: str) -> None:
        context = self._context
        is_on = "cache" in context.modes and "injection" not in context.refused
        if injected := keep_steady(self._book, outline, event, anchor, is_on=is_on):
            context.state.meter.inject(size(injected))

    def _declare_tools(self, event: events.Request, outline: Outline, anchor: str) -> None:
        """Where tools are items of the history, new ones are appended. With no cache to lose they join the host's."""
        if event.tools_at is None:
            return
        declared = {tool["name"] for _, each in self._book.injections(outline) for tool in each.get("tools", ())}
        if missing := [tool for tool in self.agent.tools.offered() if tool["name"] not in declared]:
            key = anchor if outline.after_model() else outline.places[event.tools_at].key
            self._book.append(key, {"kind": "tools", "tools": missing})

    def _edits_before_reasoning(self, event: events.Request, outline: Outline, fresh_from: int) -> bool:
        """Whether the edits of dopt 0.1 have just been taken up, and this provider then wants the reasoning gone."""
        if event.base or not any(place.key in self._book.before for place in outline.places[: fresh_from - 1]):
            return False
        return self.agent.edit_rule(self._step(event, outline)).reasoning == "drop"
