"""Writes the fixture of a new store format: `python -m tests.core.store.sample`."""

import gzip
import tempfile
from pathlib import Path

from dopt.core.config.model import Config
from dopt.core.engine.engine import Engine
from dopt.core.store.database import Store
from dopt.core.store.schema import MIGRATIONS
from tests.harness import Harness, build_log


def main():
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder, "store.db"))
        agent = Harness(Engine(store, Config(tools_dir=Path(folder))), "sample", level=2)
        agent.user("Why does the build fail?")
        agent.use("Bash", build_log(lines=200), command="make")
        agent.read(1, functions=10)
        agent.idle(3)
        for verb in ("rearm 40", "depth deep", "age"):
            agent.command(verb)
        agent.idle(1)
        agent.ask("call", tool="claim", arguments={"action": "add", "text": "The port is set", "channel": "assumed"})
        agent.ask(
            "call", tool="claim", arguments={"action": "settle", "id": "c1", "holds": False, "result": "It is not"}
        )
        agent.engine.close()
        store.close()
        with Path(__file__).with_name(f"format-{len(MIGRATIONS)}.db.gz").open("xb") as fixture:
            fixture.write(gzip.compress(store.path.read_bytes(), mtime=0))


if __name__ == "__main__":
    main()
