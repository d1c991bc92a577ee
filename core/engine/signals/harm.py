"""Records an agent's harm signals, counts them against the saving, and backs off when they rise.

Results are examined once the model has answered them, so that no request waits for it.
"""

from dopt.core.ageing.entry import HistoryEntry
from dopt.core.billing import bill
from dopt.core.billing.meter import Charge, Usage
from dopt.core.engine import events
from dopt.core.engine.context import SessionContext
from dopt.core.engine.history import ResultHistory
from dopt.core.engine.signals.setbacks import EarlierCall, earlier_calls, setback_of
from dopt.core.protocol.own_tools import is_extra
from dopt.core.session import back_off
from dopt.core.store import harms, results, totals
from dopt.core.store.harms import HarmKind, HarmSignal

_COMPARED_CHARS = 200_000


class HarmWatcher:
    def __init__(self, context: SessionContext, history: ResultHistory) -> None:
        self._context, self._history, self._state = context, history, context.state.harm
        self._arrived: list[tuple[HistoryEntry, list[EarlierCall]]] = []
        self._sent: list[tuple[HistoryEntry, list[EarlierCall]]] = []
        self._stopped_calls: list[str] = []
        self._last_calls: list[events.ToolCall] = []
        self._last_request = Usage()  # what it would cost to make it once more

    def arrived(self, entry: HistoryEntry) -> None:
        if self._context.state.progress.step and not self._context.state.setup.replayed:
            self._arrived.append((entry, earlier_calls(entry, reversed(self._history.entries.values()))))

    def copied_stub(self, tool: str) -> None:
        self._stopped_calls.append(tool)

    def request_sent(self) -> None:
        """Results that come from now on are those of this request's own calls."""
        self._sent, self._arrived = self._sent + self._arrived, []

    def summarised(self) -> None:
        self._state.extra_tokens = 0

    def answered(self, event: events.Assistant) -> bool:
        """After the request has been billed. Gives whether the session has now backed off."""
        context, made = self._context, {call.id for call in self._last_calls}
        found: list[tuple[HarmKind, str]] = [("copied_stub", tool) for tool in self._stopped_calls]
        setbacks, new_tokens = len(found), 0.0
        for entry, earlier in self._sent:
            # A result that no call of the last answer asked for is from an older history.
            is_asked = entry.call_id in made or any(call.name == entry.call.tool for call in self._last_calls)
            if is_asked and (setback := setback_of(context.session.host, entry, earlier, self._original)):
                setbacks += 1
                if setback.is_harm:
                    found.append((setback.kind, entry.call.summary or entry.call.tool))
                if setback.is_harm and not is_extra(entry.call.tool):  # the bill knows our own tools' text as extra
                    new_tokens += context.state.meter.tokens(entry.whole + entry.saved)
        context.count("setbacks", setbacks)
        self._charge(len(found), new_tokens)
        step = context.state.progress.step - 1
        for kind, subject in found:
            harms.add(context.store, HarmSignal(context.session.id, step, event.time, kind, subject))
            context.counted["harm", kind, "total"] += 1
        self._sent, self._stopped_calls, self._last_calls = [], [], event.calls
        output = event.billed.output if event.billed else event.output_tokens
        self._last_request = Usage(cache_read=context.state.meter.without_tokens, output=output)
        return self._steer(has_new_signals=bool(found))

    def _original(self, entry: HistoryEntry) -> str:
        return results.original(self._context.store, entry.number).text[:_COMPARED_CHARS]

    def _charge(self, signals: int, new_tokens: float) -> None:
        """The host alone would not have sent the text twice, nor made a request whose only calls were lapses."""
        context, calls = self._context, self._last_calls
        is_wasted = 0 < len(calls) <= signals and not all(is_extra(call.name) for call in calls)
        wasted = self._last_request if is_wasted else Usage()
        needless = Usage(
            cache_read=wasted.cache_read + self._state.extra_tokens, cache_write=new_tokens, output=wasted.output
        )
        self._state.extra_tokens += new_tokens
        if needless.prompt:
            priced, prices = totals.tally(), context.prices()
            bill.count(priced, context.model, Charge(Usage(), needless, estimated=False), prices, prices)
            context.count("harm_usd", bill.usd_of(needless, prices) or 0)
            for key, value in priced.items():
                if key[2].endswith("_without") or key[2] == "extra_output":
                    context.counted[key] -= value

    def _steer(self, *, has_new_signals: bool) -> bool:
        context = self._context
        store, session, step = context.store, context.session.id, context.state.progress.step
        last = context.choices.back_off
        if last and not last.is_over:
            if step >= last.until_step:
                back_off.end(store, session, step, last)
        elif has_new_signals:
            since = max(step - 1 - back_off.RECENT_STEPS, last.until_step if last else 0)
            if back_off.is_too_much(recent := harms.of_sessions(store, [session], since)):
                back_off.begin(store, session, step, len(recent), last)
                context.count("back_offs")
                return True
        return False
