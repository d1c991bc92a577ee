"""Carries out ageing for one agent: asks the planner, builds the batch, and records what the host applied."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from dopt.core.ageing.candidates import AgeingCandidates
from dopt.core.ageing.entry import Change, HistoryEntry
from dopt.core.ageing.forms import AgedForms, aged_forms
from dopt.core.ageing.planner import Outlook, pays
from dopt.core.engine.context import SessionContext
from dopt.core.engine.history import ResultHistory
from dopt.core.engine.protocol_sender import ProtocolSender
from dopt.core.engine.replies import Reply, Rewrite
from dopt.core.engine.timeout import Worker
from dopt.core.protocol.tiers import SUPERSEDED
from dopt.core.providers.reasoning import EditRule
from dopt.core.savings.budget import names_tool
from dopt.core.savings.context_index import ContextIndex
from dopt.core.store import results, settings
from dopt.core.store.results import Age, CallContent

RETRY_STEPS = 20  # after a host has failed to apply a batch
MOST_UNSTUDIED = 50
DIGESTS_PER_STUDY = 20
CROWDED_SHARE = 0.9  # of the size at which the host summarises
WINDOW_SHARE = 0.8  # of a model's window: where a host summarises, if it has not said


@dataclass(frozen=True)
class Batch:
    changes: list[Change]
    protocol_copies: list[str]  # superseded ones, which shrink to a line


class Ager:
    def __init__(
        self, context: SessionContext, history: ResultHistory, protocol: ProtocolSender, worker: Worker
    ) -> None:
        self._context, self._history, self._protocol, self._worker = context, history, protocol, worker
        self._state, self._progress = context.state.ageing, context.state.progress
        self._candidates = AgeingCandidates()
        self._forms: dict[int, AgedForms | None] = {}
        self._unstudied: list[tuple[HistoryEntry, CallContent, CallContent]] = []
        self._unstudied_digests: list[tuple[HistoryEntry, CallContent, CallContent]] = []
        self._offered: Batch | None = None
        self._drops_reasoning, self._why_not = False, ""
        self._rent_step = self._progress.step - 1
        self._turn = self._progress.turn

    def said(self, text: str) -> None:
        self._candidates.said(text)

    def arrived(self, entry: HistoryEntry, original: CallContent, shown: CallContent) -> None:
        self._candidates.later.add(entry, original)
        waiting = self._unstudied if entry.age is Age.FRESH else self._unstudied_digests
        waiting.append((entry, original, shown))
        if len(self._unstudied) > MOST_UNSTUDIED:
            self.study()

    def study(self) -> None:
        """Work out what new results would age to. It waits for the model's answer, so that no request waits for it.

        A resumed session may hold any number of digests, so those are taken up a few at a time.
        """
        arrivals = self._unstudied + self._unstudied_digests[:DIGESTS_PER_STUDY]
        self._unstudied, self._unstudied_digests = [], self._unstudied_digests[DIGESTS_PER_STUDY:]
        for entry, original, shown in arrivals:
            if entry.number not in self._forms:
                self._forms[entry.number] = self._aged_forms(entry, original)
            self._candidates.add(entry, self._forms[entry.number], shown, self._progress.turn)

    def _aged_forms(self, entry: HistoryEntry, original: CallContent) -> AgedForms | None:
        context, stubs = self._context, self._context.state.can.stub_calls
        if any(names_tool(name, entry.call) for name in context.config.leave_alone):
            return None
        return self._worker.attempt(context, lambda: aged_forms(context.session.host, entry, original, stubs=stubs))

    def summarised(self) -> None:
        self._state.rent, self._state.last_step = 0, self._progress.step

    def start_over(self) -> None:
        """Results have left the context, so what can age is worked out anew from those that are left."""
        store, entries = self._context.store, self._history.entries
        self._offered, self._candidates = None, AgeingCandidates()
        self._forms = {number: forms for number, forms in self._forms.items() if number in entries}
        self._unstudied, self._unstudied_digests = [], []
        for entry in entries.values():
            self.arrived(entry, results.original(store, entry.number), results.shown(store, entry.number))
        self.study()

    def step(self, now: float, rule: EditRule, *, pressure: bool) -> Reply:
        context, state = self._context, self._context.state
        self._offered = None
        if "ageing" in context.modes and state.can.age and rule.why_not != self._why_not:
            self._why_not = rule.why_not
            context.notice("ageing", rule.why_not and f"history does not age: {rule.why_not}")
        if rule.reasoning is None:
            return {}
        self._drops_reasoning = rule.reasoning == "drop"
        if asked := context.choices.age_asked:
            settings.write(context.store, context.scopes[0], "age_asked", None)
        if "ageing" not in context.modes or not state.can.age:
            return {}
        numbers = self._due(now, asked=asked, pressure=pressure)
        copies = self._protocol.superseded_copies()
        if not (numbers or (asked and copies)):
            return {}
        changes = self._candidates.changes(numbers, self._progress.step, context.choices.depth)
        changes += self._restored({change.entry.number for change in changes})
        self._offered = Batch(changes, copies)
        self._state.frontier = max([self._state.frontier, *numbers])
        rewrite: Rewrite = {
            "results": {change.entry.call_id: change.text for change in changes},
            "calls": {change.entry.call_id: change.arguments for change in changes if change.arguments},
        }
        if copies:
            rewrite["notes"] = [{"old": copy, "new": SUPERSEDED} for copy in copies]
        return {"rewrite": rewrite}

    def applied(self, skipped: Collection[str], skipped_copies: Collection[str]) -> None:
        context, state, batch = self._context, self._context.state, self._offered
        if not batch:
            return
        self._offered = None
        with context.store.transaction():
            for change in batch.changes:
                change.entry.pinned = change.entry.call_id in skipped
                if not change.entry.pinned:
                    self._candidates.changed(change, self._history.rewrite(change))
        self._protocol.shrunk(batch.protocol_copies, skipped_copies)
        state.meter.history_aged(drops_reasoning=self._drops_reasoning)
        self._state.rent, self._state.last_step = 0, self._progress.step
        context.count("ageings")
        context.notice("ageing", None)

    def taken_back(self) -> None:
        """The last batch never reached the model."""
        self._context.count("ageings", -1)

    def refused(self, reason: str) -> None:
        self._offered = None
        self._state.last_step = self._progress.step + RETRY_STEPS
        self._context.notice("ageing", reason or "the host did not apply it")

    def _due(self, now: float, *, asked: bool, pressure: bool) -> set[int]:
        """The entries to age now; none if it does not pay."""
        context, state, meter = self._context, self._context.state, self._context.state.meter
        prices, depth = context.prices(), context.choices.depth
        limit = state.setup.compacts_at_tokens or WINDOW_SHARE * (prices.window_tokens or 0)
        crowded = pressure or CROWDED_SHARE * limit < meter.next_tokens < limit / WINDOW_SHARE
        stale = self._candidates.stale(self._progress.step, self._progress.turn, depth, hurried=asked or crowded)
        for entry in self._history.pointing():
            if entry.pinned:  # what it points to must stay, as it cannot be given its text back
                stale = {number: gain for number, gain in stale.items() if number not in entry.pointers}
        stale_tokens = meter.scale * sum(stale.values())
        if stale and self._drops_reasoning:
            stale_tokens += meter.reasoning_tokens
        if self._progress.step > self._rent_step:  # a retried request pays no rent twice
            self._state.rent += stale_tokens * prices.cache_read
        outlook = Outlook(
            step=self._progress.step,
            steps_since_ageing=self._progress.step - self._state.last_step,
            stale_tokens=stale_tokens,
            cached_tokens=meter.prompt_tokens - meter.head_tokens,
            rent=self._state.rent,
            spent=state.costs.spent,
            saved=state.costs.saved,
            new_turn=self._progress.turn != self._turn,
            cold=meter.expired(now),
            crowded=crowded,
        )
        self._rent_step, self._turn = self._progress.step, self._progress.turn
        return set(stale) if asked or pays(outlook, prices, depth) else set()

    def _restored(self, ageing: set[int]) -> Iterator[Change]:
        """A result that points into one that ages gets its own text back."""
        store, index = self._context.store, ContextIndex()
        for entry in self._history.pointing():
            if entry.number not in ageing and entry.pointers & ageing:
                text = results.original(store, entry.number).text
                short = self._history.shortened(entry.call, text, entry.is_error, entry.number, index)
                index.add(entry.number, entry.call, short.text)
                yield Change(entry, short.text, None, Age.FRESH, short.pointers)
