import re
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest

from dopt.core.engine import history, timeout
from tests.harness import Harness, build_log

needs_timer = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no interval timer")


def backtrack(*_):
    """Takes over ten seconds, and holds the interpreter's lock."""
    try:
        re.match(r"(a+)+$", "a" * 28 + "b")
    except Exception:  # as the pipeline catches a stage's errors
        return backtrack()


@needs_timer
@pytest.mark.parametrize("on_main_thread", [True, False])
def test_a_regex_that_runs_long_is_stopped_at_the_limit(engine, monkeypatch, on_main_thread):
    agent = Harness(engine)

    def use(command="make"):
        return agent.shown(agent.use("Bash", build_log(), command=command))

    with monkeypatch.context() as patch, ThreadPoolExecutor(1) as other_thread:
        patch.setattr(timeout, "LIMIT_S", 0.3)
        patch.setattr(history, "shorten", backtrack)
        started = time.process_time()
        shown = use() if on_main_thread else other_thread.submit(use).result()
        assert time.process_time() - started < 2
    assert shown == build_log() and "took more than" in agent.command("status")["text"]
    assert len(use("make all")) < 5000


def test_work_from_many_threads_comes_back_to_each():
    worker, context = timeout.Worker(inline=False), Mock()
    with ThreadPoolExecutor(4) as pool:
        squares = pool.map(lambda number: worker.attempt(context, lambda: number**2), range(200))
        assert list(squares) == [number**2 for number in range(200)]


def test_without_the_main_thread_work_that_hangs_is_left_behind(monkeypatch):
    monkeypatch.setattr(timeout, "LIMIT_S", 0.2)
    context, release = Mock(), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        worker = pool.submit(timeout.Worker, inline=False).result()
    assert (worker.attempt(context, release.wait), worker.attempt(context, lambda: 7)) == (None, 7)
    release.set()
    context.saving_failed.assert_called_once_with("it took more than 0.2 s")
