"""Plays one agent's entries to the engine, as its adapter would have sent them."""

from dataclasses import replace

from dopt.core.billing.meter import CALL_FRAME_TOKENS, Usage
from dopt.core.billing.tokens import flat
from dopt.core.engine.engine import Engine
from dopt.core.engine.replies import Reply
from dopt.core.hosts.registry import profile_of
from dopt.core.logs.entries import (
    Json,
    LogEntry,
    LoggedCompaction,
    LoggedMessage,
    LoggedResult,
    LoggedStep,
    LoggedTools,
)
from dopt.core.measure.recoveries import RecoveryEstimator
from dopt.core.measure.split import BillSplitter
from dopt.core.store import totals
from dopt.core.store.results import Age

SHRUNK_SHARE = 0.7  # a prompt this much smaller than the last was rewound or cleared, whatever the log says
MAX_HISTORY_CHARS = 12_000_000  # more than any context window holds
RECOVER_OUTPUT_TOKENS = 150
_MAX_CHARS_PER_TOKEN, _USUAL_CHARS_PER_TOKEN = 8, 3.5


class LogPlayer:
    def __init__(self, engine: Engine, session: str, host: str, parent: str | None, *, keep: bool) -> None:
        """`keep`: results stay in the store after they have left the context."""
        self._engine, self.session, self._keep = engine, session, keep
        self._recoveries = RecoveryEstimator(host)
        self._host, self._splitter = host, BillSplitter(engine.config.prices)
        self._calls: dict[str, Json] = {}
        self._prompt_tokens = 0.0
        self._counting = True
        self._has_input = False  # a message or a result has come since the last step
        self._counted = totals.tally()
        self.steps = self.failures = 0
        self.age_only_at: int | None = None  # if set, history ages at this step and no other
        self.started = self.at = 0.0
        self._send("start", host=host, parent=parent, replayed=True, can=dict.fromkeys(profile_of(host).cannot, False))

    def play(self, entry: LogEntry) -> None:
        if isinstance(entry, LoggedTools):
            self._send("catalogue", tools=[{"name": name, "chars": chars} for name, chars in entry.chars.items()])
            return
        # An answer is logged after it came, but the cache's life counts from the request, which followed its input.
        if not (isinstance(entry, LoggedStep) and self._has_input and self.at):
            self.at = max(entry.at, self.at)
        self._has_input = not isinstance(entry, LoggedStep)
        self.started = self.started or self.at
        if isinstance(entry, LoggedMessage):
            self._recoveries.add_prose(entry.text)
            self._send("user", text=entry.text)
        elif isinstance(entry, LoggedStep):
            self._step(entry)
            self.at = max(entry.at, self.at)
        elif isinstance(entry, LoggedResult):
            self._result(entry)
        elif isinstance(entry, LoggedCompaction):
            self._compact()

    def set_counting(self, counting: bool) -> None:
        """Pass False for requests copied from another log: they are played for context, and not counted again."""
        if counting != self._counting:
            self._send("notice", topic="replay", save=True)  # the engine stores a replay's totals only when asked
            sums = totals.read(self._engine.store, totals.of_session(self.session))
            for topic, names in sums.items():
                for name, measures in names.items():
                    for measure, value in measures.items():
                        self._counted[topic, name, measure] += -value if counting else value
            self._counting = counting

    def end(self) -> totals.Tally:
        self.set_counting(False)
        self._send("end")
        return self._counted

    def _step(self, step: LoggedStep) -> None:
        usage = step.usage = _with_whole_output(step)
        if 0 < usage.prompt < SHRUNK_SHARE * self._prompt_tokens or self._recoveries.chars > MAX_HISTORY_CHARS:
            self._compact()
        self._prompt_tokens = usage.prompt or self._prompt_tokens
        self.steps += 1
        self._splitter.add(step, self._counted if self._counting else totals.tally())
        if self.age_only_at in (None, self.steps):
            reply = self._send("step", model=step.model, pressure=self.age_only_at is not None)
            if "rewrite" in reply:
                self._recoveries.rewritten(reply["rewrite"])
        self._calls |= {call["id"]: call for call in step.calls}
        self._send(
            "assistant",
            text=step.text,
            calls=step.calls,
            model=step.model,
            usage=vars(usage),
            fast=step.fast,
            also_billed=[vars(other) | {"model": model} for model, other in step.also_billed],
            output_tokens=usage.output,
        )
        if recovered := self._recoveries.answer(step):
            self._recover(recovered)

    def _recover(self, text: str) -> None:
        """Charge one more request, with a warm cache, and keep the recovered text in the history."""
        call = {"id": f"recover-{self.steps}", "name": "recover", "arguments": {}}
        self._calls[str(call["id"])] = call
        self._result(LoggedResult(self.at, str(call["id"]), text))
        self._send("assistant", calls=[call], output_tokens=RECOVER_OUTPUT_TOKENS)

    def _result(self, result: LoggedResult) -> None:
        call = self._calls.pop(result.call_id, {"id": result.call_id, "name": "unknown", "arguments": {}})
        reply = self._send(
            "result",
            call_id=result.call_id,
            tool=call["name"],
            arguments=call["arguments"],
            text=result.text,
            is_error=result.is_error,
        )
        self._recoveries.add_result(call, result.text, reply.get("text", result.text))

    def _compact(self) -> None:
        self._send("compacted")
        self._recoveries, self._prompt_tokens = RecoveryEstimator(self._host), 0
        self._splitter.summarised()
        if not self._keep:
            self._engine.store.query("DELETE FROM results WHERE session = ? AND age = ?", self.session, Age.GONE)

    def _send(self, event: str, **fields: object) -> Reply:
        # A log without times is played with no pauses, so its cache never expires.
        reply = self._engine.handle({"event": event, "session": self.session, "at": self.at or 1, **fields})
        if "error" in reply:
            self.failures += 1
        return reply


def _with_whole_output(step: LoggedStep) -> Usage:
    """Some logs hold the usage from the start of the answer, with next to no output. That would inflate the saving."""
    chars = len(step.text) + sum(len(flat(call["arguments"])) for call in step.calls)
    if not step.usage.prompt or step.usage.output >= chars / _MAX_CHARS_PER_TOKEN:
        return step.usage
    return replace(step.usage, output=round(chars / _USUAL_CHARS_PER_TOKEN) + CALL_FRAME_TOKENS * len(step.calls))
