"""Watches a running agent for cache misses and signs of harm, and raises its alerts. `core/signals` reads them."""
