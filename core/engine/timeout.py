"""Puts a time limit on pure work, such as a compression stage.

A regex that runs long holds the interpreter's lock, so no other thread can even notice. Only a signal stops it, and
only on the main thread. So the work runs there, under an interval timer; other threads hand it over with a signal.
Windows has no such timer. There the work runs on a thread that can be abandoned, which bounds all but a single regex.
"""

import signal
import sys
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any, TypeVar

from dopt.core.engine.context import SessionContext

T = TypeVar("T")
LIMIT_S = 2.0
_RESEND_S = 0.005  # a signal that comes just before the main thread blocks does not wake it


class Worker:
    def __init__(self, *, inline: bool) -> None:
        """`inline`: nobody waits, so there is no limit, and no figure depends on the machine's load."""
        self._run: Callable[[Callable[[], Any]], Any] = _call if inline else _on_new_thread
        if sys.platform != "win32" and not inline and _is_main_thread():
            self._run = _MAIN_THREAD.install()

    def attempt(self, context: SessionContext, work: Callable[[], T]) -> T | None:
        """None if it raised or took too long, which the session's status then says."""
        try:
            done: T = self._run(work)
            return done
        except TimeoutError:
            context.saving_failed(f"it took more than {LIMIT_S:g} s")
        except Exception as error:  # whatever went wrong, the original is right
            context.saving_failed(repr(error))
        return None


def _call(work: Callable[[], T]) -> T:
    return work()


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _settle(outcome: Future[T], work: Callable[[], T]) -> None:
    try:
        outcome.set_result(work())
    except Exception as error:
        outcome.set_exception(error)


def _on_new_thread(work: Callable[[], T]) -> T:
    """Not an executor, which would wait for a hung thread when the process exits."""
    outcome: Future[T] = Future()
    threading.Thread(target=_settle, args=(outcome, work), daemon=True).start()
    return outcome.result(LIMIT_S)


if sys.platform != "win32":

    class _TimeIsUp(BaseException):
        """Not an Exception, so that work which catches its own errors lets it through."""

    class _MainThread:
        """There is one for the process, as there is one handler for each signal."""

        def __init__(self) -> None:
            self._waiting: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
            self._is_busy = False
            self._is_timing = False

        def install(self) -> Callable[[Callable[[], Any]], Any]:
            signal.signal(signal.SIGALRM, self._interrupt)
            signal.signal(signal.SIGURG, self._run_waiting)  # a signal that is otherwise ignored
            return self._run

        def _run(self, work: Callable[[], T]) -> T:
            if _is_main_thread():
                return self._timed(work)
            outcome: Future[T] = Future()
            self._waiting.append((work, outcome))
            for _ in range(round(LIMIT_S / _RESEND_S)):
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGURG)
                if wait([outcome], _RESEND_S).done or outcome.running():
                    break
            if outcome.cancel():  # the main thread never took it up
                raise TimeoutError
            return outcome.result(2 * LIMIT_S)  # the timer ends it sooner, unless the process is exiting

        def _timed(self, work: Callable[[], T]) -> T:
            self._is_busy = True
            try:
                try:
                    self._is_timing = True
                    signal.setitimer(signal.ITIMER_REAL, LIMIT_S)
                    return work()
                finally:
                    self._is_timing = False
                    signal.setitimer(signal.ITIMER_REAL, 0)
            except _TimeIsUp:
                raise TimeoutError from None
            finally:
                self._is_busy = False

        def _interrupt(self, *_signal: object) -> None:
            if self._is_timing:
                self._is_timing = False
                raise _TimeIsUp

        def _run_waiting(self, *_signal: object) -> None:
            """It may interrupt any code of the main thread, so the work must not use the store or take a lock."""
            if self._is_busy:
                return
            with suppress(IndexError):
                work, outcome = self._waiting.popleft()
                if outcome.set_running_or_notify_cancel():
                    _settle(outcome, lambda: self._timed(work))

    _MAIN_THREAD = _MainThread()
