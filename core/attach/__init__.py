"""Attaching dopt to a host. Each name in HOSTS is a module here with the `attach` of `launch.Host`."""

HOSTS = ("claude", "codex", "dsh", "opencode")
