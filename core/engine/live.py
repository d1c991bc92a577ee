"""The engine as a long-running process has it: on the user's store and config, with its upkeep."""

import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from dopt.core.base import error_log
from dopt.core.base.home import home
from dopt.core.config.file import load_config
from dopt.core.config.model import Config
from dopt.core.engine.engine import Engine
from dopt.core.memory.retention import expire_notes
from dopt.core.store import disk, retention, sessions
from dopt.core.store.database import Store, StoreError, store_path

UPKEEP_DELAY_S = 1.0  # after start-up, which it must not slow


@contextmanager
def live_engine(*, quiet: bool = False) -> Iterator[Engine]:
    """`quiet`: stderr is a host's screen, so the config's problems are left to status."""
    config, store = load_config(), Store(store_path())
    for problem in () if quiet else config.problems:
        print(f"dopt: {problem}", file=sys.stderr)
    error_log.reserve(home())
    disk.set_reserve_aside(home())
    timer = threading.Timer(UPKEEP_DELAY_S, upkeep, (config,))
    timer.daemon = True
    timer.start()
    engine = Engine(store, config)
    try:
        yield engine
    finally:
        timer.cancel()
        engine.close()
        store.close()


def upkeep(config: Config) -> None:
    """Delete what is due. A mistake in the config may hide a longer retention, so then nothing expires."""
    with closing(Store(store_path())) as store, suppress(StoreError):  # the sessions report a broken store
        retention.forget_abandoned(store)
        if not config.problems and retention.claim_expiry(store, config.retention_days):
            workspaces = sessions.workspaces(store)
            retention.purge(store, idle_days=config.retention_days)
            expire_notes(store, config, workspaces)
