"""The proxy through which Codex is attached: it has no seam of its own for tool results."""
