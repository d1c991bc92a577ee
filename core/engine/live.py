"""The engine as a long-running process has it: on the user's store and config, with its upkeep."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from dopt.core.base import error_log
from dopt.core.base.home import home
from dopt.core.config.file import load_config
from dopt.core.config.model import Config
from dopt.core.engine.engine import Engine
from dopt.core.store import retention
from dopt.core.store.database import Store, StoreError, store_path

UPKEEP_DELAY_S = 1.0  # after start-up, which it must not slow


@contextmanager
def live_engine(*, quiet: bool = False) -> Iterator[Engine]:
    """`quiet`: stderr is a host's screen, so the config's problems are left to status."""
    config, store = load_config(), Store(store_path())
    for problem in () if quiet else config.problems:
        print(f"dopt: {problem}", file=sys.stderr)
    error_log.reserve(home())
    upkeep = threading.Timer(UPKEEP_DELAY_S, _expire, (config,))
    upkeep.daemon = True
    upkeep.start()
    engine = Engine(store, config)
    try:
        yield engine
    finally:
        upkeep.cancel()
        engine.close()
        store.close()


def _expire(config: Config) -> None:
    store = Store(store_path())
    with suppress(StoreError):  # the sessions report a broken store
        retention.forget_abandoned(store)
        retention.expire(store, config.retention_days)
    store.close()
