"""The tool results in an agent's context: how each arrives, and every later change to it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

from dopt.core.ageing.entry import Change, HistoryEntry
from dopt.core.billing.tokens import Size, flat, size
from dopt.core.calls.describe import Call, describe
from dopt.core.calls.outputs import sent_chars
from dopt.core.config.modes import MODES
from dopt.core.engine import events
from dopt.core.engine.context import SessionContext
from dopt.core.engine.copied_markers import CopiedMarkers
from dopt.core.engine.spill import spill_of
from dopt.core.engine.timeout import Worker
from dopt.core.hosts.profile import Kind
from dopt.core.protocol.own_tools import is_extra
from dopt.core.savings.context_index import ContextIndex
from dopt.core.savings.pipeline import Policy, Shortened, shorten
from dopt.core.store import results
from dopt.core.store.results import Age, CallContent, Result

MAX_STORED_CHARS = 64 << 20


@dataclass(frozen=True)
class Standing:
    """What has been done to a result."""

    age: Age = Age.FRESH
    modes: tuple[str, ...] = ()
    pointers: frozenset[int] = frozenset()


class ResultHistory:
    def __init__(self, context: SessionContext, worker: Worker) -> None:
        self._context, self._worker, self._state = context, worker, context.state.history
        self._host = context.session.host
        self.entries: dict[int, HistoryEntry] = {}
        self._index = ContextIndex()
        self._by_call: dict[str, HistoryEntry] = {}
        self._pointing: dict[int, HistoryEntry] = {}
        self._adopted: dict[int, int] = {}  # the number of each copy, by that of its source
        self.copied_markers = CopiedMarkers()

    def load(self) -> Iterator[tuple[HistoryEntry, CallContent, CallContent]]:
        """Take up a stored session. Gives each entry with its original and what the model sees."""
        store = self._context.store
        for result in reversed(results.of_session(store, self._context.session.id)):
            if result.age is not Age.GONE:
                yield self._take_up(result)

    def adopt(self, source: Result) -> tuple[HistoryEntry, CallContent, CallContent]:
        """Take a stored result into this context as it was last shown: from a fork's source, or after it had gone."""
        context, store = self._context, self._context.store
        original, shown = results.original(store, source.number), results.shown(store, source.number)
        age = source.age if source.age is not Age.GONE else Age.DIGEST if "ageing" in source.modes else Age.FRESH
        pointers = [self._adopted.get(number, number) for number in source.pointers]
        with store.transaction():
            number = results.add(
                store,
                context.session.id,
                source.call_id,
                source.tool,
                source.summary,
                context.state.progress.step,
                original,
                source.is_error,
                source.ran,
            )
            if shown != original:
                results.show(store, number, shown.text, shown.arguments, source.modes, age, pointers)
        self._adopted[source.number] = number
        copy = results.find(store, number)
        assert copy is not None
        entry, original, shown = self._take_up(copy)
        context.state.meter.add(entry.whole, entry.saved)
        self._state.has_markers |= shown != original
        self._recount()
        return entry, original, shown

    def describe(self, tool: str, arguments: Any, ran: str = "") -> Call:
        """A custom tool's call counts as the command that it ran."""
        call = describe(self._host, "shell_run", {"command": ran}) if ran else describe(self._host, tool, arguments)
        return replace(call, tool=tool)

    def _take_up(self, result: Result) -> tuple[HistoryEntry, CallContent, CallContent]:
        store = self._context.store
        original, shown = results.original(store, result.number), results.shown(store, result.number)
        call = self.describe(result.tool, original.arguments, result.ran)
        entry = self._enter(result.number, result.call_id, call, result.step, result.is_error, shown)
        entry.age, entry.modes = result.age, result.modes
        self._point(entry, frozenset(result.pointers))
        if shown != original:
            entry.saved = size(self._as_sent(original.text)) + size(flat(original.arguments)) - entry.whole
        self._learn_markers(entry, original.text)
        if result.age is Age.FRESH:
            self._index.add(entry.number, call, shown.text)
        self._index.repeats.record(call, original.text, entry.modes)
        return entry, original, shown

    def arrive(self, event: events.ToolResult, call: Call, original: CallContent) -> tuple[HistoryEntry, str]:
        """Commit an original, then shorten it."""
        context, received, step = self._context, original.text, self._context.state.progress.step
        call_id, is_error = event.call_id, event.is_error
        path = event.spill if "elide" in context.modes else ""
        if spill := spill_of(self._host, call, received, path, MAX_STORED_CHARS) if path else None:
            original = CallContent(original.arguments, spill.whole)
        number = results.add(
            context.store, context.session.id, call_id, call.tool, call.summary, step, original, is_error, event.ran
        )
        short = Shortened(received)
        if not event.late:
            short = self.shortened(call, original.text, is_error, number, self._index)
        if spill:
            short = replace(short, text=spill.before + short.text.rstrip("\n") + spill.after)
        if event.late or len(short.text) > len(received):
            short = Shortened(received)
        if short.text != original.text:
            with context.store.transaction():
                results.show(context.store, number, short.text, None, short.removed, Age.FRESH, short.pointers)
        entry = self._enter(number, call_id, call, step, is_error, CallContent(original.arguments, short.text))
        entry.modes = tuple(short.removed)
        self._point(entry, short.pointers)
        self._index.add(number, call, self._as_sent(short.ungrouped or short.text))
        self._index.repeats.record(call, original.text, entry.modes)
        self._learn_markers(entry, received)
        self._count_arrival(entry, received, short)
        return entry, short.text

    def shortened(self, call: Call, text: str, is_error: bool, number: int, index: ContextIndex) -> Shortened:
        context = self._context
        if call.kind is Kind.RECOVER:
            return Shortened(text)
        policy = Policy(context.modes, context.config.budget or context.choices.depth.budget_chars, context.config)
        short = self._worker.attempt(context, lambda: shorten(self._host, call, text, is_error, number, policy, index))
        for fault in short.faults if short else ():
            context.saving_failed(fault)
        return short or Shortened(text)

    def rewrite(self, change: Change) -> CallContent:
        """Gives what the model now sees."""
        context, entry = self._context, change.entry
        after = CallContent(change.arguments or results.shown(context.store, entry.number).arguments, change.text)
        if change.age is not Age.FRESH and "ageing" not in entry.modes:
            entry.modes += ("ageing",)
            context.counted["tool", entry.call.tool, "aged"] += 1
            context.counted["mode", "ageing", "results"] += 1
        self._state.has_markers = True
        self._count_removal("mode", "ageing", self._show(change, after))
        return after

    def _show(self, change: Change, after: CallContent) -> Size:
        """Gives by how much the result and its call have shrunk."""
        context, state, entry = self._context, self._state, change.entry
        results.show(
            context.store, entry.number, change.text, change.arguments, entry.modes, change.age, change.pointers
        )
        text, arguments = size(self._as_sent(change.text)), size(flat(after.arguments))
        less = entry.whole - text - arguments
        state.result_tokens += text.estimated_tokens - entry.text.estimated_tokens
        state.argument_tokens += arguments.estimated_tokens - entry.arguments.estimated_tokens
        context.state.meter.shrink(less)
        entry.text, entry.arguments, entry.saved, entry.age = text, arguments, entry.saved + less, change.age
        self._point(entry, change.pointers)
        self._index.drop(entry.number)
        if change.age is Age.FRESH:
            self._index.add(entry.number, entry.call, self._as_sent(change.text))
        self._count_removal("tool", entry.call.tool, less)
        return less

    def forget(self, kept: Collection[str]) -> None:
        """The host's history has lost all but the calls in `kept`."""
        context = self._context
        for entry in [entry for entry in self.entries.values() if entry.call_id not in kept]:
            self._index.drop(self.entries.pop(entry.number).number)
            self._index.repeats.clear()
            self._point(entry, frozenset())
            context.state.meter.forget(entry.whole, entry.saved)
        results.mark_gone(context.store, context.session.id, self.entries)
        self._recount()

    def _recount(self) -> None:
        state = self._state
        state.result_tokens = sum(entry.text.estimated_tokens for entry in self.entries.values())
        state.argument_tokens = sum(entry.arguments.estimated_tokens for entry in self.entries.values())

    def calls_made(self, arguments: Size) -> None:
        self._state.argument_tokens += arguments.estimated_tokens

    def rename(self, number: int, call_id: str) -> None:
        self.entries[number].call_id = call_id
        self._by_call[call_id] = self.entries[number]
        results.rename(self._context.store, number, call_id)

    def holds(self, call_id: str) -> bool:
        return call_id in self._by_call and self._by_call[call_id].number in self.entries

    def has_aged(self, call_id: str) -> bool:
        return self.holds(call_id) and "ageing" in self._by_call[call_id].modes

    def dangling(self) -> list[str]:
        """The calls whose results point to text that has left the context."""
        return [entry.call_id for entry in self._pointing.values() if not entry.pointers <= self.entries.keys()]

    def standings(self) -> dict[int, Standing]:
        return {number: Standing(each.age, each.modes, each.pointers) for number, each in self.entries.items()}

    def restore(self, call_id: str, shown: CallContent | None, standing: Standing | None) -> None:
        """Take back what was done to a result. With no `shown` it is the original again."""
        context, entry = self._context, self._by_call[call_id]
        shown, standing = shown or results.original(context.store, entry.number), standing or Standing()
        undone = [mode for mode in entry.modes if mode not in standing.modes]
        entry.modes = standing.modes
        less = self._show(Change(entry, shown.text, shown.arguments, standing.age, standing.pointers), shown)
        for mode in undone:
            context.counted["mode", mode, "results"] -= 1
            self._count_removal("mode", mode, less, 1 / len(undone))
        for mode, measure in (("ageing", "aged"), ("elide", "elided")):
            if mode in undone:
                context.counted["tool", entry.call.tool, measure] -= 1

    def pointing(self) -> Collection[HistoryEntry]:
        """The entries that hold pointers into others, oldest first."""
        return self._pointing.values()

    def _learn_markers(self, entry: HistoryEntry, text: str) -> None:
        """Only what a file holds counts: a refusal or a subagent's report may quote a real marker."""
        if entry.call.reading and entry.call.kind in (Kind.READ, Kind.SEARCH, Kind.SHELL) and not entry.is_error:
            self.copied_markers.learn(text)

    def _point(self, entry: HistoryEntry, pointers: frozenset[int]) -> None:
        entry.pointers = pointers
        if pointers:
            self._pointing[entry.number] = entry
        else:
            self._pointing.pop(entry.number, None)

    def _as_sent(self, text: str) -> str:
        return text[: sent_chars(self._host, text)]

    def _enter(
        self, number: int, call_id: str, call: Call, step: int, is_error: bool, shown: CallContent
    ) -> HistoryEntry:
        sizes = size(self._as_sent(shown.text)), size(flat(shown.arguments))
        entry = self.entries[number] = HistoryEntry(number, call_id, call, step, is_error, *sizes)
        if (namesake := self._by_call.get(call_id)) and namesake.number in self.entries:
            entry.pinned = namesake.pinned = True  # a rewrite could not say which of the two it means
        self._by_call[call_id] = entry
        return entry

    def _count_arrival(self, entry: HistoryEntry, original: str, short: Shortened) -> None:
        """Savings count against what the host would have sent, which may be far less than the original."""
        context, state, tool = self._context, self._state, entry.call.tool
        baseline = self._as_sent(original)
        less = size(baseline) - entry.text if short.removed else Size()
        entry.saved = Size() - entry.whole if is_extra(tool) else less
        state.result_tokens += entry.text.estimated_tokens
        context.state.meter.add(entry.text, entry.saved)
        state.has_markers |= any(MODES[mode].needs_recover for mode in short.removed)
        if entry.call.kind is Kind.RECOVER:
            context.count("recoveries")
        counts = {
            "results": 1,
            "chars": len(baseline),
            "rewritten": bool(short.removed),
            "elided": "elide" in short.removed,
        }
        for measure, amount in counts.items():
            context.counted["tool", tool, measure] += amount
        self._count_removal("tool", tool, less)
        for mode, removed in short.removed.items():
            context.counted["mode", mode, "results"] += 1
            self._count_removal("mode", mode, less, removed / (sum(short.removed.values()) or 1))

    def _count_removal(self, topic: str, name: str, less: Size, share: float = 1) -> None:
        self._context.counted[topic, name, "removed_chars"] += share * less.chars
        self._context.counted[topic, name, "removed_tokens"] += share * self._context.state.meter.tokens(less)
