"""Carries out ageing for one agent: asks the planner, builds the batch, and records what the host applied."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from dopt.core.ageing.digest import sketch
from dopt.core.ageing.entry import Change, Entry
from dopt.core.ageing.planner import Outlook, pays
from dopt.core.ageing.stock import Stock
from dopt.core.engine.context import Context
from dopt.core.engine.events import Json
from dopt.core.engine.history import History
from dopt.core.engine.timeout import Worker
from dopt.core.savings.budget import names_tool
from dopt.core.savings.seen import Seen
from dopt.core.store import results, settings
from dopt.core.store.results import Age, Form
from dopt.core.tiers import SUPERSEDED
from dopt.core.tokens import size

RETRY_STEPS = 20  # after a host has failed to apply a batch
MOST_UNSTUDIED = 50
CROWDED_SHARE = 0.9  # of the size at which the host summarises
WINDOW_SHARE = 0.8  # of a model's window: where a host summarises, if it has not said


@dataclass(frozen=True)
class Batch:
    changes: list[Change]
    notes: list[str]  # superseded copies of the protocol


class Ager:
    def __init__(self, context: Context, history: History, worker: Worker) -> None:
        self._context, self._history, self._worker = context, history, worker
        self._stock = Stock(stubs=context.state.can.stub_calls)
        self._unstudied: list[tuple[Entry, Form, Form]] = []
        self._offered: Batch | None = None
        self._rent_step = context.state.step - 1
        self._turn = context.state.turn

    def said(self, text: str) -> None:
        self._stock.said(text)

    def arrived(self, entry: Entry, original: Form, shown: Form) -> None:
        self._unstudied.append((entry, original, shown))
        if len(self._unstudied) > MOST_UNSTUDIED:
            self.study()

    def study(self) -> None:
        """Work out what new results would age to. It waits for the model's answer, so that no request waits for it."""
        arrivals, self._unstudied = self._unstudied, []
        for arrival in arrivals:
            self._study(*arrival)

    def _study(self, entry: Entry, original: Form, shown: Form) -> None:
        context, host = self._context, self._context.session.host
        if any(names_tool(name, entry.call) for name in context.config.leave_alone):
            self._stock.said(shown.text)
        elif entry.age is not Age.FRESH:
            self._stock.settle(entry, shown)
        elif drawn := self._worker.attempt(
            context, lambda: sketch(host, entry.call, original.text, entry.is_error, entry.number)
        ):
            self._stock.add(entry, drawn, original, shown, context.state.turn)

    def forget(self) -> None:
        """The host's summary has taken the history's place."""
        self._offered, self._stock = None, Stock(stubs=self._context.state.can.stub_calls)
        self._unstudied = []
        for entry in self._history.entries.values():
            self.arrived(
                entry, *(load(self._context.store, entry.number) for load in (results.original, results.shown))
            )

        self.study()

    def step(self, now: float, *, pressure: bool) -> Json:
        context, state = self._context, self._context.state
        self._offered = None
        if asked := context.choices.age_asked:
            settings.write(context.store, context.scopes[0], "age_asked", None)
        if "ageing" not in context.modes or not state.can.age:
            return {}
        numbers = self._due(now, asked=asked, pressure=pressure)
        notes = state.protocol_copies[:-1] if state.can.rewrite_notes else []
        if not (numbers or (asked and notes)):
            return {}
        self.study()
        changes = self._stock.changes(numbers, state.step, context.choices.depth)
        changes += self._restored({change.entry.number for change in changes})
        self._offered = Batch(changes, notes)
        if not state.can.confirm_ageing:
            self.applied((), ())
        rewrite: Json = {
            "results": {change.entry.call_id: change.text for change in changes},
            "calls": {change.entry.call_id: change.arguments for change in changes if change.arguments},
        }
        if notes:
            rewrite["notes"] = [{"old": note, "new": SUPERSEDED} for note in notes]
        return {"rewrite": rewrite}

    def applied(self, skipped: Collection[str], skipped_notes: Collection[str]) -> None:
        context, state, batch = self._context, self._context.state, self._offered
        if not batch:
            return
        self._offered = None
        with context.store.transaction():
            for change in batch.changes:
                change.entry.pinned = change.entry.call_id in skipped
                if not change.entry.pinned:
                    self._stock.changed(change, self._history.rewrite(change))
        for note in batch.notes:
            if note not in skipped_notes:
                state.meter.shrink(size(note) - size(SUPERSEDED))
        del state.protocol_copies[: len(batch.notes)]
        if state.can.drop_reasoning:
            state.meter.dropped_tokens += state.reasoning_tokens
            state.meter.answer_tokens -= state.reasoning_tokens
            state.reasoning_tokens = 0
        state.rent, state.aged_step, state.aged_now, state.meter.rewritten = 0, state.step, True, True
        context.count("ageings")
        context.notice("ageing", None)

    def refused(self, reason: str) -> None:
        self._offered = None
        self._context.state.aged_step = self._context.state.step + RETRY_STEPS
        self._context.notice("ageing", reason or "the host did not apply it")

    def _due(self, now: float, *, asked: bool, pressure: bool) -> set[int]:
        """The entries to age now; none if it does not pay."""
        context, state, meter = self._context, self._context.state, self._context.state.meter
        prices, depth = context.prices(), context.choices.depth
        limit = state.compacts_at_tokens or WINDOW_SHARE * (prices.window_tokens or 0)
        crowded = pressure or CROWDED_SHARE * limit < meter.next_tokens < limit / WINDOW_SHARE
        stale = self._stock.stale(state.step, state.turn, depth, hurried=asked or crowded)
        for entry in self._history.pointing():
            if entry.pinned:  # what it points to must stay, as it cannot be given its text back
                stale = {number: gain for number, gain in stale.items() if number not in entry.pointers}
        stale_tokens = meter.scale * sum(stale.values()) + state.reasoning_tokens * (
            bool(stale) and state.can.drop_reasoning
        )
        if state.step > self._rent_step:  # a retried request pays no rent twice
            state.rent += stale_tokens * prices.cache_read
        outlook = Outlook(
            step=state.step,
            steps_since_ageing=state.step - state.aged_step,
            stale_tokens=stale_tokens,
            cached_tokens=meter.prompt_tokens - meter.head_tokens,
            rent=state.rent,
            spent=state.spent,
            saved=state.saved,
            new_turn=state.turn != self._turn,
            cold=meter.expired(now),
            crowded=crowded,
        )
        self._rent_step, self._turn = state.step, state.turn
        return set(stale) if asked or pays(outlook, prices, depth) else set()

    def _restored(self, ageing: set[int]) -> Iterator[Change]:
        """A result that points into one that ages gets its own text back."""
        store, seen = self._context.store, Seen()
        for entry in self._history.pointing():
            if entry.number not in ageing and entry.pointers & ageing:
                text = results.original(store, entry.number).text
                short = self._history.shortened(entry.call, text, entry.is_error, entry.number, seen)
                seen.add(entry.number, entry.call, short.text)
                yield Change(entry, short.text, None, Age.FRESH, short.pointers)
