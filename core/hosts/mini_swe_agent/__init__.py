"""mini-swe-agent. dopt knows its output, for a harness that uses the bridge."""
