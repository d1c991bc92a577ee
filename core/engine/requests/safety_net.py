"""What to send when a provider refuses an edited request, and what to take back once it accepts another form.

Nothing changes until a form is accepted: if all are refused, the edits were not the cause.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from dopt.core.config.modes import EditKind
from dopt.core.engine import events
from dopt.core.engine.agent import Agent
from dopt.core.engine.checkpoint import Checkpoint
from dopt.core.engine.replies import Fallback, FallbackName, ItemEdit, Reply, ToolList
from dopt.core.engine.requests.edit_book import EditBook
from dopt.core.engine.requests.outline import Outline, Place
from dopt.core.providers.table import provider_of
from dopt.core.session import refusals
from dopt.core.session.refusals import EDIT_KINDS
from dopt.core.store import results
from dopt.core.store.results import Age, CallContent

Edits = Mapping[str, ItemEdit]


def edits_by_position(
    outline: Outline, edits: Edits, start: int = 0, also: Collection[str] = ()
) -> dict[str, ItemEdit]:
    """Those from `start` on that change something, and those of the keys in `also`."""
    return {
        str(at): edits[place.key]
        for at, place in enumerate(outline.places)
        if (edits.get(place.key) if at >= start else place.key in also)
    }


class SafetyNet:
    def __init__(self, agent: Agent, book: EditBook) -> None:
        self._agent, self._book, self._context = agent, book, agent.context
        self._accepted: Checkpoint | None = None  # the agent, as of the last request that was answered
        self._request_id = self._model = ""
        self._outline = Outline()
        self.has_marks = False  # the request has cache marks of dopt's

    def begin(self, event: events.Request, outline: Outline, *, is_answered: bool) -> None:
        """Before a request is edited. `is_answered`: the one before it was, so that is now the form to go back to."""
        if is_answered or self._accepted is None:
            self._book.before.clear()
            self._accepted = self._agent.checkpoint()
        self._request_id, self._model, self._outline = event.id, self._context.model, outline

    def before_ageing(self) -> None:
        if self._accepted:
            self._accepted.results = self._agent.history.standings() | self._accepted.results

    def refused(self, event: events.Refused) -> Reply:
        """The forms to try in turn, each with fewer edits than the one before. None if nothing was edited.

        For a request that is not the last one of this process, the adapter has to find its own.
        """
        if event.id != self._request_id or self._accepted is None:
            return {}
        tools = self._agent.tools
        lists: dict[FallbackName, ToolList] = {"previous": tools.as_of(self._accepted.tools), "unedited": {}}
        tried = [self._fallback("without_reasoning", self._book.edits, tools.current())]  # as it was refused
        if not (tried[0]["edits"] or self.has_marks or self._edits_tools()):
            return {"fallbacks": []}
        for name, edits in self._forms().items():
            fallback = self._fallback(name, edits, lists.get(name, tools.current()))
            if not any(self._is_same(fallback, other) for other in tried):
                tried.append(fallback)
        return {"fallbacks": tried[1:]}

    def resent(self, event: events.Resent) -> None:
        """The request went out in another form than the stored one, which is now the one to repeat."""
        if event.id != self._request_id or (accepted := self._accepted) is None:
            return
        book, form = self._book, self._forms().get(event.form)
        if form is None:
            return
        if event.form == "without_reasoning":
            book.drop_reasoning(self._outline)
            with self._context.store.transaction():
                book.save()
            return
        if event.form == "without_marks":
            refusals.stop(self._context.store, self._model, ["marks"])
            return
        kinds = self._kinds_missing_from(form, accepted, is_unedited=event.form == "unedited")
        with self._context.store.transaction():
            if event.was_refused and kinds:
                refusals.stop(self._context.store, self._model, kinds if event.form == "unedited" else kinds[:1])
                self._context.count("refusals")
            self._restore_results(form, accepted, is_unedited=event.form == "unedited")
            for place in self._outline.places:
                if form.get(place.key, {}) != book.edits.get(place.key, {}):
                    book.put(place.key, form.get(place.key, {}))
            if event.form == "unedited":
                offered = [] if self._context.state.can.declare_tools else accepted.tools.offered
                accepted.tools = replace(accepted.tools, offered=offered, hidden=[])
            self._agent.go_back(accepted)
            self._agent.injections_left([each for _, each in book.injections(self._outline)], [])
            book.before.clear()
            book.save()
            self._context.save()
        self._accepted = None

    def _fallback(self, name: FallbackName, edits: Edits, tool_list: ToolList) -> Fallback:
        has_marks = self.has_marks and name == "without_reasoning"
        return {
            "name": name,
            "edits": edits_by_position(self._outline, edits),
            "tool_list": tool_list,
            "has_marks": has_marks,
        }

    def _is_same(self, one: Fallback, other: Fallback) -> bool:
        has_same_tools = one["tool_list"] == other["tool_list"] or not self._edits_tools()
        return has_same_tools and (one["edits"], one["has_marks"]) == (other["edits"], other["has_marks"])

    def _forms(self) -> dict[FallbackName, Edits]:
        previous = self._book.edits | self._book.before
        reasoning = [place.key for place in self._outline.of_kind("reasoning")]
        if "drop" not in provider_of(self._model).accepts or not reasoning:
            return {"without_marks": self._book.edits, "previous": previous, "unedited": {}}
        # Reasoning is signed together with the edits that were there when it was made, so it goes with them.
        dropped: dict[str, ItemEdit] = {key: {"drop": True} for key in reasoning}
        has_old_edits = any(previous.get(place.key) for place in self._outline.places)
        return {
            "without_reasoning": self._book.edits | dropped,  # the host's own summary, for one, spoils the signatures
            "without_marks": self._book.edits,
            "previous": previous,
            "unedited": dropped if has_old_edits or self._edits_tools() else {},
        }

    def _edits_tools(self) -> bool:
        """Whether the request's tools are other than the host's own list."""
        state = self._context.state
        return bool(state.tools.hidden or (state.can.declare_tools and (state.tools.offered or state.deferral.tokens)))

    def _kinds_missing_from(self, form: Edits, accepted: Checkpoint, *, is_unedited: bool) -> list[EditKind]:
        tools = self._context.state.tools
        found: set[EditKind] = set()
        if self._edits_tools() and (is_unedited or tools != accepted.tools):
            found.add("tools")
        for place in self._outline.places:
            edit, other = self._book.edits.get(place.key, {}), form.get(place.key, {})
            if edit.get("text") != other.get("text") or edit.get("arguments") != other.get("arguments"):
                found.add(self._kind_of_text_edit(place))
            added = [each for each in edit.get("append", ()) if each not in other.get("append", ())]
            found.update("tools" if each["kind"] == "tools" else "injection" for each in added)
        return [kind for kind in EDIT_KINDS if kind in found]

    def _kind_of_text_edit(self, place: Place) -> EditKind:
        if place.kind not in ("call", "result"):
            return "tools"  # a section that waits for its tools
        return "ageing" if place.kind == "call" or self._agent.history.has_aged(place.name) else "shortening"

    def _restore_results(self, form: Edits, accepted: Checkpoint, *, is_unedited: bool) -> None:
        store, session = self._context.store, self._context.session.id
        for name, keys in self._changed_results(form):
            if (result := results.by_call(store, session, name)) and result.age is not Age.GONE:
                original = results.original(store, result.number)
                text = form.get(keys[0], {}).get("text", original.text)
                arguments = form.get(keys[-1], {}).get("arguments", original.arguments)
                standing = None if is_unedited else accepted.results.get(result.number)
                self._agent.restore(name, CallContent(arguments, text), standing)

    def _changed_results(self, form: Edits) -> Iterator[tuple[str, list[str]]]:
        """Each result that differs in the form, with the keys of itself and its call."""
        places = self._outline.places
        for place in self._outline.of_kind("result"):
            keys = [place.key] if place.call_at is None else [place.key, places[place.call_at].key]
            if any(_content(self._book.edits.get(key, {})) != _content(form.get(key, {})) for key in keys):
                yield place.name, keys


def _content(edit: ItemEdit) -> tuple[object, object]:
    return edit.get("text"), edit.get("arguments")
