"""Keeps count of what in one agent's context could age, and turns what is stale into digests."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

from dopt.core.ageing.digest import Sketch, bare
from dopt.core.ageing.entry import Change, HistoryEntry
from dopt.core.ageing.gist import without_passes
from dopt.core.ageing.names import names
from dopt.core.ageing.planner import DIGEST_STEPS, rest_steps
from dopt.core.ageing.stubs import stubbed, without_replaced
from dopt.core.billing.tokens import estimate, flat
from dopt.core.config.modes import Depth
from dopt.core.hosts.profile import Kind
from dopt.core.store.results import Age, CallContent

_NAME_TOKENS = 2  # tokens that a name adds to a digest, given that many are shown elsewhere
_LEAST_GAIN_TOKENS = 8
_MENTIONS, _LOG_MENTIONS = 300, 25  # at most, in one digest
_WHOLE_LIST = ("todos", "plan")  # a call with one of these replaces the to-do list


@dataclass(slots=True)
class _Item:
    """An entry that has another ageing before it."""

    entry: HistoryEntry
    turn: int
    sketch: Sketch  # of what it becomes
    arguments: Any  # as shown
    names: tuple[str, ...]
    gain_tokens: float = 0
    whole_tokens: float = 0  # of its text, were none of it a pointer
    held: bool = False  # it instructs the model, and stays until a newer copy supersedes it
    edited_since: bool = False
    superseded: bool = False


class AgeingCandidates:
    def __init__(self, *, stubs: bool) -> None:
        """`stubs`: the host can rewrite a call's arguments."""
        self._stubs = stubs
        self._fresh: dict[int, _Item] = {}
        self._digested: dict[int, _Item] = {}  # and those too small for a first ageing
        self._lasting: set[str] = set()  # names in what never ages
        self._reminders: set[str] = set()  # that a digest has kept

    def said(self, text: str) -> None:
        self._lasting.update(names(text))

    def add(self, entry: HistoryEntry, drawn: Sketch, original: CallContent, shown: CallContent, turn: int) -> None:
        call = entry.call
        self._outdate(entry, original.arguments)
        if call.kind is Kind.INSTRUCTION or (call.kind is Kind.TODO and not _is_list(shown.arguments)):
            self._lasting.update(_names_in(shown))
            return
        telling = shown if call.reading else replace(shown, text=without_passes(shown.text))
        item = _Item(entry, turn, drawn, shown.arguments, _names_in(telling))
        item.held = call.kind is Kind.TODO or call.reads_instructions
        size = entry.whole.estimated_tokens
        left = estimate(f"{drawn.digest()} {flat(self._stub(item, Age.DIGEST) or shown.arguments)}")
        item.gain_tokens = size - left - min(_NAME_TOKENS * len(item.names), size / 4)
        item.whole_tokens = estimate(original.text) if entry.pointers else item.gain_tokens
        if item.whole_tokens >= _LEAST_GAIN_TOKENS or item.held or entry.pointers:
            self._fresh[entry.number] = item
        else:
            self._digested[entry.number] = replace(item, sketch=bare(drawn.digest()))

    def stale(self, step: int, turn: int, depth: Depth, *, hurried: bool) -> dict[int, float]:
        """The tokens that each stale entry would give up, by its number. `hurried`: all but the newest steps."""

        def is_stale(item: _Item) -> bool:
            idle, call = step - item.entry.step, item.entry.call
            if idle < depth.kept_steps or item.entry.pinned or (item.held and not item.superseded):
                return False
            same_turn = item.turn == turn
            rest = rest_steps(call, item.whole_tokens, depth, same_turn=same_turn, edited_since=item.edited_since)
            return hurried or item.superseded or idle >= rest

        return {number: item.gain_tokens for number, item in self._fresh.items() if is_stale(item)}

    def changes(self, stale: Collection[int], step: int, depth: Depth) -> list[Change]:
        """One batch, oldest first.

        Each name is shown once: in the newest digest that has it, unless the context keeps it elsewhere.
        """
        batch = {number: self._fresh[number] for number in stale} | {
            number: item
            for number, item in self._digested.items()
            if step - item.entry.step >= DIGEST_STEPS and not item.entry.pinned
        }
        ages = {number: Age.DIGEST if number in stale else Age.BARE for number in batch}
        stubs = {number: self._stub(item, ages[number]) for number, item in batch.items()}
        visible = self._lasting.union(
            *(item.names for number, item in (self._fresh | self._digested).items() if number not in batch),
            names(" ".join(flat(stubs[number] or item.arguments) for number, item in batch.items())),
        )
        outlined: set[tuple[tuple[str, ...], str]] = set()
        reminded = set(self._reminders)
        changes = list(self._trimmed(stale, step, depth))
        for number in sorted(batch, reverse=True):
            item = batch[number]
            entry, drawn = item.entry, item.sketch
            parts = [part for part in drawn.parts if (entry.call.paths, part.name) not in outlined]
            repeated = drawn.reminders in reminded and ages[number] is Age.DIGEST
            drawn = replace(
                drawn, parts=() if item.superseded else tuple(parts), reminders=drawn.reminders * (not repeated)
            )
            outlined.update((entry.call.paths, part.name) for part in drawn.parts)
            reminded.add(drawn.reminders)
            visible.update(names(drawn.digest()))
            mentions = [name for name in item.names if name not in visible]
            del mentions[_MENTIONS if entry.call.reading or entry.call.kind is Kind.LIST else _LOG_MENTIONS :]
            visible.update(mentions)
            text = drawn.digest(mentions)
            left = estimate(f"{text} {flat(stubs[number] or item.arguments)}")
            if left < entry.whole.estimated_tokens or entry.pointers:
                changes.append(Change(entry, text, stubs[number], ages[number]))
            elif ages[number] is Age.BARE:  # it cannot shrink, now or later
                self._lasting.update(self._digested.pop(number).names)
        return sorted(changes, key=lambda change: change.entry.number)

    def changed(self, change: Change, shown: CallContent) -> None:
        """The host has applied a change."""
        entry = change.entry
        if change.age is not Age.FRESH:
            self.settle(entry, shown)
        elif item := self._fresh.get(entry.number):
            item.arguments, item.names = shown.arguments, _names_in(shown)
            item.gain_tokens = min(item.whole_tokens, entry.whole.estimated_tokens)

    def settle(self, entry: HistoryEntry, shown: CallContent) -> None:
        """Take in an entry that has aged."""
        self._fresh.pop(entry.number, None)
        self._digested.pop(entry.number, None)
        drawn, found = bare(shown.text), _names_in(shown)
        self._reminders.add(drawn.reminders)
        if entry.age is Age.DIGEST:
            self._digested[entry.number] = _Item(entry, 0, drawn, shown.arguments, found)
        else:
            self._lasting.update(found)

    def _trimmed(self, stale: Collection[int], step: int, depth: Depth) -> Iterator[Change]:
        """Edits that stay, because the next may quote them, lose only the text that they replaced."""
        for number, item in self._fresh.items():
            entry = item.entry
            if entry.call.kind is Kind.EDIT and number not in stale and self._stubs:
                settled = step - entry.step >= depth.kept_steps and not (
                    entry.is_error or entry.pinned or entry.pointers
                )
                if settled and (arguments := without_replaced(item.arguments)):
                    yield Change(entry, item.sketch.digest(), arguments, Age.FRESH)

    def _stub(self, item: _Item, age: Age) -> Any:
        return stubbed(item.entry.call, item.arguments, age) if self._stubs else None

    def _outdate(self, newer: HistoryEntry, arguments: Any) -> None:
        call = newer.call
        if newer.is_error:
            return
        for item in self._fresh.values():
            old = item.entry.call
            if call.kind in (Kind.EDIT, Kind.WRITE) and len(old.paths) == 1 and old.paths[0] in call.paths:
                item.edited_since = True
                item.superseded |= call.kind is Kind.WRITE
            elif call.kind is Kind.TODO:
                item.superseded |= old.tool == call.tool and _is_list(arguments)
            elif (
                call.reading
                and not newer.pointers
                and newer.text.estimated_tokens * 2 > item.entry.text.estimated_tokens
            ):
                item.superseded |= old == call and item.arguments == arguments


def _names_in(form: CallContent) -> tuple[str, ...]:
    return names(f"{flat(form.arguments)} {form.text}")


def _is_list(arguments: Any) -> bool:
    return isinstance(arguments, dict) and any(isinstance(arguments.get(key), list) for key in _WHOLE_LIST)
