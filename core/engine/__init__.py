"""Events in, replies out. Every decision that dopt makes for an agent is made in this package."""
