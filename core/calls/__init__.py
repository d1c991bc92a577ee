"""Classifies tool calls and their output in the same terms for every host. No I/O."""
