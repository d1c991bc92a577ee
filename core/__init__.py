"""The engine, the store and the verbs: all of dopt but its dashboard."""
