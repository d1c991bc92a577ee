"""Decides when old history is rewritten, and into what. Nothing here does I/O."""
