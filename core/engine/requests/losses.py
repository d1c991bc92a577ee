"""Tells an agent what has gone from its history, and takes back the edits that depended on it.

A host summarises, clears results and goes back without a word, so all this is read from the request.
"""

from collections import Counter

from dopt.core.base.markers import result_numbers_in
from dopt.core.engine import events
from dopt.core.engine.agent import Agent
from dopt.core.engine.requests.edit_book import EditBook
from dopt.core.engine.requests.outline import FROM_MODEL, Outline, Place
from dopt.core.store import results


class Losses:
    """For one request, before its new items are taken in."""

    def __init__(self, agent: Agent, book: EditBook, outline: Outline, request: events.Request) -> None:
        self._agent, self._book, self._outline, self._request = agent, book, outline, request
        self._store, self._session = agent.context.store, agent.context.session.id
        self._is_first = book.last_request is None

    @property
    def summary_changed(self) -> bool:
        last = self._book.last_request
        return last is not None and self._request.summary != last["summary"]

    def forget_lookalikes(self, fresh_from: int) -> None:
        """A new item may equal one that has gone, as a second "continue" does. It must not get that one's edits."""
        book, places, answered = self._book, self._outline.places, self._outline.after_model()
        fresh = places[max(fresh_from, answered) :]
        keys = [place.key for place in fresh]
        if book.last_request and not self.summary_changed and book.last_request["last_key"] in keys:
            fresh = fresh[keys.index(book.last_request["last_key"]) + 1 :]  # the others have gone out before
        for place in fresh:
            if answered:
                self._forget(place)
            elif "append" in book.edits.get(place.key, {}):  # a host may keep the user's messages beside its summary
                book.put(place.key, book.edits[place.key] | {"append": []})

    def report(self) -> None:
        """Nothing may point to what has gone."""
        agent, book, outline = self._agent, self._book, self._outline
        self._forget_renamed()
        here = [place for place in outline.of_kind("result") if self._is_first or place.key in book.edits]
        kept = [place.name for place in here]
        if self.summary_changed and self._request.summary and not self._keeps_its_start():
            agent.compacted(events.Compacted(session=self._session, kept=kept))
        else:
            agent.kept(events.Kept(session=self._session, calls=kept))
        if dangling := agent.history.dangling():
            with self._store.transaction():
                for place in here:
                    if place.name in dangling:
                        self._restore(place)
                book.save()
        injections = [injection for _, injection in book.injections(outline)]
        agent.injections_left(injections, [item.text for item in self._request.items if item.kind != "result"])

    def restore_unrecoverable(self) -> bool:
        """The user may hand a session to an agent that has no `recover`. Gives whether any original came back."""
        if self._request.base or self._agent.context.state.can.recover:
            return False
        edits = self._book.edits
        lossy = [
            place
            for place in self._outline.of_kind("result")
            if "arguments" in edits.get(self._outline.call_key(place), {})
            or result_numbers_in(edits.get(place.key, {}).get("text", ""))
        ]
        for place in lossy:
            self._restore(place)
        return bool(lossy)

    def _keeps_its_start(self) -> bool:
        """A summary of only the last turns leaves the protocol and the cache in place, as a rewind does."""
        for place in self._outline.places:
            if place.key not in self._book.edits:
                break
            if place.kind in FROM_MODEL:
                return True
        return False

    def _forget_renamed(self) -> None:
        """Results that share a call id are named by their order, which shifts when the first of them go."""
        left = Counter(place.call_id for place in self._outline.of_kind("result") if place.key in self._book.edits)
        fewer = {call_id for call_id, count in left.items() if self._agent.history.holds(f"{call_id}#{count + 1}")}
        for place, item in zip(self._outline.places[self._request.base :], self._request.items, strict=True):
            if place.kind == "result" and place.call_id in fewer and not self._is_stored_by_its_name(place, item):
                self._forget(place)

    def _is_stored_by_its_name(self, place: Place, item: events.Item) -> bool:
        edits, stored = self._book.edits, results.by_call(self._store, self._session, place.name)
        if not stored or place.key not in edits:
            return False
        shown = results.shown(self._store, stored.number)
        arguments = edits.get(self._outline.call_key(place), {}).get("arguments", item.arguments)
        return (shown.text.strip(), shown.arguments) == (edits[place.key].get("text", item.text).strip(), arguments)

    def _restore(self, place: Place) -> None:
        edit = self._book.edits.get(place.key, {})
        self._agent.restore(place.name)
        self._book.put(place.key, {"append": edit["append"]} if "append" in edit else {})
        self._restore_call(place)

    def _forget(self, place: Place) -> None:
        self._book.forget(place.key)
        self._restore_call(place)

    def _restore_call(self, place: Place) -> None:
        if self._book.edits.get(key := self._outline.call_key(place)):
            self._book.put(key, {})
