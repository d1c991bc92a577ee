"""One row for each model request of a session."""

from dataclasses import dataclass

from dopt.core.store.database import Store


@dataclass(frozen=True)
class StepRecord:
    step: int
    at: float
    model: str
    prompt_tokens: int
    without_tokens: int  # the prompt as the host alone would have sent it
    aged: bool  # it is the first request after an ageing
    usd: float | None


def add(store: Store, session: str, record: StepRecord) -> None:
    store.insert("steps", {"session": session} | vars(record), replace=True)
