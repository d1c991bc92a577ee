"""Prints the receipt of one `dopt run`."""

import sys
from contextlib import closing, suppress

from dopt.core.base.display import inert
from dopt.core.config.file import load_config
from dopt.core.store.database import Store, StoreError, store_path
from dopt.core.store.runs import Run
from dopt.core.verbs.receipt import receipts


def print_receipt(run: Run) -> None:
    """Only a terminal gets it, except for the command of a session that needs dopt to resume."""
    # Neither a broken store nor a closed terminal may change the host's exit code.
    with closing(Store(store_path())) as store, suppress(StoreError, OSError):
        found = receipts(store, load_config(), run)
        shown = found[:1] if sys.stdout.isatty() and sys.stderr.isatty() else []
        lines = [line for each in shown for line in (each.figures, each.resume)]
        lines += [each.resume for each in found[len(shown) :] if each.needs_dopt]
        for line in lines:
            print(f"dopt: {inert(line)}", file=sys.stderr)
