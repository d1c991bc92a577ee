"""Keeps count of what in one agent's context could age, and turns what is stale into digests."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from dopt.core.ageing.entry import Change, HistoryEntry
from dopt.core.ageing.forms import AgedForms
from dopt.core.ageing.lasting import Hold
from dopt.core.ageing.later_calls import LaterCalls
from dopt.core.ageing.names import names
from dopt.core.ageing.planner import DIGEST_STEPS, rest_steps
from dopt.core.billing.tokens import estimate, flat
from dopt.core.config.modes import Depth
from dopt.core.hosts.profile import Kind
from dopt.core.store.results import Age, CallContent

_NAME_TOKENS = 2  # that a name adds to a digest, given that many are shown elsewhere
_LEAST_GAIN_TOKENS = 8


@dataclass(slots=True)
class _Candidate:
    entry: HistoryEntry
    turn: int
    forms: AgedForms
    shown: CallContent
    names: Collection[str]  # in what is shown
    gain_tokens: float = 0
    whole_tokens: float = 0  # its gain, were none of its text a pointer
    says_edited: bool = False


class AgeingCandidates:
    def __init__(self) -> None:
        self.later = LaterCalls()
        self._fresh: dict[int, _Candidate] = {}
        self._aged: dict[int, _Candidate] = {}
        self._digests: dict[int, _Candidate] = {}  # those of the aged that can age again
        self._lasting_names: set[str] = set()  # in what never ages
        self._reminders: dict[str, int] = {}  # each of the host's reminders, and the result that keeps its one copy

    def said(self, text: str) -> None:
        self._lasting_names.update(names(text))

    def add(self, entry: HistoryEntry, forms: AgedForms | None, shown: CallContent, turn: int) -> None:
        """`forms` None: it never ages."""
        found = _names_in(shown)
        if not forms:
            self._lasting_names.update(found)
            return
        candidate = _Candidate(entry, turn, forms, shown, found)
        if forms.digest and forms.digest.reminders in shown.text:
            self._reminders.setdefault(forms.digest.reminders, entry.number)
        if entry.age is not Age.FRESH:
            self._keep_aged(candidate)
            return
        left = estimate(flat(forms.stub or shown.arguments))
        if forms.digest:
            left += estimate(forms.digest.text()) + _NAME_TOKENS * len(forms.digest.body.names)
        else:
            left += entry.text.estimated_tokens
        candidate.gain_tokens = entry.whole.estimated_tokens - left
        candidate.whole_tokens = forms.original_tokens if entry.pointers else candidate.gain_tokens
        if candidate.whole_tokens >= _LEAST_GAIN_TOKENS or entry.pointers:
            self._fresh[entry.number] = candidate
        else:
            self._lasting_names.update(found)

    def stale(self, step: int, turn: int, depth: Depth, *, hurried: bool) -> dict[int, float]:
        """The tokens that each stale entry would give up, by its number. `hurried`: all but the newest steps."""

        def is_stale(candidate: _Candidate) -> bool:
            entry = candidate.entry
            idle, replaced = step - entry.step, entry.number in self.later.replaced
            if (
                idle < depth.kept_steps
                or entry.pinned
                or (candidate.forms.hold is Hold.UNTIL_REPLACED and not replaced)
            ):
                return False
            if hurried or replaced:
                return True
            same_turn, edited = candidate.turn == turn, entry.number in self.later.edited
            return idle >= rest_steps(
                entry.call, candidate.whole_tokens, depth, same_turn=same_turn, edited_since=edited
            )

        return {number: candidate.gain_tokens for number, candidate in self._fresh.items() if is_stale(candidate)}

    def shrinking(self, step: int) -> dict[int, float]:
        """Likewise for the digests that are old enough to age again."""
        return {
            number: candidate.gain_tokens
            for number, candidate in self._digests.items()
            if step - candidate.entry.step >= DIGEST_STEPS and not candidate.entry.pinned
        }

    def resting(self, ageing: Collection[int]) -> dict[int, float]:
        """Likewise for the entries that a batch leaves whole, and that time alone makes stale."""
        return {
            number: max(candidate.gain_tokens, 0)
            for number, candidate in self._fresh.items()
            if number not in ageing and candidate.forms.hold is not Hold.UNTIL_REPLACED
        }

    def changes(self, stale: Collection[int], step: int, depth: Depth, after_step: int = -1) -> list[Change]:
        """One batch, oldest first, which leaves the entries up to `after_step` as they are.

        A name is listed once, in the newest digest, unless other text shows it.
        """
        ages = {number: _age_at(step, self._fresh[number].entry) for number in stale}
        ages |= {number: age for number, age in self._due_again(step) if self._aged[number].entry.step > after_step}
        everything = self._fresh | self._aged
        staying = (candidate.names for number, candidate in everything.items() if number not in ages)
        visible = self._lasting_names.union(*staying)
        for number, age in ages.items():
            visible.update(everything[number].forms.names_shown(age, repeated=number in self.later.repeated))
        changes = [change for change in self._trimmed(stale, step, depth) if change.entry.step > after_step]
        for number in sorted(ages, reverse=True):
            candidate = everything[number]
            text = self._text(candidate, ages[number], visible)
            stub = candidate.forms.stub if number in stale else None
            changes.append(Change(candidate.entry, text, stub, ages[number]))
        return sorted(changes, key=lambda change: change.entry.number)

    def changed(self, change: Change, shown: CallContent) -> None:
        """The host has applied a change."""
        entry = change.entry
        if not (candidate := self._fresh.get(entry.number) or self._aged.get(entry.number)):
            return
        candidate.shown, candidate.names = shown, _names_in(shown)
        if change.age is Age.FRESH:
            candidate.gain_tokens = min(candidate.whole_tokens, entry.whole.estimated_tokens)
        else:
            candidate.says_edited = entry.number in self.later.edited
            self._keep_aged(candidate)
            self._fresh.pop(entry.number, None)

    def _keep_aged(self, candidate: _Candidate) -> None:
        entry, digest = candidate.entry, candidate.forms.digest
        self._aged[entry.number] = candidate
        self._digests.pop(entry.number, None)
        if digest and entry.age is Age.DIGEST:
            candidate.gain_tokens = max(
                min(entry.text.estimated_tokens, estimate(digest.text())) - estimate(digest.text(Age.BRIEF)), 0
            )
            self._digests[entry.number] = candidate

    def _due_again(self, step: int) -> Iterator[tuple[int, Age]]:
        """Digests that are old enough to shrink, and those whose line numbers an edit has moved."""
        for number, candidate in self._aged.items():
            entry = candidate.entry
            if entry.pinned or not candidate.forms.digest:
                continue
            if entry.age is Age.DIGEST and _age_at(step, entry) is Age.BRIEF:
                yield number, Age.BRIEF
            elif self._has_moved(entry) and not candidate.says_edited:
                yield number, entry.age

    def _has_moved(self, entry: HistoryEntry) -> bool:
        is_read = entry.call.reading and entry.call.kind in (Kind.READ, Kind.SHELL)
        return is_read and entry.number in self.later.edited

    def _text(self, candidate: _Candidate, age: Age, visible: set[str]) -> str:
        entry, digest = candidate.entry, candidate.forms.digest
        if not digest:
            return candidate.shown.text
        if self._reminders.get(digest.reminders, entry.number) != entry.number:
            digest = replace(digest, reminders="")
        repeated = entry.number in self.later.repeated
        listed = [] if repeated else [name for name in digest.body.names if name not in visible]
        visible.update(listed)
        text = digest.text(age, edited_since=self._has_moved(entry), repeated=repeated, names=listed)
        has_news = entry.age is not Age.FRESH and self._has_moved(entry) and not candidate.says_edited
        return text if len(text) < len(candidate.shown.text) or entry.pointers or has_news else candidate.shown.text

    def _trimmed(self, stale: Collection[int], step: int, depth: Depth) -> Iterator[Change]:
        """Edits that stay, because the next may quote them, lose only the text that they replaced."""
        for number, candidate in self._fresh.items():
            entry, arguments = candidate.entry, candidate.forms.trimmed
            settled = step - entry.step >= depth.kept_steps and not (entry.is_error or entry.pinned or entry.pointers)
            if arguments and arguments != candidate.shown.arguments and settled and number not in stale:
                yield Change(entry, candidate.shown.text, arguments, Age.FRESH)


def _age_at(step: int, entry: HistoryEntry) -> Age:
    return Age.BRIEF if step - entry.step >= DIGEST_STEPS else Age.DIGEST


def _names_in(content: CallContent) -> Collection[str]:
    return tuple(names(f"{flat(content.arguments)} {content.text}"))
