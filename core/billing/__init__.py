"""Tokens, prices, and what each request cost with dopt and would have cost without."""
