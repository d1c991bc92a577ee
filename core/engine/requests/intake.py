"""Tells an agent what a request shows: which results and messages are new."""

import time

from dopt.core.base.markers import marker
from dopt.core.engine import events
from dopt.core.engine.agent import Agent
from dopt.core.engine.requests.edit_book import SYSTEM_PREFIX, EditBook
from dopt.core.engine.requests.forks import find_source
from dopt.core.engine.requests.outline import Outline, Place
from dopt.core.engine.requests.sections import Sections
from dopt.core.protocol.own_tools import RECOVER, own_tool
from dopt.core.store import results
from dopt.core.store.results import Age, CallContent

LONGEST_REPLY_CHARS = 30_000  # of one of dopt's tools; a longer one keeps the host's preview
BACKLOG_S = 1.0  # of one request's time, for a history that dopt has not seen; the rest waits for the next


class Intake:
    """For one request."""

    def __init__(self, agent: Agent, book: EditBook, outline: Outline, request: events.Request) -> None:
        self._agent, self._book, self._outline, self._request = agent, book, outline, request
        self._store, self._session = agent.context.store, agent.context.session
        self._source = self._session.id  # whose stored results an item with an edit stands for
        self._sections = Sections(agent.context, book, outline)
        self._is_first = book.last_request is None
        self.is_complete = True  # False: some old results are left for the next request

    def begin(self, step: events.Step) -> None:
        """At a session's first request, which may have a history from a fork or from a time without dopt."""
        if not self._outline.after_model():
            return
        if self._agent.context.state.progress.step:  # dopt 0.1 ran it, and kept no edits by item
            self._rename_results()
            return
        found = find_source(self._store, self._session, self._outline)
        self._agent.take_over(found and found[0], self._agent.edit_rule(step))
        if found:
            self._source, theirs = found
            for place in self._outline.places:
                if place.key in theirs.edits:
                    self._book.put(place.key, theirs.edits[place.key])
            for key, edit in theirs.edits.items():
                if key.startswith(SYSTEM_PREFIX):
                    self._book.put(key, edit)
            self._book.last_request = theirs.last_request

    def take_in(self, fresh_from: int) -> None:
        """Items from `fresh_from` on have been seen by no model, and only they may be shortened."""
        base, give_up = self._request.base, time.monotonic() + BACKLOG_S
        # Worked out first, since text that is injected for one item gives a later one an edit.
        known = {place.key for place in self._outline.places[base:] if place.key in self._book.edits}
        for at, item in enumerate(self._request.items, base):
            place = self._outline.places[at]
            is_known = place.key in known
            if (
                place.kind == "result"
                and not item.has_media
                and not (is_known and self._agent.history.holds(place.name))
            ):
                if at < fresh_from and not is_known and time.monotonic() > give_up:
                    self.is_complete = False
                    continue
                self._result(place, item, is_known=is_known, is_fresh=at >= fresh_from and not is_known)
            if at >= fresh_from and not is_known and item.sections:
                self._sections.hold_back(place.key, item)
            if at >= fresh_from and item.loads:
                self._agent.deferral.load(item.loads)
                self._sections.give_back(self.anchor, item.loads)
            if place.key not in self._book.edits:
                self._book.put(place.key, {})
            if item.said and at >= fresh_from and not is_known:
                reply = self._agent.user(events.User(session=self._session.id, text=item.said))
                if "inject" in reply:
                    self._book.append(self.anchor, {"kind": "notes", "text": reply["inject"]})

    @property
    def anchor(self) -> str:
        """The key of the item after which text is injected."""
        places = self._outline.places
        return next((place.key for place in reversed(places) if place.kind != "system"), places[-1].key)

    def _rename_results(self) -> None:
        for place, item in zip(self._outline.places, self._request.items, strict=True):
            stored = results.by_call(self._store, self._session.id, item.former_id) if item.former_id else None
            if stored and stored.age is not Age.GONE:
                self._agent.history.rename(stored.number, place.name)

    def _result(self, place: Place, item: events.Item, *, is_known: bool, is_fresh: bool) -> None:
        book, text = self._book, item.whole or item.text
        earlier = results.by_call(self._store, self._source, place.name)
        if earlier and is_known:  # from a fork's source, or back after the user went forward again
            self._agent.adopt(earlier)
            return
        if earlier and earlier.age is not Age.GONE and not is_fresh and self._reconcile(place, item, earlier.number):
            return
        event = events.ToolResult(
            session=self._session.id,
            call_id=place.name,
            tool=item.tool,
            arguments=item.arguments,
            text=text if is_fresh else item.text,
            is_error=item.is_error,
            ran=item.ran,
        )
        # A late result is stored, so that it can age, but is not shortened.
        reply = self._agent.result(event.model_copy(update={"deadline": self._request.deadline if is_fresh else 0}))
        shown = reply.get("text", text)
        if is_fresh and item.whole and len(shown) > LONGEST_REPLY_CHARS and own_tool(item.tool) != RECOVER.name:
            shown = "\n".join([item.text, marker(f"this is a preview; recover {reply['id']}")])
            self._agent.restore(place.name, CallContent(item.arguments, shown))
        if is_fresh and shown != item.text:
            book.change(place.key, {"text": shown})

    def _reconcile(self, place: Place, item: events.Item, number: int) -> bool:
        """For a result that is stored but has no edit. Gives whether it is this one."""
        original, shown = results.original(self._store, number), results.shown(self._store, number)
        if item.text.strip() not in (original.text.strip(), shown.text.strip()):
            return False
        if item.text.strip() == shown.text.strip():  # unchanged, or changed by dopt 0.1 in the host's own history
            return True
        if not self._is_first:  # it went out whole, as its edit could not be stored
            self._agent.restore(place.name)
            return True
        self._book.change(place.key, {"text": shown.text})  # dopt 0.1 edited its requests
        if shown.arguments != original.arguments and place.call_at is not None:
            self._book.change(self._outline.places[place.call_at].key, {"arguments": shown.arguments})
        return True
