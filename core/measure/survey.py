"""Measures many logs, and counts each request once however many of them hold a copy."""

import gc
import multiprocessing
import os
import signal
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from dopt.core.base.errors import DoptError
from dopt.core.config.model import Config
from dopt.core.hosts.registry import hosts_with
from dopt.core.logs.discover import LogSize
from dopt.core.logs.log import EmptyLog
from dopt.core.measure.replay import LogMeasurement, measure_log
from dopt.core.store import totals

LIVE_S = 120  # a session whose log was written more recently than this is taken to be running
PARALLEL_FROM_BYTES = 4_000_000  # below this, starting a second process takes longer than it saves
_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # a replay makes many objects and next to no cycles
_JOBS_AHEAD = 3  # queued for the second process, so that it has work while the first is on a long log


@dataclass(frozen=True)
class SurveyOptions:
    config: Config
    only: frozenset[str] = frozenset()  # tools, in lower case
    compare_placement: bool = False
    include_live: bool = True
    attached: frozenset[str] = frozenset()  # the ids of the sessions in dopt's own store
    models: dict[str, str] = field(default_factory=dict)  # as `measure_log` takes them


@dataclass
class RecordedSession:
    """A session with its subagents."""

    host: str
    id: str
    title: str = ""
    workspace: str = ""
    started: float = 0
    requests: int = 0
    paths: list[Path] = field(default_factory=list)
    counted: totals.Tally = field(default_factory=totals.tally)  # not by tool or mode


@dataclass
class Survey:
    sessions: dict[tuple[str, str], RecordedSession] = field(default_factory=dict)
    counted: totals.Tally = field(default_factory=totals.tally)
    late: totals.Tally = field(default_factory=totals.tally)  # the same sessions with one late rewrite
    offered_chars: dict[tuple[str, str], int] = field(default_factory=dict)  # by host and tool
    offered_requests: Counter[tuple[str, str]] = field(default_factory=Counter)
    called: set[tuple[str, str]] = field(default_factory=set)
    left_out: dict[str, list[Path]] = field(default_factory=dict)  # "with_dopt", "live", "copy" or "empty"
    unreadable: list[str] = field(default_factory=list)
    damaged: dict[Path, tuple[int, int]] = field(default_factory=dict)  # torn and unknown lines
    failures: int = 0
    bytes_read: int = 0

    def leave_out(self, reason: str, path: Path) -> None:
        self.left_out.setdefault(reason, []).append(path)

    def add(self, log: LogMeasurement, late: LogMeasurement | None) -> None:
        name = log.parent or log.session
        session = self.sessions.setdefault((log.host, name), RecordedSession(log.host, name))
        if not (log.parent and session.paths):
            session.title, session.workspace, session.started = log.title, log.workspace, log.started
        session.requests += log.requests
        session.paths.append(log.path)
        for key, value in log.counted.items():
            self.counted[key] += value
            if key[0] in ("model", "part", "cause", "count"):
                session.counted[key] += value
        for key, value in late.counted.items() if late and log.host in hosts_with("launcher") else ():
            self.late[key] += value
        for tool, chars in log.offered_chars.items():
            self.offered_chars[log.host, tool] = chars
            self.offered_requests[log.host, tool] += log.requests
        self.called.update((log.host, tool) for tool in log.called)
        self.failures += log.failures


_Job = tuple[Path, SurveyOptions, set[int]]
_Outcome = tuple[LogMeasurement, LogMeasurement | None] | DoptError


def survey(files: dict[Path, LogSize], options: SurveyOptions, advance: Callable[[int], object]) -> Survey:
    """`advance` is told the size of each file that is done."""
    found, seen, now = Survey(), set[int](), time.time()
    oldest_first = sorted(files, key=lambda path: (files[path].modified, path))
    forks: list[_Job] = []
    with _job_runner(len(files) > 1 and sum(size.bytes for size in files.values()) > PARALLEL_FROM_BYTES) as run_jobs:
        for path, outcome in zip(oldest_first, run_jobs((path, options, set()) for path in oldest_first), strict=True):
            advance(files[path].bytes)
            if isinstance(outcome, EmptyLog):
                found.leave_out("empty", path)
                continue
            if isinstance(outcome, DoptError):
                found.unreadable.append(str(outcome))
                continue
            log = outcome[0]
            found.bytes_read += log.bytes_read
            if log.torn_lines or log.unknown_lines:
                found.damaged[path] = log.torn_lines, log.unknown_lines
            live = not options.include_live and now - min(log.ended or now, files[path].modified) < LIVE_S
            copied = log.fingerprints & seen
            if log.with_dopt or live or not log.requests:
                found.leave_out("with_dopt" if log.with_dopt else "live" if live else "empty", path)
                continue
            seen |= log.fingerprints
            if not copied:
                found.add(*outcome)
            elif copied == log.fingerprints:
                found.leave_out("copy", path)
            else:  # a fork: which requests are its own is known only now
                forks.append((path, options, copied))
        for outcome in run_jobs(forks):
            if isinstance(outcome, DoptError):
                found.unreadable.append(str(outcome))
            else:
                found.add(*outcome)
    return found


@contextmanager
def _job_runner(parallel: bool) -> Iterator[Callable[[Iterable[_Job]], Iterator[_Outcome]]]:
    """One more process, and no more: each takes up to half of the memory that measuring may use."""
    if not parallel or (os.cpu_count() or 1) < 2:
        yield lambda jobs: map(_measure, jobs)
        return
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _ignore_interrupts)
    try:
        yield lambda jobs: _run_in_two_processes(pool, jobs)
    except BaseException:
        for worker in multiprocessing.active_children():
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _run_in_two_processes(pool: ProcessPoolExecutor, jobs: Iterable[_Job]) -> Iterator[_Outcome]:
    """In order. This process takes the next job itself whenever the other has enough to do."""
    waiting: deque[Future[_Outcome]] = deque()
    submitted: list[Future[_Outcome]] = []
    for job in jobs:
        submitted = [future for future in submitted if not future.done()]
        if len(submitted) < _JOBS_AHEAD:
            submitted.append(future := pool.submit(_measure, job))
        else:
            (future := Future[_Outcome]()).set_result(_measure(job))
        waiting.append(future)
        while waiting and waiting[0].done():
            yield waiting.popleft().result()
    yield from (future.result() for future in waiting)


def _ignore_interrupts() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C, and ends this process


def _measure(job: _Job) -> _Outcome:
    path, options, copied = job
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        measure = partial(measure_log, path, options.config, only=options.only, copied=copied, models=options.models)
        measured = measure(attached=options.attached)
        late = options.compare_placement and measure(late=True)
    except DoptError as error:
        return error
    finally:
        gc.set_threshold(*usual)
    return measured, late or None
