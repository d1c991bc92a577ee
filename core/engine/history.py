"""The tool results in an agent's context: how each arrives, and every later change to it."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from dopt.core.ageing.entry import Entry
from dopt.core.engine.context import Context
from dopt.core.engine.events import Event
from dopt.core.engine.timeout import Worker
from dopt.core.hosts.calls import Call, Kind, describe, own_tool
from dopt.core.hosts.outputs import sent_chars
from dopt.core.markers import MARKER
from dopt.core.modes import MODES
from dopt.core.savings.pipeline import Policy, Shortened, shorten
from dopt.core.savings.seen import Seen
from dopt.core.store import results
from dopt.core.store.results import Age, Form
from dopt.core.tokens import estimate, flat

MAX_STORED_CHARS = 64 << 20
ONLY_OURS = ("recover", "claim", "analyst_brief")  # tools that stand in for none of the host's


@dataclass(frozen=True)
class Change:
    """What a rewrite makes of one entry."""

    entry: Entry
    text: str
    arguments: Any  # None: as they first came
    age: Age
    pointers: frozenset[int] = frozenset()


class History:
    def __init__(self, context: Context, worker: Worker) -> None:
        self._context, self._worker = context, worker
        self._host = context.session.host
        self.entries: dict[int, Entry] = {}
        self.seen = Seen()
        self.quoted_markers: set[str] = set()  # that came in a file or from the user: writing them is no mistake

    def load(self) -> list[tuple[Entry, Form]]:
        """Take up a stored session. Gives each entry with what the model sees of it."""
        store, loaded = self._context.store, []
        for result in reversed(results.of_session(store, self._context.session.id)):
            if result.age is not Age.GONE:
                original, shown = results.original(store, result.number), results.shown(store, result.number)
                call = describe(self._host, result.tool, original.arguments)
                entry = self._enter(result.number, result.call_id, call, result.step, result.is_error, shown)
                entry.age, entry.modes, entry.pointers = result.age, result.modes, frozenset(result.pointers)
                self.note_markers(original.text)
                if result.age is Age.FRESH:
                    self.seen.add(entry.number, call, shown.text)
                loaded.append((entry, shown))
        return loaded

    def arrive(self, event: Event, call_id: str, call: Call, original: Form, is_error: bool) -> tuple[Entry, str]:
        """Commit an original, then shorten it."""
        context, text = self._context, original.text
        step = context.state.step
        number = results.add(
            context.store, context.session.id, call_id, call.tool, call.summary, step, original, is_error
        )
        short = self.shortened(call, text, is_error, number)
        if event.late:
            short = Shortened(text)
        if short.text != text:
            with context.store.transaction():
                results.show(context.store, number, short.text, None, short.removed, Age.FRESH, short.pointers)
        entry = self._enter(number, call_id, call, step, is_error, Form(original.arguments, short.text))
        entry.modes, entry.pointers = tuple(short.removed), short.pointers
        self.seen.add(number, call, self._as_sent(short.text))
        self.note_markers(text)
        self._count_arrival(entry, text, short)
        return entry, short.text

    def shortened(self, call: Call, text: str, is_error: bool, number: int) -> Shortened:
        context = self._context
        if call.kind is Kind.RECOVER:
            return Shortened(text)
        policy = Policy(context.modes, context.config.budget or context.choices.depth.budget_chars, context.config)
        try:
            short = self._worker.run(
                "shortening a result", lambda: shorten(self._host, call, text, is_error, number, policy, self.seen)
            )
        except Exception as error:  # whatever went wrong, the original is right
            short = Shortened(text, faults=(str(error) or repr(error),))
        if short.faults:
            context.count("stage_faults", len(short.faults))
            context.notice("savings", f"a saving failed, so text went out unshortened: {short.faults[0]}")
        return short

    def rewrite(self, changes: list[Change]) -> None:
        context, state = self._context, self._context.state
        for change in changes:
            entry = change.entry
            before = results.shown(context.store, entry.number)
            if change.age is not Age.FRESH and "ageing" not in entry.modes:
                entry.modes += ("ageing",)
                context.counted["tool", entry.call.tool, "aged"] += 1
                context.counted["mode", "ageing", "results"] += 1
            results.show(
                context.store, entry.number, change.text, change.arguments, entry.modes, change.age, change.pointers
            )
            arguments = flat(before.arguments if change.arguments is None else change.arguments)
            less_text = entry.guess - estimate(self._as_sent(change.text))
            less_arguments = entry.arguments_guess - estimate(arguments)
            entry.guess -= less_text
            entry.arguments_guess -= less_arguments
            entry.age, entry.pointers = change.age, change.pointers
            self.seen.drop(entry.number)
            if change.age is Age.FRESH:
                self.seen.add(entry.number, entry.call, self._as_sent(change.text))
            state.results_guess -= less_text
            state.arguments_guess -= less_arguments
            state.meter.seen_guess -= less_text + less_arguments
            state.meter.removed_guess += less_text + less_arguments
            chars = len(self._as_sent(before.text)) + len(flat(before.arguments)) - len(change.text) - len(arguments)
            for topic, name in (("tool", entry.call.tool), ("mode", "ageing")):
                context.counted[topic, name, "removed_chars"] += chars
                context.counted[topic, name, "removed_tokens"] += state.meter.scale * (less_text + less_arguments)
        state.has_markers = True

    def forget(self, kept: Collection[str]) -> None:
        """The host has summarised its history, all but the calls in `kept`."""
        context, state = self._context, self._context.state
        for entry in [entry for entry in self.entries.values() if entry.call_id not in kept]:
            self.seen.drop(self.entries.pop(entry.number).number)
        results.mark_gone(context.store, context.session.id, self.entries)
        state.results_guess = sum(entry.guess for entry in self.entries.values())
        state.arguments_guess = sum(entry.arguments_guess for entry in self.entries.values())

    def note_markers(self, text: str) -> None:
        self.quoted_markers.update(MARKER.findall(text))

    def _as_sent(self, text: str) -> str:
        return text[: sent_chars(self._host, text)]

    def _enter(self, number: int, call_id: str, call: Call, step: int, is_error: bool, shown: Form) -> Entry:
        sizes = estimate(self._as_sent(shown.text)), estimate(flat(shown.arguments))
        entry = self.entries[number] = Entry(number, call_id, call, step, is_error, *sizes)
        return entry

    def _count_arrival(self, entry: Entry, original: str, short: Shortened) -> None:
        """Savings count against what the host would have sent, which may be far less than the original."""
        context, state, tool = self._context, self._context.state, entry.call.tool
        baseline = self._as_sent(original)
        chars = len(baseline) - len(self._as_sent(short.text))
        guess = estimate(baseline) - entry.guess if short.removed else 0
        state.results_guess += entry.guess
        state.meter.seen_guess += entry.guess
        state.meter.removed_guess += -entry.guess - entry.arguments_guess if own_tool(tool) in ONLY_OURS else guess
        state.has_markers |= any(MODES[mode].needs_recover for mode in short.removed)
        context.count("recoveries", entry.call.kind is Kind.RECOVER)
        for measure, amount in {
            "results": 1,
            "chars": len(baseline),
            "rewritten": bool(short.removed),
            "elided": "elide" in short.removed,
            "removed_chars": chars,
            "removed_tokens": state.meter.scale * guess,
        }.items():
            context.counted["tool", tool, measure] += amount
        whole = sum(short.removed.values()) or 1
        for mode, removed in short.removed.items():
            context.counted["mode", mode, "results"] += 1
            context.counted["mode", mode, "removed_chars"] += chars * removed / whole
            context.counted["mode", mode, "removed_tokens"] += state.meter.scale * guess * removed / whole
