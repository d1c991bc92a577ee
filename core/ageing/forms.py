"""Works out, once, all that a call and its result can age to."""

from dataclasses import dataclass
from typing import Any

from dopt.core.ageing.digest import Digest
from dopt.core.ageing.entry import HistoryEntry
from dopt.core.ageing.lasting import SHORT_CHARS, Hold, hold
from dopt.core.ageing.names import names
from dopt.core.ageing.stubs import stubbed, without_replaced
from dopt.core.ageing.summarise import digest_of
from dopt.core.billing.tokens import estimate, flat
from dopt.core.hosts.profile import Kind
from dopt.core.store.results import Age, CallContent


@dataclass(frozen=True)
class AgedForms:
    hold: Hold
    digest: Digest | None  # None: the result stays as it is
    stub: Any  # None: the arguments stay as they are
    trimmed: Any  # an edit's arguments less the text that it replaced
    original_tokens: int
    names_by_age: dict[Age | None, tuple[str, ...]]  # that each form shows; None: the heading and arguments alone

    def names_shown(self, age: Age, *, repeated: bool) -> tuple[str, ...]:
        return self.names_by_age[None if repeated else age]


def aged_forms(host: str, entry: HistoryEntry, original: CallContent, *, stubs: bool) -> AgedForms | None:
    """None if nothing of it ever ages. `stubs`: the host can rewrite a call's arguments."""
    call, number = entry.call, entry.number
    is_short = len(original.text) <= SHORT_CHARS
    stub = stubbed(call, original.arguments, number) if stubs else None
    if is_short and not stub:
        return None
    held = hold(host, call, original, entry.is_error)
    text_stays = is_short or held is Hold.RESULT_ONLY
    if held is Hold.FOR_GOOD or (text_stays and entry.pointers):  # a pointer that stays needs its text back one day
        return None
    digest = None if text_stays else digest_of(host, call, original, entry.is_error, number)
    can_trim = stubs and call.kind is Kind.EDIT
    trimmed = without_replaced(original.arguments, number) if can_trim else None
    arguments = flat(stub or original.arguments)
    shown: dict[Age | None, tuple[str, ...]] = {}
    for age in (Age.DIGEST, Age.BRIEF, None):
        text = digest.text(age or Age.BRIEF, repeated=age is None) if digest else original.text
        shown[age] = tuple(names(f"{arguments} {text}"))
    return AgedForms(held, digest, stub, trimmed, estimate(original.text), shown)
