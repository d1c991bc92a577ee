"""Command templates, whose values go in as literals and never become shell syntax."""
