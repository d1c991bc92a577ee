"""Three sample agents, played through the real engine by a process of its own in a throw-away home."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PROJECT = "shop-api"


@contextmanager
def playing(pace_s: float = 1.5) -> Iterator[Path]:
    """Gives the demo's workspace. Until the block ends, DOPT_HOME is the demo's."""
    with tempfile.TemporaryDirectory(prefix="dopt-demo-", ignore_cleanup_errors=True) as folder:
        root, before = Path(folder).resolve(), os.environ.get("DOPT_HOME")
        (root / PROJECT).mkdir()
        os.environ["DOPT_HOME"] = str(root / "home")
        # The player ends when its stdin does, so it also goes, and tidies up, if this process is killed.
        player = subprocess.Popen(
            [sys.executable, "-P", "-m", "dopt.core.demo", str(root), str(pace_s)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            yield root / PROJECT
        finally:
            player.communicate()
            if before is None:
                del os.environ["DOPT_HOME"]
            else:
                os.environ["DOPT_HOME"] = before
