"""Carries out ageing for one agent: asks the planner, builds the batch, and records what the host applied."""

from collections.abc import Collection
from dataclasses import dataclass

from dopt.core.ageing.entry import Entry
from dopt.core.engine.context import Context
from dopt.core.engine.events import Json
from dopt.core.engine.history import Change, History
from dopt.core.hosts.calls import Kind
from dopt.core.markers import marker, result_id
from dopt.core.store import results, settings
from dopt.core.store.results import Age, Form
from dopt.core.tiers import SUPERSEDED
from dopt.core.tokens import estimate

RETRY_STEPS = 20  # after a host has failed to apply a batch


@dataclass(frozen=True)
class Batch:
    changes: list[Change]
    notes: list[str]  # superseded copies of the protocol


class Ager:
    def __init__(self, context: Context, history: History) -> None:
        self._context, self._history = context, history
        self._offered: Batch | None = None

    def said(self, text: str) -> None:
        pass

    def arrived(self, entry: Entry, shown: Form) -> None:
        pass

    def forget(self) -> None:
        self._offered = None

    def step(self, now: float, *, forced: bool) -> Json:
        context, state = self._context, self._context.state
        self._offered = None
        asked = context.choices.age_asked
        if asked:
            settings.write(context.store, context.scopes[0], "age_asked", None)
        if "ageing" not in context.modes or not state.can.age:
            return {}
        old = [
            e
            for e in self._history.entries.values()
            if e.age is Age.FRESH
            and e.guess > 100
            and not e.pinned
            and e.call.kind not in (Kind.INSTRUCTION, Kind.TODO)
            and e.step <= state.step - context.choices.depth.kept_steps
        ]
        gain = state.meter.scale * sum(e.guess for e in old)
        prices = context.prices()
        state.rent += gain * prices.cache_read
        cost = (state.meter.next_tokens - gain - state.meter.head_tokens) * (prices.cache_write - prices.cache_read)
        if not old or not (
            asked or forced or (gain > 8000 and state.step >= state.aged_step + 8 and state.rent > 0.6 * cost)
        ):
            return {}
        changes = []
        for entry in old:
            original = results.original(context.store, entry.number)
            arguments = None
            if state.can.stub_calls and isinstance(original.arguments, dict) and entry.arguments_guess > 100:
                note = marker(f"aged; recover {result_id(entry.number)}.in")
                arguments = {
                    k: note if isinstance(v, str) and len(v) > 300 else v for k, v in original.arguments.items()
                }
            changes.append(Change(entry, marker(f"aged; recover {result_id(entry.number)}"), arguments, Age.DIGEST))
        batch = self._offered = Batch(changes, state.protocol_copies[:-1] if state.can.rewrite_notes else [])
        if not state.can.confirm_ageing:
            self.applied(())
        rewrite: Json = {
            "results": {change.entry.call_id: change.text for change in changes},
            "calls": {change.entry.call_id: change.arguments for change in changes if change.arguments},
        }
        if batch.notes:
            rewrite["notes"] = [{"old": note, "new": SUPERSEDED} for note in batch.notes]
        return {"rewrite": rewrite}

    def applied(self, skipped: Collection[str]) -> None:
        context, state, batch = self._context, self._context.state, self._offered
        if not batch:
            return
        self._offered = None
        for change in batch.changes:
            change.entry.pinned = change.entry.call_id in skipped
        with context.store.transaction():
            self._history.rewrite([change for change in batch.changes if not change.entry.pinned])
        shrunk = sum(estimate(note) - estimate(SUPERSEDED) for note in batch.notes)
        del state.protocol_copies[: len(batch.notes)]
        state.meter.seen_guess -= shrunk
        state.meter.removed_guess += shrunk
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
