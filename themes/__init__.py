"""The dashboard's built-in themes, as data files."""
