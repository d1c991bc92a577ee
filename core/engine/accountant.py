"""Puts each answered request on the bill, beside what the host alone would have paid for it."""

from dopt.core.ageing.entry import HistoryEntry
from dopt.core.billing import bill
from dopt.core.billing.meter import Charge, Usage
from dopt.core.billing.prices import Prices, fast_name, prices_of
from dopt.core.billing.tokens import Size, size
from dopt.core.engine import events
from dopt.core.engine.context import SessionContext
from dopt.core.protocol.own_tools import is_extra
from dopt.core.providers.table import provider_of
from dopt.core.store import spending, steps
from dopt.core.store.spending import SpendingRecord


class Accountant:
    def __init__(self, context: SessionContext) -> None:
        self._context, self._state, self._meter = context, context.state.costs, context.state.meter
        # While a request is under way: the results of its first calls, which can come before its usage does.
        self._early: list[HistoryEntry] | None = None

    def model_named(self, model: str) -> None:
        """By the coming request. An answer may give the same model another name."""
        if model:
            self._meter.use_model(model)

    def request_sent(self, event: events.Step) -> None:
        self._early = []
        self.model_named(event.model)
        self._meter.request_sent(event.time, self._context.state.progress.turn)
        if event.cache_life_s:
            self._meter.set_cache_life(event.cache_life_s)

    def result_arrived(self, entry: HistoryEntry) -> None:
        if self._early is not None:
            self._early.append(entry)

    def answered(self, event: events.Assistant, arguments: Size, step: int) -> None:
        """`arguments`: the size of those of all its calls. `step`: the number of this request, from 1."""
        meter, early, self._early = self._meter, self._early or [], None
        usage = event.billed or Usage(input=event.prompt_tokens, output=event.output_tokens)
        answer = size(event.text) + arguments
        with meter.without(sum((each.text for each in early), Size()), sum((each.saved for each in early), Size())):
            aged = meter.aged
            self._record(event, self._charge(event, usage), step, aged=aged)
            meter.answered(answer, usage.output)
        meter.count_reasoning(usage.output, answer, len(event.calls))

    def summarised(self) -> None:
        self._meter.restart()
        self._early = None

    def _charge(self, event: events.Assistant, usage: Usage) -> Charge:
        meter, setup = self._meter, self._context.state.setup
        needless = bool(event.calls) and all(is_extra(call.name) for call in event.calls)
        meter.assume_cache_life(self._context.model, provider_of(self._context.model).cache_life_s)
        if setup.replayed or not meter.cache.short_tail:
            meter.follow_host_writes(usage)
        has_cache = event.billed is not None
        charge = meter.charge(usage, event.time, has_cache=has_cache, replayed=setup.replayed, needless=needless)
        host_would_summarise = meter.prompt_tokens < setup.compacts_at_tokens < meter.without_tokens
        return meter.summarise_without(charge) if host_would_summarise and not (setup.replayed or needless) else charge

    def _record(self, event: events.Assistant, charge: Charge, step: int, *, aged: bool) -> None:
        context, state, meter = self._context, self._state, self._meter
        model, at = fast_name(context.model) if event.fast else context.model, event.time
        prices = context.prices(model, at)
        usd = bill.count(context.counted, model, charge, prices, context.prices(model, at, charge.without.prompt))
        self._keep_spending(at, model, charge.paid, usd)
        for other in event.also_billed:
            self._record_other(other.model or model, Usage(**other.model_dump(exclude={"model"})), at)
        state.spent += charge.paid.prompt_cost(prices)
        state.saved += charge.without.prompt_cost(prices) - charge.paid.prompt_cost(prices)
        record = steps.StepRecord(
            step, at, context.model, round(meter.prompt_tokens), round(meter.without_tokens), aged, usd
        )
        steps.add(context.store, context.session.id, record)
        self._forecast(prices, charge.paid.output)

    def _record_other(self, model: str, usage: Usage, at: float) -> None:
        """It is taken to cost the same with dopt and without."""
        prices = prices_of(model, round(usage.prompt), self._context.config.prices, at)
        self._keep_spending(at, model, usage, bill.count_beside(self._context.counted, model, usage, prices))

    def _keep_spending(self, at: float, model: str, usage: Usage, usd: float | None) -> None:
        session = self._context.session
        if not self._context.state.setup.replayed:
            record = SpendingRecord(at, session.host, session.workspace, model, round(usage.prompt), usd, **vars(usage))
            spending.add(self._context.store, record)

    def _forecast(self, prices: Prices, output_tokens: float) -> None:
        state = self._state
        state.window_tokens = prices.window_tokens
        if prices.usd_per_token is None:
            state.next_usd = state.next_cold_usd = None
            return
        cached, new = self._meter.prompt_tokens * prices.usd_per_token, output_tokens * prices.usd_per_token
        state.next_usd = cached * prices.cache_read + new * prices.cache_write
        state.next_cold_usd = (cached + new) * prices.cache_write
