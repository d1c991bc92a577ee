"""GitHub Copilot CLI. dopt knows its tools, for a harness that uses the bridge."""
