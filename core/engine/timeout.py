"""Runs work that might hang on a thread that can be left behind."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from dopt.core.engine.context import SessionContext

T = TypeVar("T")
LIMIT_S = 2.0
_Jobs = queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]


class Worker:
    """An executor would do, but for its joining a hung thread when the process exits."""

    def __init__(self, *, inline: bool) -> None:
        """`inline`: nobody waits, so there is no limit, and no figure depends on the machine's load."""
        self._inline = inline
        self._jobs: _Jobs | None = None

    def attempt(self, context: SessionContext, work: Callable[[], T]) -> T | None:
        """None if it raised or took too long, which the session's status then says."""
        try:
            return work() if self._inline else self._submit(work).result(LIMIT_S)
        except TimeoutError:
            self.close()
            context.saving_failed(f"it took more than {LIMIT_S:g} s")
        except Exception as error:  # whatever went wrong, the original is right
            context.saving_failed(repr(error))
        return None

    def _submit(self, work: Callable[[], T]) -> Future[T]:
        if self._jobs is None:
            self._jobs = queue.SimpleQueue()
            threading.Thread(target=_serve, args=(self._jobs,), daemon=True).start()
        outcome: Future[T] = Future()
        self._jobs.put((work, outcome))
        return outcome

    def close(self) -> None:
        if self._jobs:
            self._jobs.put(None)
        self._jobs = None


def _serve(jobs: _Jobs) -> None:
    while job := jobs.get():
        work, outcome = job
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)
