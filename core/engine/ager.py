"""Carries out ageing for one agent: asks the planner, builds the batch, and records what the host applied."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from dopt.core.ageing.candidates import AgeingCandidates
from dopt.core.ageing.entry import Change, HistoryEntry
from dopt.core.ageing.forms import AgedForms, aged_forms
from dopt.core.ageing.planner import Generation, Outlook, Reach, batch_due
from dopt.core.billing.tokens import size
from dopt.core.engine import events
from dopt.core.engine.context import SessionContext
from dopt.core.engine.generations import Generations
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
    stays_behind: HistoryEntry | None  # the frontier, if it leaves the old generation as it is
    spared_tokens: float  # in the cache
    earlier_frontier: int


class Ager:
    def __init__(
        self,
        context: SessionContext,
        history: ResultHistory,
        generations: Generations,
        protocol: ProtocolSender,
        worker: Worker,
    ) -> None:
        self._context, self._history, self._protocol, self._worker = context, history, protocol, worker
        self._state, self._progress = context.state.ageing, context.state.progress
        self._generations, self._candidates = generations, AgeingCandidates()
        self._forms: dict[int, AgedForms | None] = {}
        self._unstudied: list[tuple[HistoryEntry, CallContent, CallContent]] = []
        self._unstudied_digests: list[tuple[HistoryEntry, CallContent, CallContent]] = []
        self._offered: Batch | None = None
        self._drops_reasoning, self._why_not = False, ""
        self._rent_step = self._progress.step - 1
        self.reached_opening = False  # the last batch that was offered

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
        self._state.rent = self._state.old_rent = self._state.frontier = 0
        self._state.last_step = self._progress.step

    def start_over(self) -> None:
        """Results have left the context, so what can age is worked out anew from those that are left."""
        store, entries = self._context.store, self._history.entries
        self._offered, self._candidates = None, AgeingCandidates()
        self._forms = {number: forms for number, forms in self._forms.items() if number in entries}
        self._unstudied, self._unstudied_digests = [], []
        for entry in entries.values():
            self.arrived(entry, results.original(store, entry.number), results.shown(store, entry.number))
        self.study()

    def step(self, event: events.Step, rule: EditRule) -> Reply:
        context, state = self._context, self._context.state
        self._withdraw()
        if "ageing" in context.modes and state.can.age and rule.why_not != self._why_not:
            self._why_not = rule.why_not
            context.notice("ageing", rule.why_not and f"history does not age: {rule.why_not}")
        if rule.reasoning is None or event.temporary_model:  # the session's own model still has its cache
            return {}
        self._drops_reasoning = rule.reasoning == "drop"
        if asked := context.choices.age_asked:
            settings.write(context.store, context.scopes[0], "age_asked", None)
        if "ageing" not in context.modes or not state.can.age:
            return {}
        now, step, depth = event.time, self._progress.step, context.choices.depth
        crowded = event.pressure or self._is_crowded()
        stale = self._stale(hurried=asked or crowded)
        due = self._due(now, stale, crowded=crowded)
        if not (asked or due):
            return {}
        frontier = self._generations.frontier if due is Reach.YOUNG and not asked else None
        after_step = frontier.step if frontier else -1
        numbers = {number for number in stale if self._history.entries[number].step > after_step}
        copies = [] if frontier else self._protocol.superseded_copies()
        changes = self._candidates.changes(numbers, step, depth, after_step)
        changes += self._restored({change.entry.number for change in changes})
        if not (changes or copies):
            return {}
        self._offer(changes, copies, frontier, now)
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
        state.meter.history_aged(batch.spared_tokens, drops_reasoning=self._drops_reasoning)
        frontier = self._history.entries.get(self._state.frontier)
        state.meter.set_frontier(self._generations.tokens_up_to(frontier) if frontier else 0)
        if not batch.stays_behind:
            self._state.old_rent = 0
        self._state.rent, self._state.last_step = 0, self._progress.step
        context.count("ageings")
        context.notice("ageing", None)

    def taken_back(self) -> None:
        """The last batch never reached the model."""
        self._state.frontier = 0
        self._context.count("ageings", -1)

    def refused(self, reason: str) -> None:
        self._withdraw()
        self._state.last_step = self._progress.step + RETRY_STEPS
        self._context.notice("ageing", reason or "the host did not apply it")

    def _offer(self, changes: list[Change], copies: list[str], frontier: HistoryEntry | None, now: float) -> None:
        """The frontier moves at once, since its mark goes out with the batch."""
        generations, meter, prices = self._generations, self._context.state.meter, self._context.prices()
        spared_tokens = generations.old_end_tokens if frontier else generations.head_tokens
        self._offered = Batch(changes, copies, frontier, spared_tokens, self._state.frontier)
        self.reached_opening = frontier is None
        self._state.spared_frontier, self._state.batch_step = frontier.number if frontier else 0, self._progress.step
        if generations.promotes(prices, lapsed=meter.lapsed(now) and not meter.expired(now)):
            resting = self._candidates.resting(
                {change.entry.number for change in changes if change.age is not Age.FRESH}
            )
            frontier = generations.next_frontier(frontier, changes, resting, prices)
        self._state.frontier = frontier.number if frontier else 0

    def _withdraw(self) -> None:
        """A batch that was offered has not been applied."""
        if self._offered:
            self._state.frontier, self._offered = self._offered.earlier_frontier, None

    def _is_crowded(self) -> bool:
        state = self._context.state
        limit = state.setup.compacts_at_tokens or WINDOW_SHARE * (self._context.prices().window_tokens or 0)
        return CROWDED_SHARE * limit < state.meter.next_tokens < limit / WINDOW_SHARE

    def _stale(self, *, hurried: bool) -> dict[int, float]:
        """What each stale entry would give up, by its number."""
        depth = self._context.choices.depth
        stale = self._candidates.stale(self._progress.step, self._progress.turn, depth, hurried=hurried)
        for entry in self._history.pointing():
            if entry.pinned:  # what it points to must stay, as it cannot be given its text back
                stale = {number: gain for number, gain in stale.items() if number not in entry.pointers}
        return stale

    def _due(self, now: float, stale: dict[int, float], *, crowded: bool) -> Reach | None:
        """Adds this step's rent, and asks the planner."""
        context, state, generations = self._context, self._state, self._generations
        meter, prices, step = context.state.meter, context.prices(), self._progress.step
        young_stale, old_stale = self._stale_tokens(stale | self._candidates.shrinking(step))
        if step > self._rent_step:  # a retried request pays no rent twice
            state.rent += young_stale * prices.cache_read
            state.old_rent += old_stale * prices.cache_read
        self._rent_step = step
        cached, old_end = meter.cached_tokens(now), generations.old_end_tokens
        young_cached = 0 if meter.lapsed(now) else max(cached - old_end, 0)
        outlook = Outlook(
            step=step,
            steps_since_ageing=step - state.last_step,
            young=Generation(young_cached, young_stale, state.rent),
            old=Generation(max(min(cached, old_end) - generations.head_tokens, 0), old_stale, state.old_rent),
            read_price=prices.cache_read,
            write_price=generations.write_price(prices, promotes=generations.promotes(prices, lapsed=False)),
            spent=context.state.costs.spent,
            saved=context.state.costs.saved,
            miss_chance=meter.cache.turn_miss_chance if meter.starts_turn else 0,
            hourly=meter.hourly and generations.has_short_tail,
            crowded=crowded,
        )
        return batch_due(outlook, context.choices.depth)

    def _stale_tokens(self, gains: dict[int, float]) -> tuple[float, float]:
        """Of the young generation and of the old. Reasoning is all young, since every batch takes it away."""
        meter, entries, frontier = self._context.state.meter, self._history.entries, self._generations.frontier
        old = sum(gain for number, gain in gains.items() if entries[number].step <= frontier.step) if frontier else 0
        young = meter.scale * (sum(gains.values()) - old)
        if gains and self._drops_reasoning:
            young += meter.reasoning_tokens
        if frontier:
            old += sum(size(copy).estimated_tokens for copy in self._protocol.superseded_copies())
        return young, meter.scale * old

    def _restored(self, ageing: set[int]) -> Iterator[Change]:
        """A result that points into one that ages gets its own text back."""
        store, index = self._context.store, ContextIndex()
        for entry in self._history.pointing():
            if entry.number not in ageing and entry.pointers & ageing:
                text = results.original(store, entry.number).text
                short = self._history.shortened(entry.call, text, entry.is_error, entry.number, index)
                index.add(entry.number, entry.call, short.text)
                yield Change(entry, short.text, None, Age.FRESH, short.pointers)
