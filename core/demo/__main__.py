"""The demo's player: `python -m dopt.core.demo FOLDER PACE_S`, as `playing` starts it."""

import shutil
import sys
import threading
from contextlib import closing
from pathlib import Path

from dopt.core.base import error_log
from dopt.core.config.model import Config
from dopt.core.demo.player import play
from dopt.core.engine.engine import Engine
from dopt.core.store.database import Store


def main(root: Path, pace_s: float) -> None:
    stop = threading.Event()

    def wait_for_the_end() -> None:
        sys.stdin.read()
        stop.set()

    threading.Thread(target=wait_for_the_end, daemon=True).start()
    try:
        with closing(Store(root / "home" / "store.db")) as store, closing(Engine(store, Config())) as engine:
            play(engine, root, pace_s, stop)
    except Exception as error:  # nobody sees this process's stderr, but the dashboard shows the error log
        error_log.record(root / "home", f"the demo stopped: {error!r}", error)
    stop.wait()
    if root.name.startswith("dopt-demo-"):
        shutil.rmtree(root, ignore_errors=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]))
