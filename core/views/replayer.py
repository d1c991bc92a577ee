"""`python -m dopt.core.views.replayer LOG STORE`: replays one log for `unattached.py`."""

import sys
from contextlib import closing
from pathlib import Path

from dopt.core.base.errors import DoptError
from dopt.core.config.file import load_config
from dopt.core.measure.replay import replay
from dopt.core.store.database import Store
from dopt.core.views.unattached import WITH_DOPT

if __name__ == "__main__":
    try:
        with closing(Store(Path(sys.argv[2]))) as store:
            measured = replay(Path(sys.argv[1]), load_config(), store)
    except DoptError as error:
        sys.exit(str(error))
    if measured.with_dopt:
        print("this session ran with dopt, so there is nothing more to save", file=sys.stderr)
        sys.exit(WITH_DOPT)
