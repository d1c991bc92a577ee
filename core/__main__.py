"""`python -m dopt.core` is `dopt`, for a process that must start it without a PATH."""

from dopt.core.cli.main import main

main()
