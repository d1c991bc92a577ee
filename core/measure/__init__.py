"""Prices recorded sessions with and without dopt, by playing them through the engine."""
