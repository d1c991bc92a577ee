"""The `dopt` command."""
